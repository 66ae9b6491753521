/* What the dynamic loader reads. It needs no section headers, so neither do we. */
#include "binary/internal.h"
#include "util/sorted.h"

static bool find_entry(const struct binary *binary, s64 tag, size_t index, u64 *value)
{
	Elf64_Dyn entry;

	for (size_t i = 0; region_item(binary->dynamic.entries, i, &entry) && entry.d_tag; i++) {
		if (entry.d_tag == tag && index-- == 0) {
			*value = entry.d_un.d_val;
			return true;
		}
	}
	return false;
}

/* Without a size, as for DT_NULL, the table reaches to the end of its segment. */
static struct region find_table(struct binary *binary, s64 tag, s64 size_tag)
{
	u64 address, size = MAX_TABLE_BYTES;

	if (!find_entry(binary, tag, 0, &address))
		return (struct region){};
	find_entry(binary, size_tag, 0, &size);
	return binary_read(binary, address, MIN(size, MAX_TABLE_BYTES));
}

/* The hash table ends with the chain of its highest bucket, whose last word is odd. */
static u64 count_hashed_symbols(struct region hash)
{
	struct {
		u32 buckets, first_symbol, filter_words, filter_shift;
	} header;
	u32 last = 0, word;

	region_get(hash, 0, &header);

	struct region words = region_from(hash, sizeof(header) + header.filter_words * sizeof(u64));

	for (u32 i = 0; i < header.buckets && region_item(words, i, &word); i++)
		last = MAX(last, word);
	if (last < header.first_symbol)
		return header.first_symbol;

	u64 count = last;

	while (region_item(words, header.buckets + count++ - header.first_symbol, &word) &&
	       !(word & 1))
		;
	return count;
}

static u64 count_relocated_symbols(struct region relocations)
{
	Elf64_Rela relocation;
	u64 count = 0;

	for (size_t i = 0; region_item(relocations, i, &relocation); i++)
		count = MAX(count, ELF64_R_SYM(relocation.r_info) + 1);
	return count;
}

static u64 count_symbols(struct binary *binary)
{
	const Elf64_Shdr *section = elf_section_of_type(&binary->image, SHT_DYNSYM);
	u32 chains;

	if (section)
		return section->sh_size / sizeof(Elf64_Sym);
	if (region_item(find_table(binary, DT_HASH, DT_NULL), 1, &chains))
		return chains;

	u64 hashed = count_hashed_symbols(find_table(binary, DT_GNU_HASH, DT_NULL));
	u64 called = count_relocated_symbols(binary->dynamic.plt_relocations);
	u64 referenced = count_relocated_symbols(binary->dynamic.relocations);

	return MAX(hashed, MAX(called, referenced));
}

void dynamic_tables_find(struct binary *binary)
{
	struct dynamic_tables *tables = &binary->dynamic;

	tables->entries = binary_segment(binary, PT_DYNAMIC);
	tables->strings = find_table(binary, DT_STRTAB, DT_STRSZ);
	tables->symbol_versions = find_table(binary, DT_VERSYM, DT_NULL);
	tables->version_definitions = find_table(binary, DT_VERDEF, DT_NULL);
	tables->relocations = find_table(binary, DT_RELA, DT_RELASZ);
	tables->plt_relocations = find_table(binary, DT_JMPREL, DT_PLTRELSZ);
	tables->symbols = region_part(find_table(binary, DT_SYMTAB, DT_NULL), 0,
				      count_symbols(binary) * sizeof(Elf64_Sym));
}

static const char *find_string(const struct binary *binary, s64 tag, size_t index)
{
	u64 offset;

	if (!find_entry(binary, tag, index, &offset))
		return nullptr;
	return region_string(binary->dynamic.strings, offset);
}

const char *binary_soname(struct binary *binary)
{
	return find_string(binary, DT_SONAME, 0);
}

