#include "capture/spans/summaries.h"

#include "capture/bpf_loader.h"
#include "util/table.h"

struct reported {
	struct totals totals;
	bool thread_was_unknown;
};

struct summaries {
	struct capture *capture;
	struct table reported; /* By struct totals_key. */
	u64 now_ns;
	bool every_process;
};

struct summaries *summaries_new(struct capture *capture)
{
	struct summaries *summaries = xmalloc(sizeof(*summaries));

	*summaries = (struct summaries){ capture, TABLE(struct totals_key, struct reported) };
	return summaries;
}

void summaries_free(struct summaries *summaries)
{
	if (summaries)
		table_free(&summaries->reported);
	free(summaries);
}

static struct event new_summary(struct summaries *summaries, u32 thread, u32 nest, u64 worker)
{
	return (struct event){
		.kind = EVENT_SUMMARY,
		.thread = thread,
		.time_ns = summaries->now_ns,
		.summary = { capture_nest_id(summaries->capture, nest), worker },
	};
}

static void emit_split(struct summaries *summaries, const struct event *summary,
		       const struct totals *now, const struct totals *before)
{
	struct event event = { EVENT_SPLIT, summary->thread, summary->time_ns,
			       .split = { summary->summary.nest, summary->summary.worker,
					  now->split_ns - before->split_ns } };
	const size_t first_field = offsetof(struct event_split, runqueue_ns);
	u64 gained[GAUGES];

	static_assert(sizeof(event.split) - offsetof(struct event_split, runqueue_ns) ==
			      GAUGE_COUNTER * sizeof(u64),
		      "SPLIT ends in the gauges");
	for (int i = 0; i < GAUGES; i++)
		gained[i] = now->gauges.values[i] - before->gauges.values[i];
	memcpy((u8 *)event.fields + first_field, gained, GAUGE_COUNTER * sizeof(u64));
	event.values = gained + GAUGE_COUNTER;
	event.value_count = capture_bpf(summaries->capture)->rodata->counter_count;
	stream_emit(capture_stream(summaries->capture), &event);
}

static void emit_gain(struct summaries *summaries, struct thread *thread,
		      const struct totals_key *key, const struct totals *now,
		      const struct totals *before)
{
	struct event event = new_summary(summaries, capture_thread_id(summaries->capture, thread),
					 key->nest, key->worker);
	struct event_summary *summary = &event.summary;
	u64 buckets[HISTOGRAM_STEPS][2];
	u32 used = 0;

	for (u32 step = 0; step < HISTOGRAM_STEPS; step++) {
		buckets[used][0] = key->octave * HISTOGRAM_STEPS + step;
		buckets[used][1] = now->steps[step] - before->steps[step];
		summary->count += buckets[used][1];
		used += buckets[used][1] != 0;
	}
	if (used) {
		/*
		 * BPF's extremes are of the whole run, and this interval's lie in its own buckets.
		 */
		summary->min_ns = MAX(now->min_ns, histogram_bucket_floor(buckets[0][0]));
		summary->max_ns =
			MIN(now->max_ns, histogram_bucket_floor(buckets[used - 1][0] + 1) - 1);
	}
	summary->untimed = now->untimed - before->untimed;
	summary->count += summary->untimed;
	summary->unfinished = now->unfinished - before->unfinished;
	summary->sum_ns = now->sum_ns - before->sum_ns;
	summary->self_ns = now->self_ns - before->self_ns;
	summary->items = now->items - before->items;
	summary->probe_ns = now->probe_ns - before->probe_ns;
	event.values = buckets[0];
	event.value_count = 2 * used;
	stream_emit(capture_stream(summaries->capture), &event);
	if (now->split_ns)
		emit_split(summaries, &event, now, before);
}

