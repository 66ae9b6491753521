/* The counts by which HotSpot decides to compile a method. */
#pragma once

#include "events/event.h"
#include "hotspot/vm.h"

struct counter_layout {
	s32 counters, data, code; /* In a Method. */
	s32 in_counters,
		in_data; /* Of the invocation counter, which the backedge counter follows. */
	s32 tier;	 /* In an nmethod. */
	u32 shift;
};

struct counter_layout counter_layout_read(const struct vm *vm);

/* Updates the counts, and the tier. `lower_bound` is only ever set. */
void method_counters_read(const struct vm *vm, const struct counter_layout *layout, u64 method,
			  struct event_method_counters *counters);
