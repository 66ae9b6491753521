/* leaves_at(N) returns at the Nth of its branches, each of which is an exit's site. */
void leaves_at(long branch);
__asm__(".pushsection .text; .type leaves_at, @function; leaves_at: push %rbx; mov %rdi, %rbx;"
	".rept 8; call sched_yield@PLT; dec %rbx; jz 1f; .endr; ud2; 1: pop %rbx; ret;"
	".size leaves_at, . - leaves_at; .popsection");

int main(void)
{
	leaves_at(1);
	leaves_at(7);
	return 3;
}
