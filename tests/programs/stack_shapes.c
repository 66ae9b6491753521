/* stack_shapes SHAPE MS [NUMBER]: spends that long under one awkward kind of stack. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define PAGE 4096
#define TRAP_FLAG 0x100
#define PLT_STEPS 20

static int duration_ms, number;

PROBED static void spin(void)
{
	burn_ms(duration_ms);
}

PROBED static int compare(const void *a, const void *b)
{
	burn_steps(BURN_STEPS / 10);
	return *(const int *)a - *(const int *)b;
}

PROBED static void shape_qsort(void)
{
	for_cpu_ms(duration_ms)
		qsort((int[]){ 5, 3, 8, 1, 9, 2, 7, 4 }, 8, sizeof(int), compare);
}

PROBED static void at_each_step(int signal, siginfo_t *info, void *context)
{
	if (++number == PLT_STEPS)
		((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	burn_ms(duration_ms / PLT_STEPS);
}

/* Interrupts seldom land in a PLT, so this single-steps through one, into the lazy binder. */
PROBED static void shape_plt(void)
{
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = at_each_step, .sa_flags = SA_SIGINFO },
		  nullptr);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
	getppid();
	KEEP_FRAME();
}

PROBED static void shape_vdso(void)
{
	for_cpu_ms(duration_ms) {
		for (int i = 0; i < BURN_STEPS / 10; i++)
			now_ns();
	}
}

PROBED static void handler(int signal)
{
	spin();
	KEEP_FRAME();
}

PROBED static void shape_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  nullptr);
	raise(SIGUSR1);
	KEEP_FRAME();
}

PROBED static void shape_altstack(void)
{
	static char stack[64 * PAGE];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, nullptr);
	shape_signal();
	KEEP_FRAME();
}

PROBED static void shape_vfork(void)
{
	for_cpu_ms(duration_ms) {
		pid_t child = vfork();

		if (!child)
			_exit(0);
		waitpid(child, nullptr, 0);
	}
}

PROBED static void *thread_main(void *unused)
{
	spin();
	return nullptr;
}

PROBED static void shape_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, nullptr, thread_main, nullptr);
	pthread_join(thread, nullptr);
}

PROBED static void *return_at_once(void *unused)
{
	return nullptr;
}

PROBED static void shape_thread_storm(void)
{
	for_cpu_ms(duration_ms) {
		pthread_t thread;

		pthread_create(&thread, nullptr, return_at_once, nullptr);
		pthread_join(thread, nullptr);
	}
}

PROBED static void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		spin();
	KEEP_FRAME();
}

PROBED static void shape_deep(void)
{
	descend(number);
	KEEP_FRAME();
}

/* Over-aligned and of variable size: its CFA has to be loaded from memory. */
PROBED static void shape_realigned(void)
{
	alignas(64) char aligned[64];
	char *variable = alloca(duration_ms);

	__asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
	spin();
	KEEP_FRAME();
}

/* Most of its frame is pages that were never touched. */
PROBED static void shape_hollow(void)
{
	char buffer[64 * PAGE];

	__asm__ volatile("" : : "r"(buffer) : "memory");
	spin();
	KEEP_FRAME();
}

void call_without_cfi(void (*function)(void));
__asm__(".text; .type call_without_cfi, @function; call_without_cfi:"
	"push %rbx; push %rbp; sub $24, %rsp; xor %ebp, %ebp; call *%rdi;"
	"add $24, %rsp; pop %rbp; pop %rbx; ret; .size call_without_cfi, . - call_without_cfi");

PROBED static void shape_assembly(void)
{
	call_without_cfi(spin);
	KEEP_FRAME();
}

/* It keeps the old stack pointer where no unwinder could know. */
void call_on_other_stack(void (*function)(void), void *top);
__asm__(".text; .type call_on_other_stack, @function; call_on_other_stack:"
	"push %r12; mov %rsp, %r12; mov %rsi, %rsp; call *%rdi; mov %r12, %rsp; pop %r12; ret;"
	".size call_on_other_stack, . - call_on_other_stack");

PROBED static void shape_lost(void)
{
	static alignas(16) char stack[16 * PAGE];

	call_on_other_stack(spin, stack + sizeof(stack));
	KEEP_FRAME();
}

PROBED static void shape_faults(void)
{
	for_cpu_ms(duration_ms) {
		char *memory =
			mmap(nullptr, 64 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (int page = 0; page < 64; page++)
			memory[page * PAGE] = 1;
		munmap(memory, 64 * PAGE);
	}
}

static inline __attribute__((always_inline)) void folded_in(void)
{
	spin();
	KEEP_FRAME();
}

PROBED static void shape_inlined(void)
{
	folded_in();
}

#define SHAPE(name) { #name, shape_##name }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = { SHAPE(qsort),	    SHAPE(plt),	     SHAPE(vdso),      SHAPE(signal),
		       SHAPE(altstack),	    SHAPE(vfork),    SHAPE(thread),    SHAPE(deep),
		       SHAPE(thread_storm), SHAPE(hollow),   SHAPE(realigned), SHAPE(faults),
		       SHAPE(inlined),	    SHAPE(assembly), SHAPE(lost) };

	duration_ms = atoi(argv[2]);
	number = argc > 3 ? atoi(argv[3]) : 0;
	if (getenv("DELETE_SELF"))
		unlink(argv[0]);
	if (getenv("AWAIT_START") && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) == 0)
			shapes[i].run();
	}
	if (getenv("PRINT_CPU_TIME"))
		printf("%lld\n", (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	return 0;
}
