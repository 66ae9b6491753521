/* Checked reads of a JVM's memory. Any address may be wrong, and any value a lie. */
#pragma once

#include "util/base.h"

/* The memory and symbols of a live process, or of a made-up one in a test. */
struct image {
	/* Returns how many bytes it could read. */
	size_t (*read)(const void *context, u64 address, void *buffer, size_t size);
	/* Where a symbol of libjvm is in the process, or 0. It sets the size too. */
	u64 (*symbol)(const void *context, const char *name, u64 *size);
	const void *context;
};

/* Reads all of it, or zeroes the buffer and fails. */
bool image_read(const struct image *image, u64 address, void *buffer, size_t size);

/* An unsigned integer of up to 8 bytes, or 0 if it is unreadable. */
u64 image_number(const struct image *image, u64 address, size_t size);

static inline u64 image_word(const struct image *image, u64 address)
{
	return image_number(image, address, sizeof(u64));
}

/* Fails unless the string and its NUL fit. */
bool image_text(const struct image *image, u64 address, char *text, size_t capacity);

static inline u64 image_symbol(const struct image *image, const char *name)
{
	u64 size;

	return image->symbol(image->context, name, &size);
}

/* 0 if there is no such symbol. */
static inline u64 image_symbol_size(const struct image *image, const char *name)
{
	u64 size;

	return image->symbol(image->context, name, &size) ? size : 0;
}

/* The first word of every object of a C++ class, or 0 if it has no symbol. */
u64 image_vtable(const struct image *image, const char *class);
