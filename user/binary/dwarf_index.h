/* Opens a binary's DWARF with libdw, and finds the unit and function at an address. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/internal.h"
#include "util/table.h"

/* Damaged DWARF could nest deeply enough to overflow our stack. */
constexpr int MAX_DIE_DEPTH = 256;

struct die_range {
	u64 start;
	u64 end;
	Dwarf_Off die;
};

struct die_ranges {
	struct die_range *items;
	size_t count;
	size_t capacity;
};

struct dwarf_file {
	Elf *elf;
	Dwarf *dwarf;
};

struct dwarf_index {
	struct dwarf_file own;
	struct dwarf_file shared;
	struct elf_image shared_image;
	struct die_ranges units;
	/* By a unit's offset, each filled in on first use. */
	struct table functions; /* struct die_ranges */
	struct table searched_units;
	struct interner inlined_copies; /* Pairs of pointers to names. */
};

/* Without opening it: the bytes of DWARF, and how many of them would have to be unpacked. */
struct dwarf_size {
	u64 entries;
	u64 packed;
};

struct dwarf_size dwarf_size_of(struct binary *binary);

/* nullptr where there is no DWARF. */
struct dwarf_index *dwarf_index_of(struct binary *binary);
void dwarf_index_free(struct dwarf_index *index); /* Accepts nullptr. */

bool dwarf_unit_at(struct dwarf_index *index, u64 address, Dwarf_Die *unit);
bool dwarf_function_at(struct dwarf_index *index, Dwarf_Die *unit, u64 address,
		       Dwarf_Die *function);

/* The linkage name if there is one. nullptr if it has no name. */
const char *dwarf_function_name(Dwarf_Die *function);

#define dwarf_each_child(child, parent)                                                         \
	for (Dwarf_Die child, *more_ = dwarf_child((parent), &child) ? nullptr : &child; more_; \
	     more_ = dwarf_siblingof(&child, &child) ? nullptr : &child)
