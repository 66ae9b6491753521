/* Any bytes as a target's file: symbols, Go tables, DWARF, USDT notes and resolution. */
#include <sys/mman.h>

#include "binary/go_table.h"
#include "binary/source_lines.h"
#include "probe/resolve/resolve.h"

#define MAX_VISITED 32

static void check_stretch(void *context, u64 address, u64 end, s32 frame_bytes)
{
	if (end <= address)
		abort();
}

static void look_up(struct binary *binary, u64 address)
{
	struct source_frame frames[4];
	size_t count = source_frames_at(binary, address, frames, ARRAY_SIZE(frames));
	const struct symbol *function = binary_function_at(binary, address);

	if (function && address - function->address > function->size)
		abort();
	for (size_t i = 0; i < count; i++)
		free(symbol_demangle(frames[i].function ?: frames[i].file ?: "", true));
}

static void resolve(struct binary *binary)
{
	static const char *const phases[] = {
		"work,by=arg0,items=ret,slow=1ms",	"shop::*", "indirect@V1",
		"a=usdt:*:*..work+3,name=arg1,by=arg2", "twice",
	};
	static struct phase_specs specs;
	struct error err;

	for (size_t i = specs.count; i < ARRAY_SIZE(phases); i++)
		if (!phase_specs_parse(&specs, phases[i], &err))
			abort();
	vec_each(spec, &specs) {
		struct phase_matches matches = {};

		phase_resolve(spec, binary, &(struct plan_rules){ true }, &matches);
		if (!matches.count)
			phase_check_found(spec, &binary, 1, &err);
		phase_matches_free(&matches);
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	scoped_fd fd = memfd_create("elf", 0);
	struct go_function function;
	struct error err;
	size_t count;

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();

	struct binary *binary = binary_open(fd, "/nowhere/fuzzed", NULL, &err);

	if (!binary)
		return 0;

	const struct symbol *symbols = binary_symbols(binary, &count);

	for (size_t i = 0; i < MIN(count, MAX_VISITED); i++)
		look_up(binary, symbols[i].address + symbols[i].size / 2);
	for (size_t i = 0; i < MAX_VISITED && go_function_get(binary, i, &function); i++) {
		go_function_frame_sizes(binary, i, check_stretch, NULL);
		look_up(binary, function.address);
	}
	resolve(binary);
	binary_close(binary);
	return 0;
}
