/* Linear probing. A slot is the key's hash (0 when free), the key and the value. */
#include "util/table.h"

#include "util/hash.h"

static size_t value_offset(const struct table *table)
{
	return sizeof(u64) + roundup(table->key_size, sizeof(u64));
}

static size_t slot_size(const struct table *table)
{
	return value_offset(table) + roundup(table->value_size, sizeof(u64));
}

static u64 *slot_at(const struct table *table, size_t index)
{
	return (u64 *)(table->slots + (index & (table->capacity - 1)) * slot_size(table));
}

static u64 key_hash(const struct table *table, const void *key)
{
	return hash_bytes(key, table->key_size) | 1ULL << 63;
}

/* The index of the key's slot, or of the free slot where it would go. */
static size_t probe(const struct table *table, const void *key, u64 hash)
{
	for (size_t index = hash;; index++) {
		const u64 *slot = slot_at(table, index);

		if (!*slot || (*slot == hash && !memcmp(slot + 1, key, table->key_size)))
			return index;
	}
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = MAX(old.capacity * 2, 8);
	table->slots = xcalloc(table->capacity, slot_size(table));
	for (size_t i = 0; i < old.capacity; i++) {
		const u64 *slot = slot_at(&old, i);

		if (*slot)
			memcpy(slot_at(table, probe(table, slot + 1, *slot)), slot,
			       slot_size(table));
	}
	free(old.slots);
}

void *table_find(const struct table *table, const void *key)
{
	if (!table->count)
		return nullptr;

	u64 *slot = slot_at(table, probe(table, key, key_hash(table, key)));

	return *slot ? (u8 *)slot + value_offset(table) : nullptr;
}

void *table_put(struct table *table, const void *key)
{
	/* Only adding a key may move the values. */
	if (table->count * 3 >= table->capacity * 2 && !table_find(table, key))
		grow(table);

	u64 hash = key_hash(table, key);
	u64 *slot = slot_at(table, probe(table, key, hash));

	if (!*slot) {
		*slot = hash;
		memcpy(slot + 1, key, table->key_size);
		table->count++;
	}
	return (u8 *)slot + value_offset(table);
}

void table_prefetch(const struct table *table, const void *key)
{
	if (!table->count)
		return;

	const u8 *slot = (const u8 *)slot_at(table, key_hash(table, key));

	__builtin_prefetch(slot);
	__builtin_prefetch(slot + slot_size(table));
}

void table_remove(struct table *table, const void *key)
{
	if (!table->count)
		return;

	size_t mask = table->capacity - 1;
	size_t hole = probe(table, key, key_hash(table, key));

	if (!*slot_at(table, hole))
		return;
	/* Pull back each later slot that could no longer be reached across the hole. */
	for (size_t next = hole + 1; *slot_at(table, next); next++) {
		if (((next - *slot_at(table, next)) & mask) >= next - hole) {
			memcpy(slot_at(table, hole), slot_at(table, next), slot_size(table));
			hole = next;
		}
	}
	memset(slot_at(table, hole), 0, slot_size(table));
	table->count--;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){ .key_size = table->key_size, .value_size = table->value_size };
}

const void *table_key(const struct table *table, const void *value)
{
	return (const u8 *)value - value_offset(table) + sizeof(u64);
}

void *table_next(const struct table *table, const void *value)
{
	size_t size = slot_size(table);
	size_t at = value ? (const u8 *)value - table->slots - value_offset(table) + size : 0;

	for (; at < table->capacity * size; at += size)
		if (*(u64 *)(table->slots + at))
			return table->slots + at + value_offset(table);
	return nullptr;
}
