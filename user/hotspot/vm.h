/* One HotSpot JVM: its version, its flags, and its description of itself. */
#pragma once

#include "hotspot/vmstructs.h"
#include "util/intern.h"
#include "util/table.h"

constexpr int VM_MAX_TEXT = 256;

struct vm {
	struct image image;
	struct vmstructs *structs;
	u32 version; /* 8, 11, 17, ... */
	char release[VM_MAX_TEXT];

	struct interner flag_names;
	VEC(u64) flag_addresses; /* By the id of the name. */
	struct interner texts;
	struct table text_ids; /* By address. */
};

/* nullptr until libjvm's constructors have run. Nothing else needs to be initialised. */
struct vm *vm_open(struct image image);
void vm_close(struct vm *vm); /* Accepts nullptr. */

static inline s32 vm_offset(const struct vm *vm, const char *type, const char *field)
{
	return vmstructs_offset(vm->structs, type, field);
}

/* The present value of a static pointer, or 0. */
static inline u64 vm_static_word(const struct vm *vm, const char *type, const char *field)
{
	return image_word(&vm->image, vmstructs_static(vm->structs, type, field));
}

/* The present value of an -XX flag of `size` bytes, or 0 if there is no such flag. */
u64 vm_flag(struct vm *vm, const char *name, size_t size);

static inline bool vm_flag_on(struct vm *vm, const char *name)
{
	return vm_flag(vm, name, sizeof(bool));
}

/* A string that never changes, read once. It lasts as long as `vm`. nullptr if it is unreadable. */
const char *vm_text(struct vm *vm, u64 address);

/* For a static array of strings, by its symbol. The length is 0 if there is none. */
constexpr int VM_MAX_TABLE = 900;
size_t vm_table_length(const struct vm *vm, const char *symbol);
const char *vm_table_text(struct vm *vm, const char *symbol, size_t index);