bool binary_is_program(const struct binary *binary)
{
	u64 flags = 0;

	find_entry(binary, DT_FLAGS_1, 0, &flags);
	return binary->image.header.e_type == ET_EXEC || (flags & DF_1_PIE) ||
	       (binary_has_interpreter(binary) && !find_string(binary, DT_SONAME, 0));
}

const char *binary_needed(struct binary *binary, size_t index)
{
	return find_string(binary, DT_NEEDED, index);
}

const char *binary_symbol_version(struct binary *binary, const struct symbol *symbol)
{
	struct region rest = binary->dynamic.version_definitions;
	u16 index = symbol->version & ~VERSION_HIDDEN;
	Elf64_Verdef definition;
	Elf64_Verdaux name;

	while (index > VER_NDX_GLOBAL && region_get(rest, 0, &definition)) {
		if (definition.vd_ndx == index && region_get(rest, definition.vd_aux, &name))
			return region_string(binary->dynamic.strings, name.vda_name);
		if (!definition.vd_next)
			break;
		rest = region_from(rest, definition.vd_next);
	}
	return nullptr;
}

bool binary_imports(struct binary *binary, const char *name)
{
	Elf64_Sym symbol;

	for (size_t i = 1; region_item(binary->dynamic.symbols, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF &&
		    text_equal(region_string(binary->dynamic.strings, symbol.st_name), name))
			return true;
	}
	return false;
}

static bool is_own_function(const Elf64_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF &&
	       symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
}

static void add_slots(struct binary *binary, struct region relocations)
{
	Elf64_Rela relocation;
	Elf64_Sym symbol;

	for (size_t i = 0; region_item(relocations, i, &relocation); i++) {
		u32 type = ELF64_R_TYPE(relocation.r_info);

		if (type == R_X86_64_IRELATIVE)
			vec_push(&binary->slots,
				 { relocation.r_offset, .resolver = relocation.r_addend });
		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
		    region_item(binary->dynamic.symbols, ELF64_R_SYM(relocation.r_info), &symbol))
			vec_push(&binary->slots,
				 { relocation.r_offset,
				   region_string(binary->dynamic.strings, symbol.st_name),
				   is_own_function(&symbol) ? symbol.st_value : 0 });
	}
}

struct slot dynamic_slot_at(struct binary *binary, u64 slot_address)
{
	if (first_use(&binary->loaded.slots)) {
		add_slots(binary, binary->dynamic.relocations);
		add_slots(binary, binary->dynamic.plt_relocations);
		vec_sort(&binary->slots, compare_u64);
	}

	size_t count = vec_count_up_to(&binary->slots, slot_address);
	const struct slot *slot = count ? &binary->slots.items[count - 1] : nullptr;

	return slot && slot->address == slot_address ? *slot : (struct slot){};
}

const char *binary_slot_symbol(struct binary *binary, u64 slot_address)
{
	return dynamic_slot_at(binary, slot_address).name;
}

u64 binary_slot_own_function(struct binary *binary, u64 slot_address)
{
	return dynamic_slot_at(binary, slot_address).own_function;
}

static void load_pointers(struct binary *binary)
{
	Elf64_Rela relocation;

	for (size_t i = 0; region_item(binary->dynamic.relocations, i, &relocation); i++) {
		if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
			vec_push(&binary->pointers, { relocation.r_offset, relocation.r_addend });
	}
	vec_sort(&binary->pointers, compare_u64);
}

u64 binary_pointer_at(struct binary *binary, u64 address)
{
	u64 value;

	/* Some linkers store the value in place as well, and others only in the relocation. */
	if (!region_get(binary_read(binary, address, sizeof(value)), 0, &value) || value)
		return value;
	if (first_use(&binary->loaded.pointers))
		load_pointers(binary);

	size_t count = vec_count_up_to(&binary->pointers, address);
	const struct relocated_pointer *pointer =
		count ? &binary->pointers.items[count - 1] : nullptr;

	return pointer && pointer->address == address ? pointer->value : 0;
}
