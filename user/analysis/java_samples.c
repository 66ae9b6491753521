#include "analysis/java_samples.h"

static void add_sample(struct java_samples *samples, u64 process, const struct event_sample *sample)
{
	samples->in_java += sample->state == STATE_IN_JAVA;
	samples->in_native += sample->state == STATE_IN_NATIVE;
	samples->in_vm += sample->state == STATE_IN_VM;
	if (sample->virtual_thread)
		tallies_count(&samples->virtual_threads,
			      (struct tally_key){ sample->virtual_thread, process });
	if (sample->compiling)
		tallies_count(&samples->compiling,
			      (struct tally_key){ sample->compiling, process });
	if (sample->gc_id)
		tallies_count(&samples->collections,
			      (struct tally_key){ present_value(sample->gc_id), process });
}

void java_samples_consume(struct java_samples *samples, const struct catalog *catalog,
			  const struct event *event)
{
	if (event->kind == EVENT_SAMPLE && event->sample.state >= STATE_IN_JAVA) {
		add_sample(samples, catalog_thread(catalog, event->thread)->process,
			   &event->sample);
	} else if (event->kind == EVENT_SAFEPOINT_LATENCY) {
		u64 latency_ns = event->safepoint_latency.latency_ns;

		distribution_add(&samples->safepoint_latencies, latency_ns);
		leaders_add(&samples->longest_latencies, event, latency_ns);
	}
}

void java_samples_finish(struct java_samples *samples)
{
	tallies_finish(&samples->virtual_threads);
	tallies_finish(&samples->compiling);
	tallies_finish(&samples->collections);
}

void java_samples_free(struct java_samples *samples)
{
	tallies_free(&samples->virtual_threads);
	tallies_free(&samples->compiling);
	tallies_free(&samples->collections);
	distribution_free(&samples->safepoint_latencies);
	vec_free(&samples->longest_latencies);
}
