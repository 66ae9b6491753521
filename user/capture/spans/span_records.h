#pragma once

#include "capture/spans/summaries.h"

/* Emits the events for a RECORD_SPAN, RECORD_CYCLE_BEGIN or RECORD_CYCLE_END. Ignores the rest. */
void span_record_emit(struct capture *capture, struct summaries *summaries, struct thread *thread,
		      const struct record_header *record);

/* Emits the merged spans of a cycle that has ended, if not 0, and of threads that have exited. */
void merged_spans_emit(struct capture *capture, u32 ended_cycle);
