#include "binary/eh_frame_cursor.h"
#include "binary/go_layout.h"
#include "binary/internal.h"
#include "util/sorted.h"

constexpr int FLAG_ASSEMBLY = 4;
constexpr int MAX_FALSE_HEADERS = 8;

struct go_header {
	u32 magic;
	u8 padding[2];
	u8 instruction_quantum;
	u8 pointer_size;
	u64 function_count;
	u64 file_count;
};

/* What follows the header: offsets from its start. Go 1.18 put the text's address before them. */
struct go_parts {
	u64 names, unit_files, files, pc_values, functions;
};

struct go_record_end {
	u8 id, flags, padding, data_count;
};

static bool read_version(const struct go_header *header, enum go_version *version)
{
	static const u32 magics[] = { [GO_1_16] = 0xfffffffa,
				      [GO_1_18] = 0xfffffff0,
				      [GO_1_20] = 0xfffffff1 };

	for (*version = GO_1_16; *version <= GO_1_20; ++*version) {
		if (header->magic == magics[*version])
			return !header->padding[0] && !header->padding[1] &&
			       header->instruction_quantum == 1 &&
			       header->pointer_size == sizeof(u64);
	}
	return false;
}

/* Each function has its address and then its record's offset. A last address ends the table. */
static bool read_index_word(const struct go_table *table, u64 index, u64 *word)
{
	size_t size = table->version == GO_1_16 ? sizeof(u64) : sizeof(u32);

	*word = 0;
	return region_copy(table->functions, index * size, word, size);
}

static u64 function_address(const struct go_table *table, u64 index)
{
	u64 word;

	read_index_word(table, 2 * index, &word);
	return table->text_start + word;
}

/* Then look-ups can bisect, and walking every function takes no longer than its code is long. */
static bool is_in_order(struct binary *binary, const struct go_table *table)
{
	u64 start = function_address(table, 0), end = start;

	for (u64 i = 1; i <= table->function_count; i++) {
		if (function_address(table, i) < end)
			return false;
		end = function_address(table, i);
	}
	return binary_holds_code(binary, start) && end - start <= binary->image.file.size;
}

static bool read_table(struct binary *binary, struct region bytes, struct go_table *table)
{
	struct go_header header;
	struct go_parts parts;
	u64 parts_at = sizeof(header), last;

	*table = (struct go_table){ .address = bytes.address };
	if (!region_get(bytes, 0, &header) || !read_version(&header, &table->version))
		return false;
	if (table->version >= GO_1_18) {
		table->text_start = binary_pointer_at(binary, bytes.address + parts_at);
		parts_at += sizeof(u64);
	}
	region_get(bytes, parts_at, &parts);
	table->function_count = header.function_count;
	table->names = region_from(bytes, parts.names);
	table->unit_files = region_from(bytes, parts.unit_files);
	table->files = region_from(bytes, parts.files);
	table->pc_values = region_from(bytes, parts.pc_values);
	table->functions = region_from(bytes, parts.functions);
	if (table->version >= GO_1_18 && !table->text_start)
		table->text_start = go_module_text(binary, table);
	return header.function_count && header.function_count < table->functions.size &&
	       read_index_word(table, 2 * header.function_count, &last) &&
	       is_in_order(binary, table);
}

/* An external linker merges the table of a position-independent program into .data.rel.ro. */
static bool find_table(struct binary *binary, struct go_table *table)
{
	if (read_table(binary, binary_section(binary, ".gopclntab"), table) ||
	    read_table(binary, binary_section(binary, ".data.rel.ro.gopclntab"), table))
		return true;

	struct region rest = binary_section(binary, ".data.rel.ro");

	for (int tried = 0; rest.size && tried < MAX_FALSE_HEADERS;
	     rest = region_from(rest, sizeof(u64))) {
		if (read_table(binary, rest, table))
			return true;
		tried += table->function_count != 0;
	}
	return false;
}

struct go_table *go_table_of(struct binary *binary)
{
	struct go_table table;

	if (first_use(&binary->loaded.go_table) && binary_is_go(binary) &&
	    find_table(binary, &table))
		binary->go_table = xmemdup(&table, sizeof(table), sizeof(table));
	return binary->go_table;
}

static bool read_entry(const struct go_table *table, u64 index, struct go_entry *entry)
{
	u64 address = function_address(table, index), end = function_address(table, index + 1), at;
	struct go_record_end last;

	read_index_word(table, 2 * index + 1, &at);
	at += table->version == GO_1_16 ? sizeof(u64) : sizeof(u32);
	region_get(table->functions, at, &entry->record);
	/* Go 1.20 added the line on which the function starts. */
	at += sizeof(entry->record) + (table->version >= GO_1_20 ? sizeof(s32) : 0);
	if (!region_get(table->functions, at, &last) || end < address)
		return false;
	entry->data_count = last.data_count;
	entry->tables = region_from(table->functions, at + sizeof(last));
	entry->function = (struct go_function){
		.address = address,
		.size = end - address,
		.name = region_string(table->names, entry->record.name),
		.is_assembly = last.flags & FLAG_ASSEMBLY,
	};
	return true;
}

