/* Source lines and inlined calls of Go code, which stripping leaves in place. */
#include "binary/go_layout.h"
#include "binary/internal.h"
#include "binary/source_lines.h"

constexpr int PC_TABLE_INLINE_INDEX = 2;
constexpr int DATA_INLINE_TREE = 3;
constexpr u32 NO_OFFSET = UINT32_MAX;

/* Words of runtime.moduledata. */
enum {
	MODULE_TABLE = 0,
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_TYPES_1_18 = 35,
	/* Go 1.20 put the bounds of its coverage counters before it. */
	MODULE_TYPES_1_20 = 37,
	/* Counted from the types: their end, "rodata", and "gofunc". */
	TYPES_TO_FUNCTION_DATA = 3,
};

/* The two layouts of runtime.inlinedCall. */
struct inlined_call_1_16 {
	s16 parent;
	u8 id, padding;
	s32 file, line, name, parent_pc;
};

struct inlined_call {
	u8 id, padding[3];
	s32 name, parent_pc, start_line;
};

static u64 module_word(struct binary *binary, u64 module, u32 index)
{
	return module ? binary_pointer_at(binary, module + index * sizeof(u64)) : 0;
}

/* It has no symbol in a stripped file, but begins with pointers to the table and its names. */
static u64 find_module(struct binary *binary, const struct go_table *table)
{
	static const char *const sections[] = { ".go.module", ".noptrdata" };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct region data = binary_section(binary, sections[i]);

		for (u64 at = 0; at < data.size; at += sizeof(u64)) {
			u64 module = data.address + at;

			if (module_word(binary, module, MODULE_TABLE) == table->address &&
			    module_word(binary, module, MODULE_NAMES) == table->names.address)
				return module;
		}
	}
	return 0;
}

u64 go_module_text(struct binary *binary, const struct go_table *table)
{
	return module_word(binary, find_module(binary, table), MODULE_TEXT);
}

static u64 find_function_data(struct binary *binary, const struct go_table *table)
{
	u32 types = table->version >= GO_1_20 ? MODULE_TYPES_1_20 : MODULE_TYPES_1_18;

	return module_word(binary, find_module(binary, table), types + TYPES_TO_FUNCTION_DATA);
}

static u64 inline_tree_address(struct binary *binary, struct go_table *table,
			       const struct go_entry *entry)
{
	u64 data = entry->tables.address + entry->record.pc_table_count * sizeof(u32);
	u32 offset;

	if (entry->data_count <= DATA_INLINE_TREE)
		return 0;
	if (table->version == GO_1_16)
		return binary_pointer_at(binary, roundup(data, sizeof(u64)) +
							 DATA_INLINE_TREE * sizeof(u64));
	if (first_use(&table->function_data_sought))
		table->function_data = find_function_data(binary, table);
	if (!region_item(entry->tables, (u64)entry->record.pc_table_count + DATA_INLINE_TREE,
			 &offset) ||
	    offset == NO_OFFSET || !table->function_data)
		return 0;
	return table->function_data + offset;
}

static bool read_inlined_call(const struct go_table *table, struct region tree, u32 index,
			      struct inlined_call *call)
{
	struct inlined_call_1_16 older;

	if (table->version >= GO_1_20)
		return region_item(tree, index, call);
	if (!region_item(tree, index, &older))
		return false;
	*call = (struct inlined_call){ .name = older.name, .parent_pc = older.parent_pc };
	return true;
}

/* Guards against a release that moves the tree: what is read then names no function. */
static bool is_plausible(const struct go_table *table, const struct go_entry *entry,
			 const struct inlined_call *call)
{
	return call->name > 0 && (u32)call->parent_pc < entry->function.size &&
	       !region_string(table->names, call->name - 1)[0] &&
	       region_string(table->names, call->name)[0];
}

static struct source_frame position_at(const struct go_table *table, const struct go_entry *entry,
				       u64 address)
{
	s32 file = go_pc_value(table, entry, entry->record.files, address);
	s32 line = go_pc_value(table, entry, entry->record.lines, address);
	u32 offset;

	if (file < 0 || line < 0 ||
	    !region_item(table->unit_files, (u64)entry->record.unit + file, &offset) ||
	    offset == NO_OFFSET)
		return (struct source_frame){};
	return (struct source_frame){ .file = region_string(table->files, offset), .line = line };
}

size_t go_frames_at(struct binary *binary, u64 address, struct source_frame *frames,
		    size_t capacity)
{
	struct go_table *table = go_table_of(binary);
	struct go_entry entry;
	struct inlined_call call;
	u32 inline_indexes = 0;

	if (!table || !capacity || !go_entry_at(table, address, &entry))
		return 0;
	if (entry.record.pc_table_count > PC_TABLE_INLINE_INDEX)
		region_item(entry.tables, PC_TABLE_INLINE_INDEX, &inline_indexes);

	u64 tree_address = inline_indexes ? inline_tree_address(binary, table, &entry) : 0;
	struct region tree = binary_read(binary, tree_address, tree_address ? UINT64_MAX : 0);
	size_t count = 0;

	for (int depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
		s32 index = go_pc_value(table, &entry, inline_indexes, address);

		if (index < 0 || !read_inlined_call(table, tree, index, &call) ||
		    !is_plausible(table, &entry, &call))
			break;
		if (count + 1 < capacity) {
			frames[count] = position_at(table, &entry, address);
			frames[count++].function = region_string(table->names, call.name);
		}
		address = entry.function.address + call.parent_pc;
	}
	frames[count] = position_at(table, &entry, address);
	return count + 1;
}
