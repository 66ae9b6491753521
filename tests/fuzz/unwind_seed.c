/* A library with each shape of frame that the unwind tables treat apart. */
#include <alloca.h>

void outside(void *buffer);

int realigned(int size)
{
	alignas(64) char aligned[64];

	outside(aligned);
	outside(alloca(size));
	return size;
}

int two_exits(int first, int second)
{
	outside(&first);
	if (first)
		return second;
	outside(&second);
	return first + second;
}

__asm__(".text; without_cfi: push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret;"
	"in_register: .cfi_startproc; pop %rdi; .cfi_adjust_cfa_offset -8;"
	".cfi_register %rip, %rdi; jmp *%rdi; .cfi_endproc;"
	"restorer: .cfi_startproc; .cfi_signal_frame; syscall; .cfi_endproc");
