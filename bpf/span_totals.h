/* Where closed spans go. In span_totals.bpf.c. */
#pragma once

#include "gauges.h"
#include "operand.h"
#include "span_maps.h"

/* Two functions, so that their stack frames do not add up. The first returns enum span_purpose. */
extern int span_count(const struct site *site, struct thread_state *thread,
		      const struct open_span *span, __u64 duration_ns);
extern int span_send(const struct thread_state *thread, const struct open_span *span,
		     __u64 duration_ns, __u32 purpose, __u64 result);

/* Counts a span that has ended, and sends it on if needed. Returns whether as a slow call. */
static __always_inline bool span_report(const struct site *site, struct thread_state *thread,
					const struct open_span *span, __u64 duration_ns)
{
	__u32 purpose = span_count(site, thread, span, duration_ns);
	__u64 result = 0;

	if (purpose & SPAN_FOR_SLOW_CALL && site_read(site, OPERAND_RESULT, &result))
		purpose |= SPAN_WITH_RESULT;
	return purpose && span_send(thread, span, duration_ns, purpose, result) &&
	       purpose & SPAN_FOR_SLOW_CALL;
}

/* Counts a span whose exit never came. */
extern int span_report_abandoned(const struct thread_state *thread, const struct open_span *span);
