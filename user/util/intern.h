/*
 * Gives each distinct byte string a number, counting from 1. The bytes are compared in full, so
 * two strings never share one. Copies are aligned, end in an extra NUL, and never move.
 * All zeroes is an empty interner.
 */
#pragma once

#include "util/vec.h"

struct interner {
	VEC(const u64 *) copies; /* Each is its size, then its bytes. */
	VEC(void *) blocks;
	u8 *spare;
	size_t spare_size;
	VEC(u32) free_ids;
	struct intern_slot *slots;
	size_t capacity;
};

u32 intern(struct interner *interner, const void *bytes, size_t size);
/* 0 if the bytes were never interned. */
u32 intern_find(const struct interner *interner, const void *bytes, size_t size);
/* Frees the strings that `keep` refuses, for later ones to take their numbers. The rest move. */
void interner_retain(struct interner *interner, bool (*keep)(void *context, u32 id), void *context);
void interner_free(struct interner *interner);

static inline const void *intern_bytes(const struct interner *interner, u32 id)
{
	return interner->copies.items[id - 1] + 1;
}

static inline bool intern_has(const struct interner *interner, u32 id)
{
	return id && interner->copies.items[id - 1];
}

static inline size_t intern_size(const struct interner *interner, u32 id)
{
	return *interner->copies.items[id - 1];
}

static inline u32 intern_count(const struct interner *interner)
{
	return interner->copies.count;
}
