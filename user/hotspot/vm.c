#include "hotspot/vm.h"

constexpr int MAX_FLAGS = 8192;
constexpr int MAX_TEXTS = 65536;
constexpr int LAST_OLD_STYLE_VERSION = 8;
constexpr int MAX_VERSION = 1000;

static bool read_version(struct vm *vm)
{
	u64 release = vm_static_word(vm, "Abstract_VM_Version", "_s_vm_release");

	if (!image_text(&vm->image, release, vm->release, sizeof(vm->release)))
		return false;
	/* Until 9, HotSpot had numbers of its own: JDK 8 is "25.472-b08". */
	if (!vmstructs_static(vm->structs, "Abstract_VM_Version", "_vm_security_version"))
		vm->version = LAST_OLD_STYLE_VERSION;
	else
		vm->version = MIN(strtoul(vm->release, nullptr, 10), MAX_VERSION);
	return vm->version >= LAST_OLD_STYLE_VERSION;
}

struct vm *vm_open(struct image image)
{
	struct vm *vm = xcalloc(1, sizeof(*vm));

	vm->image = image;
	vm->text_ids = TABLE(u64, u32);
	vm->structs = vmstructs_read(&image);
	if (vm->structs && read_version(vm))
		return vm;
	vm_close(vm);
	return nullptr;
}

void vm_close(struct vm *vm)
{
	if (!vm)
		return;
	vmstructs_free(vm->structs);
	interner_free(&vm->flag_names);
	vec_free(&vm->flag_addresses);
	interner_free(&vm->texts);
	table_free(&vm->text_ids);
	free(vm);
}

static void read_flag_table(struct vm *vm)
{
	const struct image *image = &vm->image;
	const char *type = vmstructs_size(vm->structs, "JVMFlag") > 0 ? "JVMFlag" : "Flag";
	s32 size = vmstructs_size(vm->structs, type);
	s32 name_at = vm_offset(vm, type, "_name"), address_at = vm_offset(vm, type, "_addr");
	u64 flag = vm_static_word(vm, type, "flags");
	u64 count = MIN(vm_static_word(vm, type, "numFlags"), MAX_FLAGS);

	if (size <= 0 || name_at < 0 || address_at < 0)
		return;
	for (; count; count--, flag += size) {
		char name[VM_MAX_TEXT];

		if (image_text(image, image_word(image, flag + name_at), name, sizeof(name)))
			*vec_at(&vm->flag_addresses, intern(&vm->flag_names, name, strlen(name))) =
				image_word(image, flag + address_at);
	}
}

u64 vm_flag(struct vm *vm, const char *name, size_t size)
{
	if (!vm->flag_addresses.count)
		read_flag_table(vm);

	u32 id = intern_find(&vm->flag_names, name, strlen(name));

	return id ? image_number(&vm->image, vm->flag_addresses.items[id], size) : 0;
}

const char *vm_text(struct vm *vm, u64 address)
{
	u32 *id = table_find(&vm->text_ids, &address);
	char text[VM_MAX_TEXT];

	if (!id) {
		if (vm->text_ids.count >= MAX_TEXTS ||
		    !image_text(&vm->image, address, text, sizeof(text)))
			return nullptr;
		id = table_put(&vm->text_ids, &address);
		*id = intern(&vm->texts, text, strlen(text));
	}
	return intern_bytes(&vm->texts, *id);
}

size_t vm_table_length(const struct vm *vm, const char *symbol)
{
	u64 length = image_symbol_size(&vm->image, symbol) / sizeof(u64);

	return length <= VM_MAX_TABLE ? length : 0;
}

const char *vm_table_text(struct vm *vm, const char *symbol, size_t index)
{
	u64 table = image_symbol(&vm->image, symbol);

	return vm_text(vm, image_word(&vm->image, table + index * sizeof(u64)));
}
