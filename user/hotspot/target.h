/* Checked reads of a JVM's memory. Any address may be wrong, and any value a lie. */
#pragma once

#include "util/base.h"

/* A live process, or an image of one in a test. */
struct target {
	/* Returns how many bytes it could read. */
	size_t (*read)(const void *context, u64 address, void *buffer, size_t size);
	/* Where a symbol of libjvm is in the process, or 0. It sets the size too. */
	u64 (*symbol)(const void *context, const char *name, u64 *size);
	/* The name of the symbol that begins exactly there, or NULL. */
	const char *(*symbol_at)(const void *context, u64 address);
	const void *context;
};

/* Reads all of it, or zeroes the buffer and fails. */
bool target_read(const struct target *target, u64 address, void *buffer, size_t size);

/* An unsigned integer of up to 8 bytes, or 0 if it is unreadable. */
u64 target_number(const struct target *target, u64 address, size_t size);

static inline u64 target_word(const struct target *target, u64 address)
{
	return target_number(target, address, sizeof(u64));
}

/* Fails unless the string and its NUL fit. */
bool target_text(const struct target *target, u64 address, char *text, size_t capacity);

static inline u64 target_symbol(const struct target *target, const char *name)
{
	u64 size;

	return target->symbol(target->context, name, &size);
}

/* 0 if there is no such symbol. */
static inline u64 target_symbol_size(const struct target *target, const char *name)
{
	u64 size;

	return target->symbol(target->context, name, &size) ? size : 0;
}

/* The C++ class that a vtable pointer belongs to, or NULL. */
const char *target_class(const struct target *target, u64 vtable);
