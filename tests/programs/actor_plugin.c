/* A library for actor.c, whose constructor calls plugin_work() three times. */
#include <unistd.h>

#include "timed.h"

static volatile long sink;

PROBED void plugin_work(void)
{
	sink += getppid();
}

void plugin_repeat(long count)
{
	for (long i = 0; i < count; i++)
		plugin_work();
}

void plugin_spin(long ms)
{
	int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (int i = 0; i < 20000; i++)
			sink++;
}

__attribute__((constructor)) static void start(void)
{
	plugin_repeat(3);
}
