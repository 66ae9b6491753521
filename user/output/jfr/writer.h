/*
 * Writes a JFR file as a series of chunks. A chunk's header holds its size and the file may be a
 * pipe, so each is built in memory. Ticks are those of run_streamed_offset_ns().
 */
#pragma once

#include "analysis/run.h"
#include "output/jfr/pools.h"

struct jfr_writer {
	FILE *file;
	const struct run *run;
	struct jfr_pools *pools;
	struct bytes chunk; /* Without its header. */
	s64 start_ticks, end_ticks;
};

/* A field of any type but a string is a number, or a key from the pools. */
union jfr_value {
	u64 number;
	const char *text;
};

/* An OPTIONAL field of the schema. Readers show the least long as "N/A". */
static inline union jfr_value jfr_optional_long(u64 field)
{
	return (union jfr_value){ field ? present_value(field) : (u64)INT64_MIN };
}

/* The values are those of the type's fields after the start time, with structs flattened. */
void jfr_write_event(struct jfr_writer *writer, enum jfr_type type, u64 time_ns,
		     const union jfr_value *values);

#define jfr_event(writer, type, time_ns, ...) \
	jfr_write_event((writer), (type), (time_ns), (const union jfr_value[]){ __VA_ARGS__ })

/* Whether it is time to end the chunk. Keys from the pools do not outlast it. */
bool jfr_chunk_is_full(const struct jfr_writer *writer);
void jfr_end_chunk(struct jfr_writer *writer);
