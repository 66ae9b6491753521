/*
 * Does something to the stack while through() is running. -DTRICK=NAME chooses what, so that the
 * executable holds and imports only what that trick needs.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "timed.h"

#define ROUNDS 10
#define STACK_BYTES (256 * 1024)
#define OPTIONAL static inline __attribute__((unused))

typedef void step(void);

static const char *argument;

/* It ends in a call and a return, for which the trampoline is by far the cheapest exit. */
PROBED long through(step *inner, long round)
{
	inner();
	return round + 1;
}

OPTIONAL void rounds(step *inner)
{
	for (long round = 0; round < ROUNDS;)
		printf("round %ld\n", round = through(inner, round));
}

OPTIONAL void nothing(void)
{
}

static jmp_buf landing;

OPTIONAL void jump_back(void)
{
	longjmp(landing, 1);
}

OPTIONAL void catch_jump(void)
{
	if (!setjmp(landing))
		through(jump_back, 0);
}

OPTIONAL void long_jumps(void)
{
	rounds(catch_jump);
}

OPTIONAL void say(const char *const *text)
{
	puts(*text);
}

/* With -fexceptions, only the unwinder runs the cleanup. */
OPTIONAL void *end_inside(void *ending)
{
	const char *text __attribute__((cleanup(say), unused)) = "cleaned up";

	return (void *)through(ending, 0);
}

OPTIONAL void in_threads(step *ending)
{
	pthread_t thread;

	for (int round = 0; round < ROUNDS; round++) {
		pthread_create(&thread, nullptr, end_inside, ending);
		pthread_join(thread, nullptr);
	}
}

OPTIONAL void cancel_self(void)
{
	pthread_cancel(pthread_self());
	pause();
}

OPTIONAL void cancellation(void)
{
	in_threads(cancel_self);
}

OPTIONAL void exit_self(void)
{
	pthread_exit(nullptr);
}

OPTIONAL void thread_exits(void)
{
	in_threads(exit_self);
}

OPTIONAL void count_frames(void)
{
	void *frames[64];

	printf("%d frames\n", backtrace(frames, 64));
}

OPTIONAL void backtraces(void)
{
	rounds(count_frames);
}

/* In both kinds of coroutine, each side enters through() before the other has left it. */
static char other_stack[STACK_BYTES] __attribute__((aligned(16)));
static ucontext_t contexts[2];
static void *stack_pointers[2];
static int side;

OPTIONAL void swap_context(void)
{
	side = !side;
	swapcontext(&contexts[!side], &contexts[side]);
}

OPTIONAL void swap_for_ever(void)
{
	for (;;)
		through(swap_context, 0);
}

OPTIONAL void library_coroutines(void)
{
	getcontext(&contexts[1]);
	contexts[1].uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = STACK_BYTES };
	makecontext(&contexts[1], swap_for_ever, 0);
	rounds(swap_context);
}

static __attribute__((naked, noinline, unused)) void switch_stacks(void **save, void *load)
{
	__asm__("push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15;"
		"mov %rsp, (%rdi); mov %rsi, %rsp;"
		"pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
}

OPTIONAL void switch_sides(void)
{
	static void (*volatile const opaque)(void **, void *) = switch_stacks;

	side = !side;
	opaque(&stack_pointers[!side], stack_pointers[side]);
}

OPTIONAL void switch_for_ever(void)
{
	for (;;)
		through(switch_sides, 0);
}

OPTIONAL void own_coroutines(void)
{
	const int saved_registers = 6;
	void **start = (void **)(other_stack + STACK_BYTES) - 2;

	*start = switch_for_ever;
	stack_pointers[1] = start - saved_registers;
	rounds(switch_sides);
}

OPTIONAL void handle(int number)
{
	through(nothing, 0);
}

OPTIONAL void interrupt(void)
{
	raise(SIGUSR1);
}

/* The handler's stack lies above the frames that it interrupts. */
OPTIONAL void alternate_stack(void)
{
	char stack[STACK_BYTES];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, nullptr);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK },
		  nullptr);
	rounds(interrupt);
}

OPTIONAL void seccomp_filter(void)
{
	struct sock_filter only_write_and_exit[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(only_write_and_exit) / sizeof(struct sock_filter),
				     only_write_and_exit };

	puts("allocates the buffer");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		exit(1);
	rounds(nothing);
}

OPTIONAL void find_next(void)
{
	puts(dlsym(RTLD_NEXT, "puts") ? "found" : dlerror());
}

OPTIONAL void symbol_lookups(void)
{
	rounds(find_next);
}

OPTIONAL void spawn(void)
{
	int status;

	if (vfork() == 0)
		_exit(7);
	wait(&status);
	printf("child gave %d\n", WEXITSTATUS(status));
}

OPTIONAL void vforks(void)
{
	rounds(spawn);
}

/* Until the library arrives, this is a program in which the trampoline is harmless. */
OPTIONAL void late_exceptions(void)
{
	rounds(nothing);

	void (*throw_through)(long (*)(step *, long)) =
		dlsym(dlopen(argument, RTLD_NOW), "throw_through");

	throw_through(through);
}

#ifndef TRICK
#define TRICK long_jumps
#endif

int main(int argc, char **argv)
{
	argument = argv[1];
	TRICK();
	return 3;
}