static size_t entries_up_to(const struct go_table *table, u64 address)
{
	return count_leading(table->function_count, i, function_address(table, i) <= address);
}

u64 go_records_end(const struct go_table *table)
{
	struct go_entry last;

	return read_entry(table, table->function_count - 1, &last) ? last.tables.address
								   : table->functions.address;
}

bool go_entry_at(const struct go_table *table, u64 address, struct go_entry *entry)
{
	size_t passed = entries_up_to(table, address);

	/* The C functions of a cgo program may be listed, but have no tables. */
	return passed && read_entry(table, passed - 1, entry) && entry->record.frame_sizes &&
	       address - entry->function.address < entry->function.size;
}

/* Walks a pc table: pairs of a zigzag change of the value and the bytes that it holds for. */
struct pc_walk {
	struct eh_cursor cursor;
	u64 address;
	u64 end;
	s32 value;
};

static struct pc_walk pc_walk_begin(const struct go_table *table, const struct go_entry *entry,
				    u32 pc_table)
{
	struct region bytes =
		pc_table ? region_from(table->pc_values, pc_table) : (struct region){};

	return (struct pc_walk){ { bytes }, .end = entry->function.address, .value = -1 };
}

static bool pc_walk_next(struct pc_walk *walk, const struct go_function *function)
{
	u32 change = eh_unsigned(&walk->cursor);

	if (!change && walk->end != function->address)
		return false;
	walk->value = (u32)walk->value + (-(change & 1) ^ change >> 1);
	walk->address = walk->end;

	u64 room = function->address + function->size - walk->end;
	u64 length = eh_unsigned(&walk->cursor);

	walk->end += MIN(length, room);
	return !walk->cursor.failed && walk->end > walk->address;
}

s32 go_pc_value(const struct go_table *table, const struct go_entry *entry, u32 pc_table,
		u64 address)
{
	struct pc_walk walk = pc_walk_begin(table, entry, pc_table);

	while (pc_walk_next(&walk, &entry->function)) {
		if (address < walk.end)
			return walk.value;
	}
	return -1;
}

size_t go_function_count(struct binary *binary)
{
	const struct go_table *table = go_table_of(binary);

	return table ? table->function_count : 0;
}

/* The table counts the padding after a function, but has no frame size for it. */
static struct go_function without_padding(const struct go_table *table,
					  const struct go_entry *entry)
{
	struct pc_walk walk = pc_walk_begin(table, entry, entry->record.frame_sizes);
	struct go_function function = entry->function;

	while (pc_walk_next(&walk, &entry->function))
		function.size = walk.end - function.address;
	return function;
}

bool go_function_get(struct binary *binary, size_t index, struct go_function *function)
{
	struct go_entry entry;

	if (index >= go_function_count(binary) || !read_entry(binary->go_table, index, &entry))
		return false;
	*function = without_padding(binary->go_table, &entry);
	return true;
}

size_t go_functions_up_to(struct binary *binary, u64 address)
{
	const struct go_table *table = go_table_of(binary);

	return table ? entries_up_to(table, address) : 0;
}

bool go_function_at(struct binary *binary, u64 address, struct go_function *function)
{
	const struct go_table *table = go_table_of(binary);
	struct go_entry entry;

	if (!table || !go_entry_at(table, address, &entry))
		return false;
	*function = without_padding(table, &entry);
	return address - function->address < function->size;
}

void go_function_frame_sizes(struct binary *binary, size_t index,
			     void (*visit)(void *context, u64 address, u64 end, s32 frame_bytes),
			     void *context)
{
	struct go_entry entry;

	if (index >= go_function_count(binary) || !read_entry(binary->go_table, index, &entry))
		return;

	struct pc_walk walk = pc_walk_begin(binary->go_table, &entry, entry.record.frame_sizes);

	while (pc_walk_next(&walk, &entry.function))
		visit(context, walk.address, walk.end, walk.value);
}

bool go_passes_in_registers(struct binary *binary)
{
	const struct go_table *table = go_table_of(binary);

	/* Go 1.17 has the older layout, and this function to go with its new convention. */
	return table && (table->version >= GO_1_18 ||
			 memmem(table->names.bytes, table->names.size, "runtime.spillArgs",
				sizeof("runtime.spillArgs")));
}
