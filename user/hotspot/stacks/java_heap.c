#include "hotspot/stacks/java_heap.h"

#include "hotspot/method.h"

constexpr int MAX_STRING_UNITS = 1024;
constexpr int MARK_BYTES = 8;
constexpr int FIRST_WITH_COMPACT_STRINGS = 9;
constexpr int FIRST_WITH_UNALIGNED_ARRAYS = 23;
constexpr int FIRST_WITH_ONLY_GENERATIONAL_ZGC = 24;

/* It has been in three places. */
static u64 compression_setting(const struct vm *vm, const char *name, size_t size)
{
	scoped_free char *member = concat("_narrow_oop.", name, nullptr);
	u64 address = vmstructs_static(vm->structs, "CompressedOops", name) ?:
		      vmstructs_static(vm->structs, "CompressedOops", member) ?:
		      vmstructs_static(vm->structs, "Universe", member);

	return image_number(&vm->image, address, size);
}

struct heap_layout java_heap_layout(struct vm *vm)
{
	if (vm_flag_on(vm, "UseCompressedOops"))
		return (struct heap_layout){ compression_setting(vm, "_base", sizeof(u64)),
					     compression_setting(vm, "_shift", sizeof(u32)) % 64,
					     REFERENCES_COMPRESSED };
	if (vm_flag_on(vm, "UseZGC") &&
	    (vm->version >= FIRST_WITH_ONLY_GENERATIONAL_ZGC || vm_flag_on(vm, "ZGenerational")))
		return (struct heap_layout){ .format = REFERENCES_COLOURED };
	return (struct heap_layout){};
}

u32 java_field(const struct vm *vm, const char *owner, const char *name)
{
	scoped_free char *symbol =
		xasprintf("_ZN%lu%s%lu%sE", strlen(owner), owner, strlen(name), name);

	return image_number(&vm->image, image_symbol(&vm->image, symbol), sizeof(u32));
}

static u32 string_field(const struct vm *vm, const char *name)
{
	/* Older releases spell it without the underscore. */
	return java_field(vm, "java_lang_String", name)
		       ?: java_field(vm, "java_lang_String", name + 1);
}

bool string_layout_read(struct vm *vm, struct string_layout *layout)
{
	u32 class_bytes = vm_flag_on(vm, "UseCompactObjectHeaders")	 ? 0
			  : vm_flag_on(vm, "UseCompressedClassPointers") ? sizeof(u32)
									 : sizeof(u64);

	*layout = (struct string_layout){
		.heap = java_heap_layout(vm),
		.value = string_field(vm, "_value_offset"),
		.coder = string_field(vm, "_coder_offset"),
		.array_length = MARK_BYTES + class_bytes,
		.array_start = MARK_BYTES + class_bytes + sizeof(u32),
	};
	if (vm->version < FIRST_WITH_UNALIGNED_ARRAYS)
		layout->array_start = roundup(layout->array_start, sizeof(u64));
	return layout->value && (layout->coder || vm->version < FIRST_WITH_COMPACT_STRINGS);
}

/* As in modified UTF-8, each half of a surrogate pair takes three bytes. */
static char *put_unit(char *to, u16 unit)
{
	if (unit >= 0x800) {
		*to++ = 0xe0 | unit >> 12;
		*to++ = 0x80 | (unit >> 6 & 0x3f);
	} else if (unit >= 0x80) {
		*to++ = 0xc0 | unit >> 6;
	}
	*to++ = unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit;
	return to;
}

char *java_string_in(const struct vm *vm, const struct string_layout *layout, u64 field)
{
	const struct image *image = &vm->image;
	u64 string = heap_decode(&layout->heap, image_word(image, field));
	u64 array = heap_decode(&layout->heap, image_word(image, string + layout->value));
	u64 units = image_number(image, array + layout->array_length, sizeof(u32));
	u64 coder = layout->coder ? image_number(image, string + layout->coder, 1) : 1;
	u16 wide[MAX_STRING_UNITS];
	char text[3 * MAX_STRING_UNITS + 1], *end = text;

	if (layout->coder && coder)
		units /= sizeof(u16);
	units = MIN(units, MAX_STRING_UNITS);
	if (!units || coder > 1 ||
	    !image_read(image, array + layout->array_start, wide, units << coder))
		return nullptr;
	for (size_t i = 0; i < units; i++)
		end = put_unit(end, coder ? wide[i] : ((const u8 *)wide)[i]);
	*end = 0;
	/* If either has moved, what we read may have been some other object. */
	if (string != heap_decode(&layout->heap, image_word(image, field)) ||
	    array != heap_decode(&layout->heap, image_word(image, string + layout->value)))
		return nullptr;
	method_text_to_utf8(text);
	return xstrdup(text);
}
