#include "analysis/merge.h"

void merge_consume(void *self, const struct event *event)
{
	struct merge *merge = self;
	struct event shifted = *event;

	if (event->kind == EVENT_CAPTURE_BEGIN) {
		merge->shift_ns = event->capture_begin.wall_ns - event->time_ns;
		merge->latest = event->capture_begin;
		if (!merge->first_sampled.sample_event && !merge->first_sampled.sample_hz)
			merge->first_sampled = merge->latest;
	}
	shifted.time_ns += merge->shift_ns;
	merge->next.consume(merge->next.self, &shifted);
}
