/* A buffer that formats encode into. It is inline because they do so for every sample. */
#pragma once

#include "util/vec.h"

/* Streaming formats hand their buffer to the file once it holds this much. */
constexpr int BYTES_FLUSH_SIZE = 256 << 10;

constexpr int BASE128_BITS = 7;
constexpr int BASE128_MORE = 1 << BASE128_BITS;
constexpr int BASE128_MAX_SIZE = 10;

/* A VEC. All zeroes is an empty one. */
struct bytes {
	u8 *items;
	size_t count;
	size_t capacity;
};

/* Where the next `size` bytes go. They count only once bytes_advance() is told their end. */
static inline u8 *bytes_room(struct bytes *bytes, size_t size)
{
	if (bytes->count + size >= bytes->capacity)
		vec_reserve(bytes, bytes->count + size);
	return bytes->items + bytes->count;
}

static inline void bytes_advance(struct bytes *bytes, const u8 *end)
{
	bytes->count = end - bytes->items;
}

static inline void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		bytes_advance(bytes, mempcpy(bytes_room(bytes, size), data, size));
}

static inline void bytes_put_byte(struct bytes *bytes, u8 byte)
{
	bytes_put(bytes, &byte, sizeof(byte));
}

static inline void bytes_put_text(struct bytes *bytes, const char *text)
{
	bytes_put(bytes, text, strlen(text));
}

/* Seven bits a byte, the lowest first. Returns the end. */
static inline u8 *base128_encode(u8 *at, u64 number)
{
	for (; number >= BASE128_MORE; number >>= BASE128_BITS)
		*at++ = number | BASE128_MORE;
	*at++ = number;
	return at;
}

static inline void bytes_put_base128(struct bytes *bytes, u64 number)
{
	bytes_advance(bytes, base128_encode(bytes_room(bytes, BASE128_MAX_SIZE), number));
}

/* Leaves one byte, which is nearly always enough, for a size that is not known yet. */
static inline size_t bytes_hold_size(struct bytes *bytes)
{
	bytes_put_byte(bytes, 0);
	return bytes->count - 1;
}

static inline void bytes_fill_size(struct bytes *bytes, size_t held, u64 size)
{
	if (size < BASE128_MORE) {
		bytes->items[held] = size;
		return;
	}

	u8 encoded[BASE128_MAX_SIZE];
	size_t length = base128_encode(encoded, size) - encoded;

	bytes_room(bytes, length);
	memmove(bytes->items + held + length, bytes->items + held + 1, bytes->count - held - 1);
	memcpy(bytes->items + held, encoded, length);
	bytes->count += length - 1;
}

static inline void bytes_flush(struct bytes *bytes, FILE *file)
{
	if (bytes->count)
		fwrite_unlocked(bytes->items, 1, bytes->count, file);
	bytes->count = 0;
}
