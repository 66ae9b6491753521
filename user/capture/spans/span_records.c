#include "capture/spans/span_records.h"

#include "capture/bpf_loader.h"
#include "capture/nests.h"
#include "util/saturating.h"

static void emit_span(struct capture *capture, struct summaries *summaries, struct event event,
		      const struct record_span *span)
{
	u32 nest = capture_nest_id(capture, span->nest);

	if (span->purpose & SPAN_FOR_TOTALS)
		summaries_emit_one(summaries, event.thread, span);
	if (span->purpose & SPAN_FOR_TIMELINE) {
		event.kind = EVENT_SPAN;
		event.span = (struct event_span){
			.nest = nest,
			.worker = span->worker,
			.duration_ns = span->duration_ns,
			.recursive_ns = span->recursive_ns,
			.self_ns = span->self_ns,
			.items = span->items,
			.cycle = span->cycle,
			.faults = span->faults,
		};
		stream_emit(capture_stream(capture), &event);
	}
}

struct merging {
	struct capture *capture;
	u32 ended_cycle;
};

static bool take_merged(void *context, const void *key_bytes, const void *value)
{
	const struct merging *merging = context;
	struct capture *capture = merging->capture;
	const struct merged_key *key = key_bytes;
	const struct merged_spans *merged = value;
	struct thread *thread = capture_find_thread(capture, key->thread);
	u64 duration_ns = merged->end_ns - merged->start_ns;

	if (key->cycle != merging->ended_cycle && !(thread && thread->exited))
		return false;
	stream_emit(capture_stream(capture), &(struct event){
		.kind = EVENT_SPAN,
		.thread = capture_thread_id(capture, thread),
		.time_ns = merged->start_ns,
		.span = {
			.nest = capture_nest_id(capture, key->nest),
			.worker = key->worker,
			.duration_ns = duration_ns,
			.self_ns = merged->self_ns,
			.items = merged->items,
			.cycle = key->cycle,
			.merged = merged->count,
			.gaps_ns = saturating_sub(duration_ns, merged->sum_ns),
		},
	});
	return true;
}

void merged_spans_emit(struct capture *capture, u32 ended_cycle)
{
	bpf_hash_scan(capture_bpf(capture)->maps.merged_spans, take_merged,
		      &(struct merging){ capture, ended_cycle });
}

static void emit_cycle(struct capture *capture, struct event event,
		       const struct record_cycle *cycle)
{
	if (cycle->header.kind == RECORD_CYCLE_BEGIN) {
		event.kind = EVENT_CYCLE_BEGIN;
		event.cycle_begin.cycle = cycle->cycle;
		event.cycle_begin.phase = nests_catalog_phase(capture_nests(capture), cycle->label);
	} else {
		if (cycle->has_merged_spans)
			merged_spans_emit(capture, cycle->cycle);
		event.kind = EVENT_CYCLE_END;
		event.cycle_end.cycle = cycle->cycle;
	}
	stream_emit(capture_stream(capture), &event);
}

void span_record_emit(struct capture *capture, struct summaries *summaries, struct thread *thread,
		      const struct record_header *record)
{
	bool is_span = record->kind == RECORD_SPAN;

	if (!is_span && record->kind != RECORD_CYCLE_BEGIN && record->kind != RECORD_CYCLE_END)
		return;

	struct event event = { .thread = capture_thread_id(capture, thread),
			       .time_ns = record->time_ns };

	if (!is_span)
		emit_cycle(capture, event, (const struct record_cycle *)record);
	else if (((const struct record_span *)record)->nest != PHASE_CALIBRATION)
		emit_span(capture, summaries, event, (const struct record_span *)record);
}
