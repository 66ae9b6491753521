/* Bytes of an untrusted file, and reads that stay inside them. */
#pragma once

#include "util/base.h"

struct region {
	u64 address;
	u64 size;
	const u8 *bytes;
};

/* Up to `size` bytes from `offset`. Empty if that is outside. */
static inline struct region region_part(struct region region, u64 offset, u64 size)
{
	if (offset >= region.size)
		return (struct region){};
	return (struct region){ region.address + offset, MIN(size, region.size - offset),
				region.bytes + offset };
}

static inline struct region region_from(struct region region, u64 offset)
{
	return region_part(region, offset, region.size);
}

/* Copies all `size` bytes, or else stores zeroes and returns false. */
static inline bool region_copy(struct region region, u64 offset, void *out, size_t size)
{
	if (offset >= region.size || size > region.size - offset) {
		memset(out, 0, size);
		return false;
	}
	memcpy(out, region.bytes + offset, size);
	return true;
}

/* Reads `*out` at a byte offset, or as the index-th item of an array. */
#define region_get(region, offset, out) region_copy((region), (offset), (out), sizeof(*(out)))
#define region_item(region, index, out) region_get((region), (u64)(index) * sizeof(*(out)), (out))

/* "" outside the region. An unended string stops at the zeroes that follow every mapped file. */
static inline const char *region_string(struct region region, u64 offset)
{
	return offset < region.size ? (const char *)region.bytes + offset : "";
}
