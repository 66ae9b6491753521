/*
 * An ELF file that a target maps: its code, symbols and debug information. Each part is read on
 * first use. The file is untrusted, and may be damaged or change under us.
 *
 * An "address" is the file's own link-time address. Pointers last until binary_close().
 */
#pragma once

#include "binary/region.h"
#include "util/error.h"

struct binary;

/*
 * Maps the file, and keeps no descriptor. `path` is the name that the target knows, and `root`
 * (such as
 * "/proc/812/root", or nullptr) is where the target's own debug files are looked for before ours.
 * Returns nullptr for anything but a regular x86-64 ELF file.
 */
struct binary *binary_open(int fd, const char *path, const char *root, struct error *err);
void binary_close(struct binary *binary); /* Accepts nullptr. */

const char *binary_path(const struct binary *binary);
const char *binary_soname(struct binary *binary); /* Or nullptr. */
u64 binary_entry(const struct binary *binary);
bool binary_has_interpreter(const struct binary *binary);
bool binary_is_program(const struct binary *binary); /* Rather than a library. */
bool binary_is_go(struct binary *binary);

bool binary_holds_code(const struct binary *binary, u64 address);
bool binary_address_of_offset(const struct binary *binary, u64 offset, u64 *address);
bool binary_offset_of_address(const struct binary *binary, u64 address, u64 *offset);

/* Up to `size` loaded bytes from `address`: fewer at the end of a segment, none outside. */
struct region binary_read(struct binary *binary, u64 address, u64 size);
/* Empty if there is no such section. */
struct region binary_section(struct binary *binary, const char *name);
/* The segment of a type such as PT_GNU_EH_FRAME, or the index-th executable one; else empty. */
struct region binary_segment(struct binary *binary, u32 type);
struct region binary_code(struct binary *binary, size_t index);

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC, /* The address is its resolver's. */
	SYMBOL_STUB,  /* A PLT entry, named like "malloc@plt". */
	SYMBOL_DATA,
};

struct symbol {
	u64 address;
	u64 size;
	const char *name; /* Mangled, with no @version. */
	enum symbol_kind kind;
	bool exported;
	u16 version; /* For binary_symbol_version(). */
};

/*
 * Defined symbols by address, from .symtab, .dynsym, a debug file, MiniDebugInfo and .gopclntab.
 * Among aliases, the name that users know best comes first.
 */
const struct symbol *binary_symbols(struct binary *binary, size_t *count);
/* The function that contains the address, or nullptr: never a neighbour. */
const struct symbol *binary_function_at(struct binary *binary, u64 address);
const struct symbol *binary_symbol_named(struct binary *binary, const char *name);
/* The symbols that begin at exactly this address. */
const struct symbol *binary_aliases(struct binary *binary, u64 address, size_t *count);
/* Such as "GLIBC_2.14", or nullptr. */
const char *binary_symbol_version(struct binary *binary, const struct symbol *symbol);
/* The extent of the function or part around an address, from its FDE or else its symbol. */
bool binary_function_range(struct binary *binary, u64 address, u64 *start, u64 *end);

struct direct_call {
	u64 target;
	u64 address;
};

/* The bytes that read as direct calls of `target`. Only decoding tells which are instructions. */
const struct direct_call *binary_calls_of(struct binary *binary, u64 target, size_t *count);
/* Whether a pointer, a dynamic symbol or a long jump may lead to this address of its code. */
bool binary_may_refer_to(struct binary *binary, u64 address);
bool binary_function_begins_at(struct binary *binary, u64 address);

/* Whether it has an undefined dynamic symbol of this name. */
bool binary_imports(struct binary *binary, const char *name);
/* The symbol that the loader binds a GOT slot to, or nullptr. */
const char *binary_slot_symbol(struct binary *binary, u64 slot_address);
/* The file's own function of that name, unless it is weak and so likely replaced; else 0. */
u64 binary_slot_own_function(struct binary *binary, u64 slot_address);
/* The address that a word of data holds once the loader has relocated it, or 0. */
u64 binary_pointer_at(struct binary *binary, u64 address);
/* The index-th library that it needs, or nullptr. */
const char *binary_needed(struct binary *binary, size_t index);

static inline bool symbol_is_mangled(const char *name)
{
	return text_starts(name, "_Z") || text_starts(name, "_R");
}

/* C++ or Rust, without parameters unless asked; other names are copied. The caller frees it. */
char *symbol_demangle(const char *name, bool with_parameters);
