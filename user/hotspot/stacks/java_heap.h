/* Reads objects in the Java heap. A collector may be moving them meanwhile. */
#pragma once

#include "hotspot/vm.h"

#include "hotspot_walk.h"

/* Valid once the JVM has made its heap. */
struct heap_layout java_heap_layout(struct vm *vm);

/* Where HotSpot's class `owner` says that a Java field is. 0 without symbols, or too early. */
u32 java_field(const struct vm *vm, const char *owner, const char *name);

struct string_layout {
	struct heap_layout heap;
	u32 value;
	u32 coder; /* 0 where every string is UTF-16. */
	u32 array_length;
	u32 array_start;
};

/* False without symbols, or before the JVM has loaded String. */
bool string_layout_read(struct vm *vm, struct string_layout *layout);

/* The String in a field, as UTF-8, or nullptr. The caller frees it. */
char *java_string_in(const struct vm *vm, const struct string_layout *layout, u64 field);
