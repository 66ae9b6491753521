#include "util/intern.h"

#include "util/hash.h"

constexpr int BLOCK_BYTES = 64 * 1024;

struct intern_slot {
	u32 hash;
	u32 id;
};

static void grow(struct interner *interner)
{
	size_t capacity = MAX(interner->capacity * 2, 64);
	struct intern_slot *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t i = 0; i < interner->capacity; i++) {
		size_t index = interner->slots[i].hash;

		if (!interner->slots[i].id)
			continue;
		while (slots[index & (capacity - 1)].id)
			index++;
		slots[index & (capacity - 1)] = interner->slots[i];
	}
	free(interner->slots);
	interner->slots = slots;
	interner->capacity = capacity;
}

static struct intern_slot *probe(const struct interner *interner, const void *bytes, size_t size,
				 u32 hash)
{
	for (size_t index = hash;; index++) {
		struct intern_slot *slot = &interner->slots[index & (interner->capacity - 1)];

		if (!slot->id || (slot->hash == hash && intern_size(interner, slot->id) == size &&
				  !memcmp(intern_bytes(interner, slot->id), bytes, size)))
			return slot;
	}
}

static const u64 *copy(struct interner *interner, const void *bytes, size_t size)
{
	size_t needed = sizeof(u64) + roundup(size + 1, sizeof(u64));

	if (!interner->spare || needed > interner->spare_size) {
		interner->spare_size = MAX(needed, BLOCK_BYTES);
		interner->spare = xcalloc(1, interner->spare_size);
		vec_push(&interner->blocks, interner->spare);
	}

	u64 *stored = (u64 *)interner->spare;

	*stored = size;
	memcpy(stored + 1, bytes, size);
	interner->spare += needed;
	interner->spare_size -= needed;
	return stored;
}

u32 intern(struct interner *interner, const void *bytes, size_t size)
{
	if (interner->copies.count * 3 >= interner->capacity * 2)
		grow(interner);

	u32 hash = hash_bytes(bytes, size);
	struct intern_slot *slot = probe(interner, bytes, size, hash);

	if (!slot->id) {
		u32 id = interner->free_ids.count
				 ? interner->free_ids.items[--interner->free_ids.count]
				 : interner->copies.count + 1;

		*vec_at(&interner->copies, id - 1) = copy(interner, bytes, size);
		*slot = (struct intern_slot){ hash, id };
	}
	return slot->id;
}

u32 intern_find(const struct interner *interner, const void *bytes, size_t size)
{
	return interner->capacity ? probe(interner, bytes, size, hash_bytes(bytes, size))->id : 0;
}

void interner_retain(struct interner *interner, bool (*keep)(void *context, u32 id), void *context)
{
	struct interner kept = { .capacity = interner->capacity,
				 .slots = xcalloc(interner->capacity, sizeof(*kept.slots)) };

	vec_extend(&kept.copies, intern_count(interner));
	for (u32 id = intern_count(interner); id; id--) {
		vec_push(&kept.free_ids, id);
		if (intern_has(interner, id) && keep(context, id))
			intern(&kept, intern_bytes(interner, id), intern_size(interner, id));
	}
	interner_free(interner);
	*interner = kept;
}

void interner_free(struct interner *interner)
{
	vec_each(block, &interner->blocks)
		free(*block);
	vec_free(&interner->blocks);
	vec_free(&interner->copies);
	vec_free(&interner->free_ids);
	free(interner->slots);
	*interner = (struct interner){};
}
