/* The part of the Protocol Buffers wire format that pprof and Perfetto use. */
#pragma once

#include "util/bytes.h"

enum {
	PROTO_WIRE_VARINT = 0,
	PROTO_WIRE_SIZED = 2,
	PROTO_WIRE_BITS = 3,
};

static inline void proto_number(struct bytes *out, u32 field, u64 value)
{
	u8 *at = bytes_room(out, 2 * BASE128_MAX_SIZE);

	at = base128_encode(at, field << PROTO_WIRE_BITS | PROTO_WIRE_VARINT);
	bytes_advance(out, base128_encode(at, value));
}

/* Begins a message, a string or packed numbers. Give the result to proto_end(). */
static inline size_t proto_begin(struct bytes *out, u32 field)
{
	bytes_put_base128(out, field << PROTO_WIRE_BITS | PROTO_WIRE_SIZED);
	return bytes_hold_size(out);
}

static inline void proto_end(struct bytes *out, size_t begun)
{
	bytes_fill_size(out, begun, out->count - begun - 1);
}

/* The text must be UTF-8. */
static inline void proto_string(struct bytes *out, u32 field, const char *text)
{
	size_t string = proto_begin(out, field);

	bytes_put_text(out, text);
	proto_end(out, string);
}
