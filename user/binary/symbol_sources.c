/* Merges every source of symbols into one table, sorted by address. */
#include "binary/debug_file.h"
#include "binary/eh_frame.h"
#include "binary/go_table.h"
#include "binary/x86_plt.h"
#include "util/sorted.h"

constexpr int MAX_COMPARED_ALIASES = 64;
/* Symbols can share their text, so the file's size does not bound their total length. */
constexpr u64 MAX_TOTAL_NAME_BYTES = 1ULL << 30;

static const char *keep_name(struct binary *binary, const char *name, size_t length)
{
	return intern_bytes(&binary->made_names, intern(&binary->made_names, name, length));
}

static void add_symbol(struct binary *binary, struct symbol symbol)
{
	if (binary->name_bytes > MAX_TOTAL_NAME_BYTES)
		return;

	size_t length = strlen(symbol.name);
	/* .symtab writes the version into the name. */
	const char *version =
		symbol.kind == SYMBOL_STUB ? nullptr : memchr(symbol.name, '@', length);

	if (version)
		symbol.name = keep_name(binary, symbol.name, version - symbol.name);
	binary->name_bytes += length;
	if (length)
		vec_push(&binary->symbols, symbol);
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
	       find_kind(image, entry, &symbol->kind);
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
		add_symbol(binary, symbol);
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
		if (read_symbol(image, &entry, strings, &symbol))
			add_symbol(binary, symbol);
	}
	return true;
}

static void add_go_functions(struct binary *binary)
{
	struct go_function function;

	for (size_t i = 0; i < go_function_count(binary); i++) {
		if (go_function_get(binary, i, &function))
			add_symbol(binary, (struct symbol){ function.address, function.size,
							    function.name });
	}
}

/* Assembly may leave out a function's size, and yet describe its frame. */
static void add_missing_sizes(struct binary *binary)
{
	struct fde fde;

	vec_each(symbol, &binary->symbols) {
		if (!symbol->size && symbol->kind == SYMBOL_FUNCTION &&
		    binary_find_frame(binary, symbol->address, &fde) &&
		    fde.start == symbol->address)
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
	return compare_u64(left, right) ?: compare_aliases(left, right);
}

struct stub_namer {
	struct binary *binary;
	struct table ifuncs; /* By the address of their resolver. */
};

static void add_stub(void *context, struct region stub, u64 slot_address)
{
	struct stub_namer *namer = context;
	struct slot slot = dynamic_slot_at(namer->binary, slot_address);
	const struct symbol *ifunc = table_find(&namer->ifuncs, &slot.resolver);

	if ((!slot.name && !ifunc) || namer->binary->name_bytes > MAX_TOTAL_NAME_BYTES)
		return;

	scoped_free char *name = concat(slot.name ?: ifunc->name, "@plt", nullptr);

	add_symbol(namer->binary,
		   (struct symbol){ stub.address, stub.size,
				    keep_name(namer->binary, name, strlen(name)), SYMBOL_STUB });
}

static void add_stubs(struct binary *binary)
{
	struct stub_namer namer = { binary, TABLE(u64, struct symbol) };

	vec_each(symbol, &binary->symbols) {
		if (symbol->kind != SYMBOL_IFUNC)
			continue;

		struct symbol *best = table_put(&namer.ifuncs, &symbol->address);

		if (!best->name || compare_aliases(symbol, best) < 0)
			*best = *symbol;
	}
	plt_visit(binary, add_stub, &namer);
	table_free(&namer.ifuncs);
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

void symbols_load(struct binary *binary)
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
	add_stubs(binary);
	add_missing_sizes(binary);
	vec_sort(&binary->symbols, compare_symbols);
	drop_repeats(binary);
}
