/* Calls functions whose likeliest probe sites are instructions that some kernel refuses. */
#include <stdio.h>

#define CALLS 10

#define FUNCTION(name, body)                                                            \
	long name(long *counter, int stack_segment);                                    \
	asm(".text; .globl " #name "; .type " #name ", @function; " #name ": " body ";" \
	    "mov (%rdi), %rax; ret; .size " #name ", . - " #name)

FUNCTION(odd_long_nop, ".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; incq (%rdi)");
FUNCTION(odd_lock, "lock incq (%rdi)");
FUNCTION(odd_segment, ".byte 0x3e; incq (%rdi)");
FUNCTION(odd_hinted_branch, "incq (%rdi); .byte 0x3e; jz 1f; 1: nop");
FUNCTION(odd_shadow_stack, "rdsspq %rax; incq (%rdi)");
/* The planner foresees the others, so this one is what makes it plan again. */
FUNCTION(odd_segment_load, "mov %esi, %ss; incq (%rdi)");

int main(void)
{
	long counter = 0, sum = 0;
	int segment;

	asm("mov %%ss, %0" : "=r"(segment));
	for (int i = 0; i < CALLS; i++) {
		sum += odd_long_nop(&counter, segment);
		sum += odd_lock(&counter, segment);
		sum += odd_segment(&counter, segment);
		sum += odd_hinted_branch(&counter, segment);
		sum += odd_shadow_stack(&counter, segment);
		sum += odd_segment_load(&counter, segment);
	}
	printf("%ld\n", sum);
	return 0;
}
