/* Any bytes as a Go program: its functions, lines, inlined calls and frame sizes. */
#include "binary/go_table.h"
#include "binary/source_lines.h"
#include "binary/unwind_table.h"
#include "bytes_as_binary.h"

#define MAX_VISITED 16

static void check_stretch(void *binary, u64 address, u64 end, s32 frame_bytes)
{
	struct source_frame frames[4];
	struct go_function function;

	if (end <= address)
		abort();
	if (go_function_at(binary, end - 1, &function) &&
	    end - 1 - function.address >= function.size)
		abort();
	source_frames_at(binary, end - 1, frames, ARRAY_SIZE(frames));
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct binary *binary = bytes_as_binary(bytes, size);
	struct source_frame frames[2];
	struct go_function function;

	if (!binary)
		return 0;

	struct unwind_table *table = unwind_table_open(binary);

	for (size_t i = 0; i < MAX_VISITED && go_function_get(binary, i, &function); i++) {
		u64 middle = function.address + function.size / 2;

		go_function_frame_sizes(binary, i, check_stretch, binary);
		source_frames_at(binary, middle, frames, ARRAY_SIZE(frames));
		unwind_table_rule_at(table, middle);
		binary_function_at(binary, middle);
	}
	go_passes_in_registers(binary);
	unwind_table_close(table);
	binary_close(binary);
	return 0;
}
