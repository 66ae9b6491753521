/* What the files that implement binary.h share. Nothing else includes this. */
#pragma once

#include "binary/binary.h"
#include "binary/elf_image.h"
#include "util/intern.h"
#include "util/table.h"

/* In a symbol's version: it is kept for old programs, and new ones get another. */
constexpr int VERSION_HIDDEN = 0x8000;

struct fde;

/* What the dynamic segment points to. Parts that are missing are empty. */
struct dynamic_tables {
	struct region entries;
	struct region symbols;
	struct region strings;
	struct region symbol_versions;
	struct region version_definitions;
	struct region relocations;
	struct region plt_relocations;
};

/* A word of the GOT, which is bound to a name or else to what an IFUNC's resolver returns. */
struct slot {
	u64 address;
	const char *name;
	u64 own_function;
	u64 resolver;
};

struct relocated_pointer {
	u64 address;
	u64 value;
};

struct binary {
	struct elf_image image;
	char *path;
	char *root;
	char *build_id;
	/* The build id or else the file header as mapped, and a hash of what it was at first. */
	struct region fingerprint;
	u64 fingerprint_hash;
	bool is_go;
	struct dynamic_tables dynamic;
	struct interner made_names; /* Those that do not stand in a file as we give them. */

	/* The rest is filled in on first use. */
	VEC(struct symbol) symbols;
	u64 name_bytes;
	struct table by_name_hash;
	u64 name_look_ups;
	VEC(struct slot) slots;
	VEC(struct relocated_pointer) pointers;
	VEC(struct direct_call) calls;
	u8 *references; /* A bit for each byte of code. */
	struct eh_frame *frames;
	struct elf_image debug_file;
	struct elf_image mini_debug_info;
	struct go_table *go_table;
	struct dwarf_index *dwarf;
	struct {
		bool symbols, slots, pointers, calls, references, debug_file, go_table, dwarf;
	} loaded;
};

/* True the first time that it is asked about a flag of `loaded`. */
static inline bool first_use(bool *loaded)
{
	bool first = !*loaded;

	*loaded = true;
	return first;
}

/* What we have read of a file that was since overwritten in place would give wrong names. */
bool binary_is_overwritten(const struct binary *binary);

void dynamic_tables_find(struct binary *binary);
/* All zeroes if there is none. */
struct slot dynamic_slot_at(struct binary *binary, u64 slot_address);

/* Fills in `symbols`, once. */
void symbols_load(struct binary *binary);
bool binary_find_frame(struct binary *binary, u64 address, struct fde *fde);

/* Opened on first use. */
const struct eh_frame *binary_frames(struct binary *binary);
