#pragma once

#include "capture/spans/summaries.h"

/* Emits the events for a RECORD_SPAN, RECORD_CYCLE_BEGIN or RECORD_CYCLE_END. Ignores the rest. */
void span_record_emit(struct capture *capture, struct summaries *summaries, struct thread *thread,
		      const struct record_header *record);
