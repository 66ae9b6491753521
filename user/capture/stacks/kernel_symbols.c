#include "capture/stacks/kernel_symbols.h"

#include "util/sorted.h"
#include "util/vec.h"

/* The list has no sizes. Code further than this from a symbol was loaded after we read it. */
constexpr int MAX_FUNCTION_BYTES = 64 * 1024;
/* All kernel code lies in the top 2 GiB, so the low half of an address is enough. */
constexpr u64 KERNEL_CODE_START = 0xffffffff80000000ULL;
constexpr int NO_NAME = 0;

struct kernel_symbol {
	u32 address;
	u32 name; /* A position in `names`. */
};

struct kernel_symbols {
	VEC(struct kernel_symbol) list;
	VEC(char) names;
};

static int compare_symbols(const void *a, const void *b)
{
	const struct kernel_symbol *first = a, *second = b;

	return COMPARE(first->address, second->address) ?: COMPARE(first->name, second->name);
}

/* "ffffffffc0401000 t name\t[module]" */
static void add_line(struct kernel_symbols *symbols, const char *line)
{
	char *rest;
	u64 address = strtoull(line, &rest, 16);

	if (address < KERNEL_CODE_START || strnlen(rest, 4) < 4 || !strchr("tTwW", rest[1]))
		return;

	const char *name = rest + strlen(" t ");
	size_t length = strcspn(name, "\t\n");

	/* These mark the padding before each function, which never runs. */
	if (text_starts(name, "__pfx_") || text_starts(name, "__cfi_"))
		return;
	if (text_starts(name, "_etext\n") || text_starts(name, "_einittext\n")) {
		vec_push(&symbols->list, { address, NO_NAME });
		return;
	}
	vec_push(&symbols->list, { address, symbols->names.count });
	memcpy(vec_extend(&symbols->names, length + 1), name, length);
}

struct kernel_symbols *kernel_symbols_read(FILE *file)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));
	scoped_free char *line = nullptr;
	size_t capacity = 0;

	vec_push(&symbols->names, '\0');
	while (file && getline(&line, &capacity, file) > 0)
		add_line(symbols, line);
	vec_sort(&symbols->list, compare_symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	vec_free(&symbols->list);
	vec_free(&symbols->names);
	free(symbols);
}

const char *kernel_symbol_at(const struct kernel_symbols *symbols, u64 address)
{
	size_t count = address < KERNEL_CODE_START ? 0 : symbols->list.count;
	size_t passed = count_leading(count, i, symbols->list.items[i].address <= (u32)address);

	if (!passed)
		return nullptr;

	const struct kernel_symbol *symbol = &symbols->list.items[passed - 1];

	if (symbol->name == NO_NAME || (u32)address - symbol->address > MAX_FUNCTION_BYTES)
		return nullptr;
	return symbols->names.items + symbol->name;
}
