/* Runs with a stack, strings and loader state that lead nowhere, or in circles. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "timed.h"

#define PAGE_BYTES 4096UL
#define FAKE_WORDS 4096
#define SPINS 30000000

static volatile long sink;
static uint64_t fake[FAKE_WORDS];

PROBED void named(const char *name)
{
	sink++;
}

PROBED void spin_on(const void *stack)
{
	long spins = SPINS;

	asm volatile("mov %%rsp, %%r8; mov %%rbp, %%r9; mov %1, %%rsp; mov %1, %%rbp;"
		     "1: dec %0; jnz 1b;"
		     "mov %%r8, %%rsp; mov %%r9, %%rbp"
		     : "+&c"(spins)
		     : "d"(stack)
		     : "r8", "r9", "memory");
}

static void spin_on_fake(uint64_t (*word)(int index))
{
	for (int i = 0; i < FAKE_WORDS; i++)
		fake[i] = word(i);
	spin_on(fake);
}

static uint64_t endless_recursion(int index)
{
	return (uint64_t)spin_on + 1;
}

static uint64_t frame_in_a_circle(int index)
{
	return index % 2 ? (uint64_t)fake : (uint64_t)&fake[index];
}

static uint64_t anywhere_in_libc(int index)
{
	return random() % 3 ? (uint64_t)puts + random() % (1 << 19) : (uint64_t)fake;
}

int main(void)
{
	char *pages = mmap(nullptr, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *nowhere[] = { nullptr, (char *)1, (char *)0xffffffff81000000,
				  pages + PAGE_BYTES, pages + PAGE_BYTES - 5 };

	memset(pages, 'x', PAGE_BYTES);
	mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE);
	_r_debug.r_map = (struct link_map *)fake;
	for (size_t i = 0; i < sizeof(nowhere) / sizeof(*nowhere); i++) {
		named(nowhere[i]);
		spin_on(nowhere[i]);
	}
	named(pages);
	spin_on_fake(endless_recursion);
	spin_on_fake(frame_in_a_circle);
	spin_on_fake(anywhere_in_libc);
	puts("done");
	return 0;
}
