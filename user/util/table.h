/*
 * A hash table with keys and values of fixed size. Keys are compared as bytes, so they must
 * have no padding. Adding or removing moves the values: store pointers to keep addresses.
 */
#pragma once

#include "util/base.h"

struct table {
	size_t key_size;
	size_t value_size;
	size_t count;
	size_t capacity;
	u8 *slots;
};

#define TABLE(key_type, value_type) \
	((struct table){ .key_size = sizeof(key_type), .value_size = sizeof(value_type) })

/* The value, or nullptr. */
void *table_find(const struct table *table, const void *key);
/* The value, added as zeroes if the key is new. */
void *table_put(struct table *table, const void *key);
/* Starts to load the key's slot, for a lookup that is to come. */
void table_prefetch(const struct table *table, const void *key);
void table_remove(struct table *table, const void *key);
/* Leaves an empty table that can be used again. */
void table_free(struct table *table);

const void *table_key(const struct table *table, const void *value);
/* The value after `value` in no particular order, the first for nullptr, and nullptr at the end. */
void *table_next(const struct table *table, const void *value);

/* The table must not change meanwhile. */
#define table_each(type, value, table) \
	for (type *value = table_next((table), nullptr); value; value = table_next((table), value))