static bool collect_totals(void *context, const void *key_bytes, const void *totals)
{
	struct summaries *summaries = context;
	const struct totals_key *key = key_bytes;

	if (key->nest == PHASE_CALIBRATION)
		return true;

	struct thread *thread = capture_find_thread(summaries->capture, key->thread);
	struct reported *reported = table_put(&summaries->reported, key);

	/* Its announcement may be on the way. If not by the next time, it was lost. */
	if (!thread && !reported->thread_was_unknown && !capture_has_stopped(summaries->capture)) {
		reported->thread_was_unknown = true;
		return false;
	}
	if (memcmp(totals, &reported->totals, sizeof(reported->totals)) != 0)
		emit_gain(summaries, thread, key, totals, &reported->totals);
	if (thread && !thread->exited) {
		memcpy(&reported->totals, totals, sizeof(reported->totals));
		return false;
	}
	table_remove(&summaries->reported, key);
	return !capture_has_stopped(summaries->capture);
}

void summaries_collect(struct summaries *summaries, u64 now_ns)
{
	struct phasetrace_bpf *bpf = capture_bpf(summaries->capture);

	summaries->now_ns = now_ns;
	bpf_front_scan(bpf->maps.totals_front, collect_totals, summaries);
	bpf_hash_scan(bpf->maps.totals, collect_totals, summaries);
}

/* Every key that this is given begins with a process id. */
static bool is_swept(void *context, const void *key, const void *value)
{
	struct summaries *summaries = context;
	struct process *process = capture_find_process(summaries->capture, *(const u32 *)key);

	return summaries->every_process || !process || process->exited;
}

static bool sweep_span(void *context, const void *key_bytes, const void *value)
{
	struct summaries *summaries = context;
	struct capture *capture = summaries->capture;
	const struct span_key *key = key_bytes;
	const struct open_span *span = value;

	if (!is_swept(summaries, key, span))
		return false;
	if (span->flags & SPAN_CACHED)
		__sync_fetch_and_sub(&capture_bpf(capture)->bss->cached_spans, 1);
	if (span->start_ns && key->phase != PHASE_CALIBRATION) {
		struct thread *thread = capture_find_thread(capture, span->thread);
		struct event event = new_summary(summaries, capture_thread_id(capture, thread),
						 span->nest, span->worker);

		if (span->flags & SPAN_UNWATCHED)
			event.summary.count = event.summary.untimed = 1;
		else
			event.summary.unfinished = 1;
		stream_emit(capture_stream(capture), &event);
	}
	return !summaries->every_process;
}

void summaries_sweep(struct summaries *summaries, bool every_process, u64 now_ns)
{
	struct phasetrace_bpf *bpf = capture_bpf(summaries->capture);
	const struct bpf_map *others[] = { bpf->maps.goroutines, bpf->maps.pair_depths,
					   bpf->maps.open_cycles, bpf->maps.probe_costs,
					   bpf->maps.cost_alarms };

	summaries->now_ns = now_ns;
	summaries->every_process = every_process;
	bpf_front_scan(bpf->maps.open_spans_front, sweep_span, summaries);
	bpf_hash_scan(bpf->maps.open_spans, sweep_span, summaries);
	if (every_process)
		return;
	bpf_front_scan(bpf->maps.goroutines_front, is_swept, summaries);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		bpf_hash_scan(others[i], is_swept, summaries);
}

void summaries_emit_one(struct summaries *summaries, u32 thread, const struct record_span *span)
{
	struct event event = new_summary(summaries, thread, span->nest, span->worker);

	event.time_ns = span->header.time_ns + span->duration_ns;
	event.summary.count = 1;
	event.summary.sum_ns = span->duration_ns - span->recursive_ns;
	event.summary.self_ns = span->self_ns;
	event.summary.min_ns = event.summary.max_ns = span->duration_ns;
	event.summary.items = span->items;
	event.values = (const u64[]){ histogram_bucket(span->duration_ns), 1 };
	event.value_count = 2;
	stream_emit(capture_stream(summaries->capture), &event);
}
