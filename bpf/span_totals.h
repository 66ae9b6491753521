/* Where closed spans go. In span_totals.bpf.c. */
#pragma once

#include "gauges.h"
#include "span_maps.h"

/* Counts a span that has ended, and sends it on where something needs it. True for a slow call. */
extern int span_report(const struct site *site, struct thread_state *thread,
		       const struct open_span *span, __u64 duration_ns);

/* Counts a span whose exit never came. */
extern int span_report_abandoned(const struct thread_state *thread, const struct open_span *span);
