/* For programs that time their own functions, as the truth to compare with. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Keeps a function whole, called, and on the ordinary calling convention. */
#ifdef __clang__
#define PROBED __attribute__((noinline, used))
#else
#define PROBED __attribute__((noipa, used))
#endif

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Returns how long it really took. */
static inline int64_t pause_us(long us)
{
	struct timespec length = { us / 1000000, us % 1000000 * 1000 };
	int64_t start = now_ns();

	nanosleep(&length, nullptr);
	return now_ns() - start;
}
