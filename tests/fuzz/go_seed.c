/* A table in the layout of Go 1.20, which is newer than Debian's Go. It is never run. */
#include <stdint.h>

#define SECTION(name) __attribute__((section(name), used))

static long work(long value)
{
	return 2 * value + 1;
}

/* It describes one function, with one inlined call. */
struct go_table {
	uint32_t magic;
	uint8_t padding[2], quantum, pointer_size;
	uint64_t function_count, file_count;
	void *text;
	uint64_t parts[5];
	char names[24];
	uint32_t unit_files[2];
	char files[8];
	uint8_t pc_values[8];
	uint32_t index[3], record[10];
	uint8_t flags[4];
	uint32_t pc_tables[3], data[4];
};

#define AT(field) __builtin_offsetof(struct go_table, field)

SECTION(".gopclntab")
static struct go_table go_table = {
	.magic = 0xfffffff1,
	.quantum = 1,
	.pointer_size = 8,
	.function_count = 1,
	.text = work,
	.parts = { AT(names), AT(unit_files), AT(files), AT(pc_values), AT(index) },
	.names = "main.work\0main.twice",
	.files = "main.go",
	.pc_values = { 0, 2, 4, 16, 12, 0 },
	.index = { 0, AT(record) - AT(index), 16 },
	.record = { 0, 0, 0, 0, 1, 1, 1, 3 },
	.flags = { [3] = 4 },
	.pc_tables = { [2] = 1 },
};

static const int32_t inlined_calls[] = { 0, 10, 8, 0 };

SECTION(".noptrdata")
static const void *module[] = { &go_table, go_table.names, [40] = inlined_calls };
