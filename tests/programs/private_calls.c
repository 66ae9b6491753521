/*
 * Functions with no cheap site of their own. Some are only ever called directly, and can be timed
 * from their callers. The others look the same, but for one more way in.
 */
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS 16
#define NAP_US 1000

#define FUNCTION(name, code)                                                                      \
	long name(long);                                                                          \
	__asm__(".pushsection .text; .type " #name ", @function;" #name ":" code "; .size " #name \
		", . - " #name "; .popsection")
#define TRIPLE(name) FUNCTION(name, "lea (%rdi, %rdi, 2), %rax; ret")

TRIPLE(triple);
/* Its sites are on the same two instructions as those of `triple`. */
FUNCTION(wraps_triple, "sub $8, %rsp; call triple; add $8, %rsp; test %eax, %eax; js 1f; 1: ret");
FUNCTION(triples_twice, "push %rbx; call triple; mov %rax, %rdi; call triple; nop; pop %rbx; ret");
FUNCTION(naps, "push %rbx; call usleep@PLT; pop %rbx; ret");
FUNCTION(calls_naps, "push %rbx; call naps; pop %rbx; jmp 1f; 1: ret");
FUNCTION(may_leave, "push %rbx; call leave_if_odd; pop %rbx; ret");
FUNCTION(calls_may_leave, "push %rbx; call may_leave; nop; pop %rbx; ret");

TRIPLE(in_data);
TRIPLE(in_code);
FUNCTION(jumps_near, "jmp jumped_to_nearby");
TRIPLE(jumped_to_nearby);
FUNCTION(jumps_far, "{disp32} jmp jumped_to");
TRIPLE(jumped_to);
FUNCTION(runs_on, "inc %rdi");
TRIPLE(run_into);
FUNCTION(calls_each, "push %rbx; call in_data; call in_code; call jumped_to_nearby;"
		     "call jumped_to; call run_into; nop; pop %rbx; ret");

static long (*volatile pointer_in_data)(long) = in_data, (*volatile pointer_from_code)(long);
static jmp_buf way_out;

__attribute__((used)) void leave_if_odd(long round)
{
	if (round % 2)
		longjmp(way_out, 1);
}

int main(void)
{
	static volatile long sum, round;

	pointer_from_code = in_code;
	for (round = 0; round < ROUNDS; round++) {
		if (!setjmp(way_out))
			calls_may_leave(round);
		sum += wraps_triple(round) + triples_twice(round) + calls_naps(NAP_US);
		sum += calls_each(round) + pointer_in_data(round) + pointer_from_code(round) +
		       jumps_near(round) + jumps_far(round) + runs_on(round);
	}
	printf("%ld\n", sum);
	return 3;
}
