/*
 * site_shares FILE any|closed|never: plans every function of a file, with the return trampoline
 * allowed as said. Prints how many there are, and how many of them would be single-stepped with a
 * probe on the first instruction, are single-stepped in most calls, and have a caveat.
 */
#include <err.h>
#include <fcntl.h>

#include "probe/function_plan.h"

int main(int argc, char **argv)
{
	const struct plan_rules rules = { text_equal(argv[2], "any"),
					  !text_equal(argv[2], "never") };
	const struct site entry = { .role = SITE_ENTER }, exit = { .role = SITE_EXIT };
	size_t count, functions = 0, at_first = 0, stepped = 0, caveats = 0;
	scoped_fd fd = open(argv[1], O_RDONLY);
	struct error err;
	struct binary *binary = binary_open(fd, argv[1], nullptr, &err);

	if (!binary)
		errx(1, "%s", error_line(&err));

	const struct symbol *symbols = binary_symbols(binary, &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		struct function_plan plan;
		enum probe_kind kind;

		if (symbol->kind != SYMBOL_FUNCTION || strstr(symbol->name, ".cold") ||
		    (symbol > symbols && symbol[-1].address == symbol->address) ||
		    !function_plan_make(&plan, binary, symbol->address, &entry, &exit, &rules,
					&err))
			continue;
		functions++;
		at_first += !probe_kind_at(binary, symbol->address, &kind) || kind == PROBE_STEPPED;
		stepped += plan.hits[PROBE_STEPPED] > 0.5;
		caveats += plan.caveat != nullptr;
		vec_free(&plan.sites);
	}
	printf("%zu %zu %zu %zu\n", functions, at_first, stepped, caveats);
	binary_close(binary);
	return 0;
}
