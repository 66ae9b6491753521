#include "hotspot/image.h"

/* An object points past the first two words of its class's vtable. */
constexpr int VTABLE_HEADER_BYTES = 16;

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

u64 image_vtable(const struct image *image, const char *class)
{
	scoped_free char *name = xasprintf("_ZTV%d%s", (int)strlen(class), class);
	u64 address = image_symbol(image, name);

	return address ? address + VTABLE_HEADER_BYTES : 0;
}
