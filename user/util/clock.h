#pragma once

#include <time.h>

#include "util/error.h"

constexpr u64 NS_PER_US = 1000;
constexpr u64 NS_PER_MS = 1000000;
constexpr u64 NS_PER_S = 1000000000;

static inline u64 clock_read_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The clock of every event, and of bpf_ktime_get_ns(). */
static inline u64 clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

/* Reads "250us", "1.5s", "2m" and the like. A bare number is seconds. */
bool duration_parse(const char *text, u64 *ns, struct error *err);
