#include "hotspot/image.h"

/* An object points past the first two words of its class's "_ZTV<length><name>". */
#define VTABLE_PREFIX "_ZTV"
#define VTABLE_HEADER_BYTES 16

bool image_read(const struct image *image, u64 address, void *buffer, size_t size)
{
	if (address && image->read(image->context, address, buffer, size) == size)
		return true;
	memset(buffer, 0, size);
	return false;
}

u64 image_number(const struct image *image, u64 address, size_t size)
{
	u64 number = 0;

	image_read(image, address, &number, MIN(size, sizeof(number)));
	return number;
}

bool image_text(const struct image *image, u64 address, char *text, size_t capacity)
{
	size_t size = address ? image->read(image->context, address, text, capacity) : 0;

	if (memchr(text, 0, size))
		return true;
	text[0] = 0;
	return false;
}

const char *image_class(const struct image *image, u64 vtable)
{
	const char *name = image->symbol_at(image->context, vtable - VTABLE_HEADER_BYTES);

	if (!name || !text_starts(name, VTABLE_PREFIX))
		return NULL;
	name += strlen(VTABLE_PREFIX);
	return name + strspn(name, "0123456789");
}
