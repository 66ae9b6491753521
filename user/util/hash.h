#pragma once

#include "util/base.h"

static inline u64 hash_mix(u64 hash, u64 word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15ULL;

	return (u64)product ^ (u64)(product >> 64);
}

static inline u64 hash_bytes(const void *bytes, size_t size)
{
	const u8 *at = bytes;
	u64 hash = 0x243f6a8885a308d3ULL + size;
	u64 word = 0;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	while (size--)
		word = word << 8 | at[size];
	return hash_mix(hash, word);
}
