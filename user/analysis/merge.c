#include "analysis/merge.h"

void merge_consume(void *self, const struct event *event)
{
	struct merge *merge = self;
	struct event shifted = *event;

	if (event->kind == EVENT_CAPTURE_BEGIN) {
		merge->shift_ns = event->capture_begin.wall_ns - event->time_ns;
		merge->latest_sample_event = event->capture_begin.sample_event;
		merge->first_sample_event = merge->first_sample_event ?: merge->latest_sample_event;
	}
	shifted.time_ns += merge->shift_ns;
	merge->next.consume(merge->next.self, &shifted);
}
