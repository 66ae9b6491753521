#include "hotspot/target.h"

/* An object points past the first two words of its class's "_ZTV<length><name>". */
#define VTABLE_PREFIX "_ZTV"
#define VTABLE_HEADER_BYTES 16

bool target_read(const struct target *target, u64 address, void *buffer, size_t size)
{
	if (address && target->read(target->context, address, buffer, size) == size)
		return true;
	memset(buffer, 0, size);
	return false;
}

u64 target_number(const struct target *target, u64 address, size_t size)
{
	u64 number = 0;

	target_read(target, address, &number, MIN(size, sizeof(number)));
	return number;
}

bool target_text(const struct target *target, u64 address, char *text, size_t capacity)
{
	size_t size = address ? target->read(target->context, address, text, capacity) : 0;

	if (memchr(text, 0, size))
		return true;
	text[0] = 0;
	return false;
}

const char *target_class(const struct target *target, u64 vtable)
{
	const char *name = target->symbol_at(target->context, vtable - VTABLE_HEADER_BYTES);

	if (!name || !text_starts(name, VTABLE_PREFIX))
		return NULL;
	name += strlen(VTABLE_PREFIX);
	return name + strspn(name, "0123456789");
}
