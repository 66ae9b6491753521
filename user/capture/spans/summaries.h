/* Turns BPF's running totals, and the spans that never closed, into SUMMARY events. */
#pragma once

#include "capture/source.h"
#include "spans.h"

struct summaries;

struct summaries *summaries_new(struct capture *capture);
void summaries_free(struct summaries *summaries); /* Accepts nullptr. */

/* Emits what the totals have gained. */
void summaries_collect(struct summaries *summaries, u64 now_ns);

/* Counts the open spans of the processes that have exited, or of all, and frees their state. */
void summaries_sweep(struct summaries *summaries, bool every_process, u64 now_ns);

/* For a span that found no room in the totals. */
void summaries_emit_one(struct summaries *summaries, u32 thread, const struct record_span *span);
