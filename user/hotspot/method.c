#include "hotspot/method.h"

static u64 method_read(const void *image, u64 address, size_t size)
{
	return image_number(image, address, size);
}

#include "hotspot_method.h"

constexpr int SURROGATE_PAIR_BYTES = 6;

bool method_layout_read(const struct vm *vm, struct method_layout *layout)
{
	*layout = (struct method_layout){
		.const_method = vm_offset(vm, "Method", "_constMethod"),
		.constants = vm_offset(vm, "ConstMethod", "_constants"),
		.name_index = vm_offset(vm, "ConstMethod", "_name_index"),
		.signature_index = vm_offset(vm, "ConstMethod", "_signature_index"),
		.pool_holder = vm_offset(vm, "ConstantPool", "_pool_holder"),
		.pool_entries = vmstructs_size(vm->structs, "ConstantPool"),
		.class_name = vm_offset(vm, "Klass", "_name"),
		.symbol_length = vm_offset(vm, "Symbol", "_length"),
		.symbol_body = vm_offset(vm, "Symbol", "_body"),
	};
	return (layout->const_method | layout->constants | layout->name_index |
		layout->signature_index | layout->pool_holder | layout->pool_entries |
		layout->class_name | layout->symbol_length | layout->symbol_body) >= 0;
}

/* The character that two encoded surrogates stand for, or 0. */
static u32 surrogate_pair(const u8 *at)
{
	if (at[0] != 0xed || (at[1] & 0xf0) != 0xa0 || (at[2] & 0xc0) != 0x80 || at[3] != 0xed ||
	    (at[4] & 0xf0) != 0xb0 || (at[5] & 0xc0) != 0x80)
		return 0;
	return 0x10000 +
	       ((at[1] & 0x0f) << 16 | (at[2] & 0x3f) << 10 | (at[4] & 0x0f) << 6 | (at[5] & 0x3f));
}

void method_text_to_utf8(char *text)
{
	const u8 *from = (u8 *)text;
	u8 *to = (u8 *)text;

	while (*from) {
		u32 character = surrogate_pair(from);

		if (!character) {
			*to++ = *from++;
			continue;
		}
		from += SURROGATE_PAIR_BYTES;
		*to++ = 0xf0 | character >> 18;
		for (int shift = 12; shift >= 0; shift -= 6)
			*to++ = 0x80 | (character >> shift & 0x3f);
	}
	*to = 0;
}

char *method_symbol_text(const struct vm *vm, const struct method_layout *layout, u64 symbol)
{
	size_t length = image_number(&vm->image, symbol + layout->symbol_length, sizeof(u16));
	scoped_free char *text = xcalloc(1, length + 1);

	if (!length || !image_read(&vm->image, symbol + layout->symbol_body, text, length) ||
	    strlen(text) != length)
		return nullptr;
	method_text_to_utf8(text);
	return take(text);
}

bool method_name_frame(struct catalog *catalog, const char *const parts[METHOD_PARTS],
		       struct def_frame *frame)
{
	for (int part = 0; part < METHOD_PARTS; part++)
		if (!parts[part] || !parts[part][0])
			return false;
	if (parts[METHOD_DESCRIPTOR][0] != '(')
		return false;

	scoped_free char *function = concat(parts[METHOD_CLASS], ".", parts[METHOD_NAME], nullptr);

	frame->function = catalog_add_string(catalog, function);
	frame->descriptor = catalog_add_string(catalog, parts[METHOD_DESCRIPTOR]);
	return true;
}

bool method_read_frame(const struct vm *vm, const struct method_layout *layout, u64 method,
		       struct catalog *catalog, struct def_frame *frame)
{
	u64 symbols[METHOD_PARTS];
	char *parts[METHOD_PARTS];

	method_symbols(&vm->image, layout, method, symbols);
	for (int part = 0; part < METHOD_PARTS; part++)
		parts[part] = method_symbol_text(vm, layout, symbols[part]);

	bool named = method_name_frame(catalog, (const char *const *)parts, frame);

	for (int part = 0; part < METHOD_PARTS; part++)
		free(parts[part]);
	return named;
}
