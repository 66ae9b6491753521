#include "hotspot/stacks/latencies.h"

/* Enough for a minute's wait at the usual rate. */
constexpr int MAX_WAITING = 64 * 1024;

struct latencies {
	struct stream *stream;
	VEC(struct event) waiting;
	u32 generation; /* Of their stacks. */
};

void latencies_drop(struct latencies *latencies)
{
	vec_free(&latencies->waiting);
}

static void drop(void *latencies)
{
	latencies_drop(latencies);
}

struct latencies *latencies_new(struct jvm *jvm)
{
	struct latencies *latencies = jvm_add_part(jvm, sizeof(*latencies), drop, drop);

	latencies->stream = jvm->stream;
	return latencies;
}

static void drop_if_stale(struct latencies *latencies)
{
	u32 generation = catalog_stack_generation(latencies->stream->catalog);

	if (generation != latencies->generation)
		latencies_drop(latencies);
	latencies->generation = generation;
}

void latencies_add_sample(struct latencies *latencies, const struct event *sample)
{
	const struct event_sample *fields = &sample->sample;

	drop_if_stale(latencies);
	if (fields->flags & SAMPLE_SAFEPOINT_PENDING && latencies->waiting.count < MAX_WAITING)
		vec_push(&latencies->waiting,
			 { EVENT_SAFEPOINT_LATENCY, sample->thread, sample->time_ns,
			   .safepoint_latency = { fields->stack, fields->end, fields->state } });
}

void latencies_arrive(struct latencies *latencies, u32 thread, u64 time_ns)
{
	size_t kept = 0;

	drop_if_stale(latencies);
	vec_each(event, &latencies->waiting) {
		if (event->thread != thread) {
			latencies->waiting.items[kept++] = *event;
		} else if (event->time_ns <= time_ns) {
			event->safepoint_latency.latency_ns = time_ns - event->time_ns;
			stream_emit(latencies->stream, event);
		}
	}
	latencies->waiting.count = kept;
}
