/* Looks symbols and functions up, by address or by name. */
#include "binary/eh_frame.h"
#include "binary/internal.h"
#include "util/hash.h"
#include "util/sorted.h"

/* How many labels or data symbols inside a function a look-up steps back over. */
constexpr int MAX_NESTED_SYMBOLS = 16;
/* An index of names takes memory, and as long to build as this many scans. */
constexpr int SCANS_BEFORE_INDEXING = 20;

const struct symbol *binary_symbols(struct binary *binary, size_t *count)
{
	symbols_load(binary);
	*count = binary->symbols.count;
	return binary->symbols.items;
}

const struct symbol *binary_aliases(struct binary *binary, u64 address, size_t *count)
{
	symbols_load(binary);

	size_t first = address ? vec_count_up_to(&binary->symbols, address - 1) : 0;

	*count = vec_count_up_to(&binary->symbols, address) - first;
	return binary->symbols.items + first;
}

const struct symbol *binary_function_at(struct binary *binary, u64 address)
{
	if (binary_is_overwritten(binary))
		return nullptr;
	symbols_load(binary);

	size_t end = vec_count_up_to(&binary->symbols, address), aliases;

	for (int steps = 0; end && steps < MAX_NESTED_SYMBOLS; steps++, end -= aliases) {
		const struct symbol *symbol =
			binary_aliases(binary, binary->symbols.items[end - 1].address, &aliases);

		if (symbol->kind != SYMBOL_DATA && address - symbol->address < MAX(symbol->size, 1))
			return symbol;
	}
	return nullptr;
}

/* Of several symbols with one name, the one that the dynamic loader would bind. */
static void keep_better(const struct symbol **best, const struct symbol *symbol)
{
	if (!*best || (symbol->exported && !(symbol->version & VERSION_HIDDEN)))
		*best = symbol;
}

static const struct symbol *scan_for_name(const struct binary *binary, const char *name)
{
	const struct symbol *best = nullptr;

	vec_each(symbol, &binary->symbols) {
		if (symbol->name[0] == name[0] && text_equal(symbol->name, name))
			keep_better(&best, symbol);
	}
	return best;
}

static void index_names(struct binary *binary)
{
	binary->by_name_hash = TABLE(u64, const struct symbol *);
	vec_each(symbol, &binary->symbols) {
		u64 hash = hash_bytes(symbol->name, strlen(symbol->name));

		keep_better(table_put(&binary->by_name_hash, &hash), symbol);
	}
}

const struct symbol *binary_symbol_named(struct binary *binary, const char *name)
{
	u64 hash = hash_bytes(name, strlen(name));

	symbols_load(binary);
	if (++binary->name_look_ups < SCANS_BEFORE_INDEXING)
		return scan_for_name(binary, name);
	if (binary->name_look_ups == SCANS_BEFORE_INDEXING)
		index_names(binary);

	const struct symbol **found = table_find(&binary->by_name_hash, &hash);

	if (!found)
		return nullptr;
	return text_equal((*found)->name, name) ? *found : scan_for_name(binary, name);
}

const struct eh_frame *binary_frames(struct binary *binary)
{
	if (!binary->frames)
		binary->frames = eh_frame_open(binary);
	return binary->frames;
}

bool binary_find_frame(struct binary *binary, u64 address, struct fde *fde)
{
	return eh_frame_find(binary_frames(binary), address, fde);
}

bool binary_function_range(struct binary *binary, u64 address, u64 *start, u64 *end)
{
	struct fde fde;

	if (binary_find_frame(binary, address, &fde)) {
		*start = fde.start;
		*end = fde.end;
		return true;
	}

	const struct symbol *symbol = binary_function_at(binary, address);

	if (!symbol || !symbol->size)
		return false;
	*start = symbol->address;
	*end = symbol->address + symbol->size;
	return true;
}

bool binary_function_begins_at(struct binary *binary, u64 address)
{
	u64 start, end;

	return binary_function_range(binary, address, &start, &end) && start == address;
}
