/* How JFR spells numbers, strings and the frame of an event. */
#pragma once

#include "output/jfr/types.h"

/* As in protobuf, except that a ninth byte holds all of the top eight bits. */
constexpr int JFR_BASE128_BYTES = 8;
constexpr int JFR_TOP_SHIFT = JFR_BASE128_BYTES * BASE128_BITS;

/* How readers are told that an int has no value. */
constexpr u32 JFR_MINUS_ONE = 0xffffffffU;

enum {
	JFR_STRING_NULL = 0,
	JFR_STRING_UTF8 = 3,
};

static inline void jfr_put_number(struct bytes *out, u64 number)
{
	if (!(number >> JFR_TOP_SHIFT)) {
		bytes_put_base128(out, number);
		return;
	}
	for (int i = 0; i < JFR_BASE128_BYTES; i++)
		bytes_put_byte(out, number >> (i * BASE128_BITS) | BASE128_MORE);
	bytes_put_byte(out, number >> JFR_TOP_SHIFT);
}

/* nullptr is Java's null. */
static inline void jfr_put_string(struct bytes *out, const char *text)
{
	bytes_put_byte(out, text ? JFR_STRING_UTF8 : JFR_STRING_NULL);
	if (!text)
		return;
	jfr_put_number(out, strlen(text));
	bytes_put_text(out, text);
}

static inline size_t jfr_begin_event(struct bytes *out, enum jfr_type type, u64 start_ticks)
{
	size_t event = bytes_hold_size(out);

	jfr_put_number(out, type);
	jfr_put_number(out, start_ticks);
	return event;
}

/* An event's size counts its own bytes. */
static inline void jfr_end_event(struct bytes *out, size_t event)
{
	u64 size = out->count - event;

	for (int length = 1; size >> (length * BASE128_BITS); length++)
		size++;
	bytes_fill_size(out, event, size);
}
