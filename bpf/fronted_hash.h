/* A hash map with an array in front of it. One key is added by one thread at a time. */
#pragma once

#include "common.h"
#include "front_slot.h"

#define DEFINE_FRONTED_HASH(name, key_type, value_type)                          \
	struct name##_slot {                                                     \
		struct front_key key;                                            \
		value_type value;                                                \
	};                                                                       \
	static_assert(sizeof(key_type) == sizeof(struct front_key), "key size"); \
	DEFINE_ARRAY(name##_front, struct name##_slot, 1);                       \
	DEFINE_HASH(name, key_type, value_type, 1)

static __always_inline struct front_key front_key_of(const void *key)
{
	struct front_key copy;

	__builtin_memcpy(&copy, __builtin_assume_aligned(key, sizeof(__u64)), sizeof(copy));
	return copy;
}

static __always_inline struct front_key *front_slot(void *front, const struct front_key *key)
{
	const __u64 golden_ratio = 0x9e3779b97f4a7c15ULL;
	__u64 mixed = (key->words[0] * golden_ratio + key->words[1] + key->words[2]) * golden_ratio;

	return array_at(front, mixed >> (64 - FRONT_SLOT_BITS));
}

static __always_inline bool front_holds(const struct front_key *slot, const struct front_key *key)
{
	return slot && !((slot->words[0] ^ key->words[0]) | (slot->words[1] ^ key->words[1]) |
			 (slot->words[2] ^ key->words[2]));
}

static __always_inline bool front_take(struct front_key *slot, const struct front_key *key)
{
	if (!slot || slot->words[0] != FRONT_FREE ||
	    __sync_val_compare_and_swap(slot->words, FRONT_FREE, FRONT_BEING_TAKEN) != FRONT_FREE)
		return false;
	slot->words[1] = key->words[1];
	slot->words[2] = key->words[2];
	barrier();
	slot->words[0] = key->words[0];
	return true;
}

static __always_inline void *fronted_find(void *front, void *hash, const void *key)
{
	struct front_key wanted = front_key_of(key), *slot = front_slot(front, &wanted);

	return front_holds(slot, &wanted) ? slot + 1 : bpf_map_lookup_elem(hash, copy_of(wanted));
}

/* As hash_find_or_add(). Deleting the key from the hash map leaves a value that is in front. */
static __always_inline void *fronted_find_or_add(void *front, void *hash, const void *key)
{
	struct front_key wanted = front_key_of(key), *slot = front_slot(front, &wanted);

	if (front_holds(slot, &wanted))
		return slot + 1;

	void *value = bpf_map_lookup_elem(hash, copy_of(wanted));

	if (value)
		return value;
	return front_take(slot, &wanted) ? slot + 1 : hash_find_or_add(hash, copy_of(wanted));
}
