/* A library with a little of everything that user/binary reads. It is never run. */
#include <stdlib.h>
#include <sys/sdt.h>

int counter;

static inline long twice(long value)
{
	return 2 * labs(value) + !getenv("X");
}

long work(int first, const long *second)
{
	STAP_PROBE3(app, begin, first, second[first], counter);
	return first ? twice(*second) : work(1, second) + 1;
}

static void *choose(void)
{
	return work;
}

long indirect(int first, const long *second) __attribute__((ifunc("choose")));
void *method(void) __asm__("_ZN4shop4CartD1Ev") __attribute__((alias("choose")));
