#include "binary/inlined_copies.h"

#include <dwarf.h>

#include "binary/dwarf_index.h"

constexpr u64 MIB = 1ULL << 20;

/* How many bytes of entries are searched in full, and how many may be unpacked. */
static const struct dwarf_size budgets[] = {
	[SEARCH_QUICKLY] = { .entries = 2 * MIB, .packed = 4 * MIB },
	[SEARCH_THOROUGHLY] = { .entries = 32 * MIB, .packed = 64 * MIB },
};
/* Indexing the units of more would take too long, even to search only one. */
constexpr u64 MAX_INDEXED_BYTES = 256 * MIB;

struct copy {
	const char *function;
	const char *caller;
};

static void collect(struct dwarf_index *index, Dwarf_Die *parent, Dwarf_Die *caller, int depth)
{
	dwarf_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && caller) {
			struct copy copy = { dwarf_function_name(&child),
					     dwarf_function_name(caller) };

			if (copy.function && copy.caller)
				intern(&index->inlined_copies, &copy, sizeof(copy));
		}
		if (depth < MAX_DIE_DEPTH)
			collect(index, &child, tag == DW_TAG_subprogram ? &child : caller,
				depth + 1);
	}
}

static void search_unit(struct dwarf_index *index, u64 address)
{
	Dwarf_Die unit;

	if (!dwarf_unit_at(index, address, &unit))
		return;

	Dwarf_Off offset = dwarf_dieoffset(&unit);

	if (first_use(table_put(&index->searched_units, &offset)))
		collect(index, &unit, nullptr, 0);
}

void inlined_copies_visit(struct binary *binary, enum search_effort effort, u64 address,
			  void (*visit)(void *context, const char *function, const char *caller),
			  void *context)
{
	struct dwarf_size size = dwarf_size_of(binary);

	if (size.packed > budgets[effort].packed || size.entries > MAX_INDEXED_BYTES)
		return;

	struct dwarf_index *index = dwarf_index_of(binary);

	if (!index)
		return;
	search_unit(index, address);
	if (size.entries <= budgets[effort].entries) {
		vec_each(range, &index->units)
			search_unit(index, range->start);
	}
	for (u32 id = 1; id <= intern_count(&index->inlined_copies); id++) {
		const struct copy *copy = intern_bytes(&index->inlined_copies, id);

		visit(context, copy->function, copy->caller);
	}
}
