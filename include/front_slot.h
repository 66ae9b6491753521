/*
 * A look-up in a hash map is the dearest single step of a probe's program. So a hot map has an
 * array in front of it, in which each key has one possible slot. The first key to want a slot
 * keeps it until user space frees it, and the others go to the hash map.
 */
#pragma once

constexpr int FRONT_SLOT_BITS = 11;
constexpr int FRONT_SLOTS = 1 << FRONT_SLOT_BITS;

/* What the first word of a key never is. */
constexpr int FRONT_FREE = 0;
constexpr __u64 FRONT_BEING_TAKEN = ~0ULL;

/* A slot is its key, and then the value. A free one is all zeroes. */
struct front_key {
	__u64 words[3];
};
