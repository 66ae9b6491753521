/* Merges every source of symbols into one table, sorted by address. */
#include "binary/debug_file.h"
#include "binary/eh_frame.h"
#include "binary/go_table.h"
#include "binary/x86_plt.h"
#include "util/hash.h"

#define VERSION_HIDDEN 0x8000
#define MAX_STUB_NAME_BYTES 4096
/* How many labels or data symbols inside a function a look-up steps back over. */
#define MAX_NESTED_SYMBOLS 16
#define MAX_COMPARED_ALIASES 64
/* An index of names takes memory, and as long to build as this many scans. */
#define SCANS_BEFORE_INDEXING 20

static const char *keep_name(struct binary *binary, const char *name, size_t length)
{
	return intern_bytes(&binary->made_names, intern(&binary->made_names, name, length));
}

/* Assembly often leaves its functions without a type. */
static bool is_code_label(const struct elf_image *image, const Elf64_Sym *entry)
{
	const Elf64_Shdr *section = elf_section_at(image, entry->st_shndx);

	return section && (section->sh_flags & SHF_EXECINSTR) &&
	       entry->st_value - section->sh_addr < section->sh_size &&
	       (entry->st_size || ELF64_ST_BIND(entry->st_info) != STB_LOCAL);
}

static bool find_kind(const struct elf_image *image, const Elf64_Sym *entry, enum symbol_kind *kind)
{
	switch (ELF64_ST_TYPE(entry->st_info)) {
	case STT_FUNC:
		*kind = SYMBOL_FUNCTION;
		return true;
	case STT_GNU_IFUNC:
		*kind = SYMBOL_IFUNC;
		return true;
	case STT_OBJECT:
		*kind = SYMBOL_DATA;
		return true;
	case STT_NOTYPE:
		*kind = SYMBOL_FUNCTION;
		return is_code_label(image, entry);
	default:
		return false;
	}
}

static bool read_symbol(const struct elf_image *image, const Elf64_Sym *entry,
			struct region strings, struct symbol *symbol)
{
	*symbol = (struct symbol){
		.address = entry->st_value,
		.size = MIN(entry->st_size, UINT64_MAX - entry->st_value),
		.name = region_string(strings, entry->st_name),
	};
	return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS && entry->st_value &&
	       find_kind(image, entry, &symbol->kind) && symbol->name[0];
}

static void add_dynamic_symbols(struct binary *binary)
{
	const struct dynamic_tables *tables = &binary->dynamic;
	struct symbol symbol;
	Elf64_Sym entry;

	for (size_t i = 0; region_item(tables->symbols, i, &entry); i++) {
		if (!read_symbol(&binary->image, &entry, tables->strings, &symbol))
			continue;
		symbol.exported = ELF64_ST_BIND(entry.st_info) != STB_LOCAL;
		region_item(tables->symbol_versions, i, &symbol.version);
		vec_push(&binary->symbols, symbol);
	}
}

/* Returns whether the image has a .symtab. */
static bool add_static_symbols(struct binary *binary, const struct elf_image *image)
{
	const Elf64_Shdr *section = elf_section_of_type(image, SHT_SYMTAB);
	struct symbol symbol;
	Elf64_Sym entry;

	if (!section)
		return false;

	struct region entries = elf_section_bytes(image, section);
	struct region strings = elf_section_bytes(image, elf_section_at(image, section->sh_link));

	for (size_t i = 0; region_item(entries, i, &entry); i++) {
		if (!read_symbol(image, &entry, strings, &symbol))
			continue;

		const char *version = strchr(symbol.name, '@');

		if (version)
			symbol.name = keep_name(binary, symbol.name, version - symbol.name);
		vec_push(&binary->symbols, symbol);
	}
	return true;
}

static void add_go_functions(struct binary *binary)
{
	struct go_function function;

	for (size_t i = 0; i < go_function_count(binary); i++) {
		if (go_function_get(binary, i, &function) && function.name[0])
			vec_push(&binary->symbols,
				 { function.address, function.size, function.name });
	}
}

static void add_stub(struct binary *binary, struct region stub, u64 slot_address)
{
	const char *target = binary_slot_symbol(binary, slot_address);

	if (!target)
		return;

	scoped_free char *name = xasprintf("%.*s@plt", MAX_STUB_NAME_BYTES, target);

	vec_push(&binary->symbols,
		 { stub.address, stub.size, keep_name(binary, name, strlen(name)), SYMBOL_STUB });
}

static bool find_frame(struct binary *binary, u64 address, struct fde *fde)
{
	if (!binary->frames)
		binary->frames = eh_frame_open(binary);
	return eh_frame_find(binary->frames, address, fde);
}

