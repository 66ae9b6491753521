/* What the sampled threads of JVMs were doing, apart from their stacks. */
#pragma once

#include "analysis/tallies.h"
#include "events/catalog.h"

/* All zeroes is an empty one. The comments give the keys of the tallies. */
struct java_samples {
	u64 in_java, in_native, in_vm;
	struct tallies virtual_threads; /* The id, and the process. */
	struct tallies compiling;	/* The method, and the process. */
	struct tallies collections;	/* The GC id, and the process. */
	struct distribution safepoint_latencies;
	struct leaders longest_latencies;
};

void java_samples_consume(struct java_samples *samples, const struct catalog *catalog,
			  const struct event *event);
void java_samples_finish(struct java_samples *samples);
void java_samples_free(struct java_samples *samples);

static inline u64 java_samples_count(const struct java_samples *samples)
{
	return samples->in_java + samples->in_native + samples->in_vm;
}
