#include "binary/source_lines.h"

#include <dwarf.h>

#include "binary/dwarf_index.h"
#include "binary/go_layout.h"

/* Moves `scope` in to the block or inlined call that holds the address. */
static bool enter_scope(Dwarf_Die *scope, u64 address)
{
	dwarf_each_child(child, scope) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* Outermost first. */
static size_t find_inlined_calls(Dwarf_Die scope, u64 address, Dwarf_Die calls[MAX_INLINE_DEPTH])
{
	size_t count = 0;

	while (count < MAX_INLINE_DEPTH && enter_scope(&scope, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	}
	return count;
}

static struct source_frame position_at(Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number;

	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct source_frame){};
	return (struct source_frame){ .file = dwarf_linesrc(line, nullptr, nullptr),
				      .line = number };
}

static struct source_frame position_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, nullptr) != 0)
		return (struct source_frame){};
	return (struct source_frame){ .file = dwarf_filesrc(files, file, nullptr, nullptr),
				      .line = line };
}

static size_t dwarf_frames_at(struct dwarf_index *index, u64 address, struct source_frame *frames,
			      size_t capacity)
{
	Dwarf_Die unit, function, calls[MAX_INLINE_DEPTH];
	size_t depth = 0, count = 0;

	if (!index || !capacity || !dwarf_unit_at(index, address, &unit))
		return 0;
	if (dwarf_function_at(index, &unit, address, &function))
		depth = find_inlined_calls(function, address, calls);
	frames[0] = position_at(&unit, address);
	while (depth--) {
		const char *name = dwarf_function_name(&calls[depth]);

		if (name && count + 1 < capacity)
			frames[count++].function = name;
		frames[count] = position_of_call(&unit, &calls[depth]);
	}
	return count || frames[0].file ? count + 1 : 0;
}

size_t source_frames_at(struct binary *binary, u64 address, struct source_frame *frames,
			size_t capacity)
{
	if (binary_is_overwritten(binary))
		return 0;
	return go_frames_at(binary, address, frames, capacity)
		       ?: dwarf_frames_at(dwarf_index_of(binary), address, frames, capacity);
}