/* Assembly may leave out a function's size, and yet describe its frame. */
static void add_missing_sizes(struct binary *binary)
{
	struct fde fde;

	vec_each(symbol, &binary->symbols) {
		if (!symbol->size && symbol->kind == SYMBOL_FUNCTION &&
		    find_frame(binary, symbol->address, &fde) && fde.start == symbol->address)
			symbol->size = fde.end - fde.start;
	}
}

/* Lower is better known: `free` before `cfree`, `__libc_free` and `__GI___libc_free`. */
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
	return COMPARE(a->kind, b->kind) ?:
	       COMPARE(!a->size, !b->size) ?:
	       COMPARE(!a->exported, !b->exported) ?:
	       COMPARE(a->version & VERSION_HIDDEN, b->version & VERSION_HIDDEN) ?:
	       COMPARE(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       COMPARE(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

static int compare_symbols(const void *left, const void *right)
{
	return compare_addresses(left, right) ?: compare_aliases(left, right);
}

/* Versions of a name that share an address all stay, so that each can be asked for. */
static void drop_repeats(struct binary *binary)
{
	struct symbol *symbols = binary->symbols.items;
	size_t kept = 0;

	vec_each(symbol, &binary->symbols) {
		bool repeats = false;

		for (size_t back = 1; back <= MIN(kept, MAX_COMPARED_ALIASES) && !repeats; back++) {
			const struct symbol *earlier = &symbols[kept - back];

			if (symbol->exported || earlier->address != symbol->address)
				break;
			repeats = text_equal(earlier->name, symbol->name);
		}
		if (!repeats)
			symbols[kept++] = *symbol;
	}
	binary->symbols.count = binary->symbols.capacity = kept;
	binary->symbols.items = xrealloc(symbols, kept * sizeof(*symbols));
}

static void load_symbols(struct binary *binary)
{
	if (!first_use(&binary->loaded.symbols))
		return;
	add_dynamic_symbols(binary);
	if (!add_static_symbols(binary, &binary->image) &&
	    !add_static_symbols(binary, debug_file_of(binary))) {
		if (mini_debug_info_open(binary, &binary->mini_debug_info))
			add_static_symbols(binary, &binary->mini_debug_info);
		add_go_functions(binary);
	}
	plt_visit(binary, add_stub);
	add_missing_sizes(binary);
	vec_sort(&binary->symbols, compare_symbols);
	drop_repeats(binary);
}

const struct symbol *binary_symbols(struct binary *binary, size_t *count)
{
	load_symbols(binary);
	*count = binary->symbols.count;
	return binary->symbols.items;
}

const struct symbol *binary_aliases(struct binary *binary, u64 address, size_t *count)
{
	load_symbols(binary);

	size_t first = address ? vec_count_up_to(&binary->symbols, address - 1) : 0;

	*count = vec_count_up_to(&binary->symbols, address) - first;
	return binary->symbols.items + first;
}

const struct symbol *binary_function_at(struct binary *binary, u64 address)
{
	if (binary_is_overwritten(binary))
		return NULL;
	load_symbols(binary);

	size_t end = vec_count_up_to(&binary->symbols, address), aliases;

	for (int steps = 0; end && steps < MAX_NESTED_SYMBOLS; steps++, end -= aliases) {
		const struct symbol *symbol =
			binary_aliases(binary, binary->symbols.items[end - 1].address, &aliases);

		if (symbol->kind != SYMBOL_DATA && address - symbol->address < MAX(symbol->size, 1))
			return symbol;
	}
	return NULL;
}

/* Of several symbols with one name, the one that the dynamic loader would bind. */
static void keep_better(const struct symbol **best, const struct symbol *symbol)
{
	if (!*best || (symbol->exported && !(symbol->version & VERSION_HIDDEN)))
		*best = symbol;
}

static const struct symbol *scan_for_name(const struct binary *binary, const char *name)
{
	const struct symbol *best = NULL;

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

	load_symbols(binary);
	if (++binary->name_look_ups < SCANS_BEFORE_INDEXING)
		return scan_for_name(binary, name);
	if (binary->name_look_ups == SCANS_BEFORE_INDEXING)
		index_names(binary);

	const struct symbol **found = table_find(&binary->by_name_hash, &hash);

	if (!found)
		return NULL;
	return text_equal((*found)->name, name) ? *found : scan_for_name(binary, name);
}

bool binary_function_range(struct binary *binary, u64 address, u64 *start, u64 *end)
{
	struct fde fde;

	if (find_frame(binary, address, &fde)) {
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
