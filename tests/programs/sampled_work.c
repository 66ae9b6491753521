/*
 * sampled_work MS: reads the clock for that long, about 40 frames deep, and prints the median
 * nanoseconds of the gaps that it saw. At a high sample rate, that is what a sample takes from it.
 */
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define SHORTEST_GAP_NS 1000
#define LONGEST_GAP_NS 200000

static int gaps[LONGEST_GAP_NS];

PROBED static void watch_clock(int ms)
{
	for (int64_t last = now_ns(), end = last + ms * 1000000LL, now; last < end; last = now) {
		now = now_ns();
		if (now - last >= SHORTEST_GAP_NS && now - last < LONGEST_GAP_NS)
			gaps[now - last]++;
	}
}

/* Distinct functions with frames of an ordinary size, as a real stack has. */
#define LEVEL(name, next)                                        \
	PROBED static void name(int ms)                          \
	{                                                        \
		char locals[48];                                 \
		__asm__ volatile("" : : "r"(locals) : "memory"); \
		next(ms);                                        \
		KEEP_FRAME();                                    \
	}
#define THREE_LEVELS(name, next) \
	LEVEL(name##_c, next) LEVEL(name##_b, name##_c) LEVEL(name, name##_b)
#define NINE_LEVELS(name, next) \
	THREE_LEVELS(name##_z, next) THREE_LEVELS(name##_y, name##_z) THREE_LEVELS(name, name##_y)

NINE_LEVELS(fourth, watch_clock)
NINE_LEVELS(third, fourth)
NINE_LEVELS(second, third)
NINE_LEVELS(first, second)

int main(int argc, char **argv)
{
	long count = 0, passed = 0;
	int median = 0;

	first(atoi(argv[1]));
	for (int ns = 0; ns < LONGEST_GAP_NS; ns++)
		count += gaps[ns];
	while (passed < count / 2)
		passed += gaps[++median];
	printf("%d\n", median);
	return 0;
}
