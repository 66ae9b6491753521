/* A copy of the object in which a collector keeps its times, and of the arrays that it owns. */
#pragma once

#include "hotspot/jvm.h"

struct worker_array {
	u32 slot;
	bool is_items;	   /* It counts work items of the array of times before it. */
	const char *title; /* nullptr if unreadable. */
	size_t first;	   /* Of its values. */
};

struct times {
	VEC(u64) object;
	VEC(struct worker_array) arrays; /* In the order of their slots. */
	VEC(u64) values;
	size_t workers;
};

/* Returns whether the record completes the copy. */
bool times_add(struct times *times, struct vm *vm, const struct record_jvm_words *record,
	       size_t size);
void times_clear(struct times *times);
void times_free(struct times *times);

/* The array of times that a slot points at, or nullptr. */
const struct worker_array *times_array_at(const struct times *times, u32 slot);

/* A word of the object as a double. NAN beyond its end. */
double times_double(const struct times *times, size_t word);

/* A worker's time in an array. It is negative if the worker recorded none. */
double times_worker_seconds(const struct times *times, const struct worker_array *array,
			    size_t worker);

/* An OPTIONAL number of nanoseconds, absent for what no duration can be. */
u64 times_present_ns(double seconds);

/* Where rows go. */
struct row_sink {
	struct jvm *jvm;
	struct event event; /* A CYCLE_ROW with its thread, time and cycle. */
};

struct row_place {
	u8 depth;
	u8 detail;
	u8 flags; /* enum row_flags */
};

/* The values are OPTIONAL. A row without any is left out. Titles lose padding and units. */
bool row_emit(struct row_sink *sink, const char *title, struct row_place place, const u64 *values,
	      size_t count);
void row_emit_serial(struct row_sink *sink, const char *title, struct row_place place, u64 value);
/* Emits the array, then its work items, unless no worker has a time. */
void row_emit_array(struct row_sink *sink, const struct times *times,
		    const struct worker_array *array, const char *title, struct row_place place);
