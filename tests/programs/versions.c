/* A library with two versions of `greet`, or with -DUSER a program that calls both. */
#ifdef USER
void greet_old(void);
void greet(void);
__asm__(".symver greet_old, greet@VERSION_1");

int main(void)
{
	for (int i = 0; i < 10; i++)
		greet_old();
	for (int i = 0; i < 100; i++)
		greet();
	return 0;
}
#else
#include "timed.h"

static volatile int sink;

__asm__(".symver greet_1, greet@VERSION_1");
__asm__(".symver greet_2, greet@@VERSION_2");

PROBED void greet_2(void)
{
	sink++;
}

static void local_greet(void) __attribute__((alias("greet_2")));

/* As in glibc, the old version wraps the new one. */
PROBED void greet_1(void)
{
	sink++;
	local_greet();
	sink++;
}
#endif
