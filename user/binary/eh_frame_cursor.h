/* Reads the number formats of .eh_frame. Reading past the end yields zeroes and sets `failed`. */
#pragma once

#include "binary/region.h"

struct eh_cursor {
	struct region rest;
	bool failed;
};

static inline struct region eh_take(struct eh_cursor *cursor, u64 size)
{
	struct region taken = region_part(cursor->rest, 0, size);

	cursor->failed |= taken.size < size;
	cursor->rest = region_from(cursor->rest, size);
	return taken;
}

/* `size` is at most 8. */
static inline u64 eh_fixed(struct eh_cursor *cursor, size_t size)
{
	u64 value = 0;

	region_copy(eh_take(cursor, size), 0, &value, size);
	return value;
}

static inline u64 eh_leb128(struct eh_cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (u32 shift = 0; shift < 64; shift += 7) {
		u64 byte = eh_fixed(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40))
			value |= ~0x7fULL << shift;
		return value;
	}
	cursor->failed = true;
	return 0;
}

static inline u64 eh_unsigned(struct eh_cursor *cursor)
{
	return eh_leb128(cursor, false);
}

static inline s64 eh_signed(struct eh_cursor *cursor)
{
	return eh_leb128(cursor, true);
}

/* Bytes that follow their count. */
static inline struct region eh_block(struct eh_cursor *cursor)
{
	return eh_take(cursor, eh_unsigned(cursor));
}

/* A pointer in one of the DW_EH_PE_* encodings. */
u64 eh_pointer(struct eh_cursor *cursor, u8 encoding);
