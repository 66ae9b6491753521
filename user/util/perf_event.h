#pragma once

#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "util/base.h"

constexpr int ANY_CPU = -1;
constexpr int ANY_THREAD = -1;

/* Opens an event that belongs to no group. Returns -1 and sets errno on failure. */
static inline int perf_event_open(const struct perf_event_attr *attributes, int tid, int cpu)
{
	return syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
