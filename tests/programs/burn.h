/* For programs that are sampled: spends CPU time in a function of the caller's choice. */
#pragma once

#include "timed.h"

#define BURN_STEPS 20000

static inline int64_t cpu_ms(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
}

/* Runs the next statement again and again for this much of the thread's CPU time. */
#define for_cpu_ms(ms) for (int64_t end_ = cpu_ms() + (ms); cpu_ms() < end_;)

static inline __attribute__((always_inline)) void burn_steps(int steps)
{
	for (volatile int step = 0; step < steps; step++)
		;
}

static inline __attribute__((always_inline)) void burn_ms(int ms)
{
	for_cpu_ms(ms)
		burn_steps(BURN_STEPS);
}

/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")
