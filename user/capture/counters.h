/* The perf counters that spans read: one of each on every CPU, which BPF divides among threads. */
#pragma once

#include "capture/source.h"
#include "capture/stacks/perf_event_names.h"
#include "schedule.h"

/* All zeroes is none. */
struct counters {
	const char *names;
	struct perf_event_kind kinds[MAX_COUNTERS];
	u32 count;
	VEC(int) fds;
};

/* `names` has commas between them, and must last. */
bool counters_parse(struct counters *counters, const char *names, struct error *err);
void counters_configure(const struct counters *counters, struct phasetrace_bpf *bpf);
bool counters_open(struct counters *counters, struct phasetrace_bpf *bpf, struct error *err);
void counters_free(struct counters *counters);
