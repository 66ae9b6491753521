/* Any bytes as a target's file: symbols, DWARF, USDT notes and resolution. */
#include "binary/source_lines.h"
#include "bytes_as_binary.h"
#include "probe/resolve/resolve.h"

#define MAX_VISITED 32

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
	struct binary *binary = bytes_as_binary(bytes, size);
	size_t count;

	if (!binary)
		return 0;

	const struct symbol *symbols = binary_symbols(binary, &count);

	for (size_t i = 0; i < MIN(count, MAX_VISITED); i++)
		look_up(binary, symbols[i].address + symbols[i].size / 2);
	resolve(binary);
	binary_close(binary);
	return 0;
}
