/* The layout of .gopclntab, from Go's runtime/symtab.go, for the files that read it. */
#pragma once

#include "binary/go_table.h"

/* Each names the release that began a layout. */
enum go_version {
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

struct go_table {
	enum go_version version;
	u64 address;
	u64 text_start;
	u64 function_count;
	struct region names;
	struct region unit_files;
	struct region files;
	struct region pc_values;
	struct region functions;
	/* What the offsets of function data count from; found on first use. */
	u64 function_data;
	bool function_data_sought;
};

/* A runtime._func, after its entry address. */
struct go_record {
	s32 name;
	s32 argument_bytes;
	u32 defer_return;
	u32 frame_sizes;
	u32 files;
	u32 lines;
	u32 pc_table_count;
	u32 unit;
};

struct go_entry {
	struct go_function function;
	struct go_record record;
	u8 data_count;
	struct region tables; /* The offsets of its further pc tables, and then its data. */
};

/* nullptr unless it is a Go program. */
struct go_table *go_table_of(struct binary *binary);
bool go_entry_at(const struct go_table *table, u64 address, struct go_entry *entry);
/* Where the index of functions, and their records after it, end. */
u64 go_records_end(const struct go_table *table);

/* The value that one of the function's pc tables has at an address, or -1. */
s32 go_pc_value(const struct go_table *table, const struct go_entry *entry, u32 pc_table,
		u64 address);

/* From the runtime's own record of the module. 0 if that cannot be found. */
u64 go_module_text(struct binary *binary, const struct go_table *table);

struct source_frame;

/* As source_frames_at(), for Go code alone. */
size_t go_frames_at(struct binary *binary, u64 address, struct source_frame *frames,
		    size_t capacity);
