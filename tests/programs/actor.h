/* What actor.c and its plugin share. */
#pragma once

#include "timed.h"

#define ROUNDS_PER_MS 20
#define STEPS_PER_ROUND 20000

static volatile long sink;

/* An emulated machine's CPU clock runs on while its host is busy, so the work has a minimum too. */
static inline __attribute__((always_inline)) void burn_ms(long ms)
{
	int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	for (long round = 0;
	     round < ms * ROUNDS_PER_MS || clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns; round++)
		for (int i = 0; i < STEPS_PER_ROUND; i++)
			sink++;
}
