/* HotSpot's compressed streams, which hold line numbers and the scopes of compiled code. */
#pragma once

#include "hotspot/vm.h"

constexpr int UNSIGNED5_BYTES = 5;

struct compressed {
	const u8 *at;
	const u8 *end;
	u32 excluded; /* How many of the lowest byte values a number never uses. */
};

static inline struct compressed compressed_open(const struct vm *vm, const u8 *bytes, size_t size)
{
	const u32 first_without_zero_bytes = 20;

	return (struct compressed){ bytes, bytes + size, vm->version >= first_without_zero_bytes };
}

/* Zeroes follow the end. */
static inline u8 compressed_byte(struct compressed *stream)
{
	return stream->at < stream->end ? *stream->at++ : 0;
}

static inline u32 compressed_unsigned(struct compressed *stream)
{
	const u32 least_continued = 192, bits_per_byte = 6;
	u32 sum = 0, byte = least_continued;

	for (u32 i = 0; i < UNSIGNED5_BYTES && byte >= least_continued; i++) {
		byte = compressed_byte(stream);
		sum += (byte - stream->excluded) << i * bits_per_byte;
	}
	return sum;
}

/* In two's complement. */
static inline u32 compressed_signed(struct compressed *stream)
{
	u32 zigzag = compressed_unsigned(stream);

	return zigzag >> 1 ^ -(zigzag & 1);
}
