#include "binary/dwarf_index.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "binary/debug_file.h"
#include "util/sorted.h"

/* libdw unpacks every section at once, and a small file can claim to hold any amount. */
constexpr u64 MAX_UNPACKED_BYTES = 512ULL << 20;
constexpr int LEGACY_SIZE_AT = 4; /* In a .zdebug section: "ZLIB", then a big-endian size. */

static bool has_dwarf(const struct elf_image *image)
{
	return elf_section_bytes(image, elf_section_named(image, ".debug_info")).size ||
	       elf_section_named(image, ".zdebug_info");
}

static const struct elf_image *image_with_dwarf(struct binary *binary)
{
	return has_dwarf(&binary->image) ? &binary->image : debug_file_of(binary);
}

static struct dwarf_size measure(const struct elf_image *image)
{
	struct dwarf_size size = {};

	vec_each(section, &image->sections) {
		const char *name = region_string(image->section_names, section->sh_name);
		struct region bytes = elf_section_bytes(image, section);
		Elf64_Chdr header = {};

		if (section->sh_flags & SHF_COMPRESSED) {
			region_get(bytes, 0, &header);
		} else if (text_starts(name, ".z")) {
			region_get(bytes, LEGACY_SIZE_AT, &header.ch_size);
			header.ch_size = be64toh(header.ch_size);
		}
		size.packed += MIN(header.ch_size, MAX_UNPACKED_BYTES);
		if (text_equal(name, ".debug_info") || text_equal(name, ".zdebug_info"))
			size.entries = header.ch_size ?: bytes.size;
	}
	return size;
}

struct dwarf_size dwarf_size_of(struct binary *binary)
{
	return measure(image_with_dwarf(binary));
}

static bool dwarf_file_open(struct dwarf_file *file, const struct elf_image *image)
{
	if (!image->file.size || measure(image).packed >= MAX_UNPACKED_BYTES)
		return false;
	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)image->file.bytes, image->file.size);
	file->dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, nullptr) : nullptr;
	return file->dwarf != nullptr;
}

static void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
}

/* Left to itself, libdw would open whatever path the file names, and could block on it. */
static bool attach_shared_file(struct dwarf_index *index, struct binary *binary)
{
	const char *name;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(index->own.dwarf, &name, &id);

	if (id_size <= 0)
		return true;
	if (!debug_file_open_shared(binary, name, (struct region){ .size = id_size, .bytes = id },
				    &index->shared_image) ||
	    !dwarf_file_open(&index->shared, &index->shared_image) ||
	    dwelf_dwarf_gnu_debugaltlink(index->shared.dwarf, &name, &id) > 0)
		return false;
	dwarf_setalt(index->own.dwarf, index->shared.dwarf);
	return true;
}

static void add_ranges(struct die_ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers move the ranges of code that they discard to 0. */
		if (start && start < end)
			vec_push(ranges, { start, end, dwarf_dieoffset(die) });
	}
}

/* From the units themselves, as clang and Go write no .debug_aranges. */
static void index_units(struct dwarf_index *index)
{
	Dwarf_CU *unit = nullptr;
	Dwarf_Die die;
	u8 type;

	/* libdw would open a path from the file to find the rest of a skeleton unit. */
	while (dwarf_get_units(index->own.dwarf, unit, &unit, nullptr, &type, &die, nullptr) == 0) {
		if (type == DW_UT_compile)
			add_ranges(&index->units, &die);
	}
	vec_sort(&index->units, compare_u64);
}

struct dwarf_index *dwarf_index_of(struct binary *binary)
{
	if (!first_use(&binary->loaded.dwarf))
		return binary->dwarf;

	const struct elf_image *image = image_with_dwarf(binary);
	struct dwarf_index *index = xcalloc(1, sizeof(*index));

	index->functions = TABLE(Dwarf_Off, struct die_ranges);
	index->searched_units = TABLE(Dwarf_Off, bool);
	if (!has_dwarf(image) || !dwarf_file_open(&index->own, image) ||
	    !attach_shared_file(index, binary)) {
		dwarf_index_free(index);
		return nullptr;
	}
	index_units(index);
	binary->dwarf = index;
	return index;
}

void dwarf_index_free(struct dwarf_index *index)
{
	if (!index)
		return;
	table_each(struct die_ranges, ranges, &index->functions)
		vec_free(ranges);
	table_free(&index->functions);
	table_free(&index->searched_units);
	interner_free(&index->inlined_copies);
	vec_free(&index->units);
	dwarf_file_close(&index->own);
	dwarf_file_close(&index->shared);
	elf_image_close(&index->shared_image);
	free(index);
}

static bool find_die(struct dwarf_index *index, const struct die_ranges *ranges, u64 address,
		     Dwarf_Die *die)
{
	size_t count = vec_count_up_to(ranges, address);

	return count && address < ranges->items[count - 1].end &&
	       dwarf_offdie(index->own.dwarf, ranges->items[count - 1].die, die);
}

bool dwarf_unit_at(struct dwarf_index *index, u64 address, Dwarf_Die *unit)
{
	return find_die(index, &index->units, address, unit);
}

/* Functions also stand inside namespaces, and lambdas inside types inside other functions. */
static void index_functions(struct die_ranges *ranges, Dwarf_Die *parent, int depth)
{
	dwarf_each_child(child, parent) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_ranges(ranges, &child);
		if (depth < MAX_DIE_DEPTH)
			index_functions(ranges, &child, depth + 1);
	}
}

bool dwarf_function_at(struct dwarf_index *index, Dwarf_Die *unit, u64 address, Dwarf_Die *function)
{
	Dwarf_Off offset = dwarf_dieoffset(unit);
	struct die_ranges *ranges = table_find(&index->functions, &offset);

	if (!ranges) {
		ranges = table_put(&index->functions, &offset);
		index_functions(ranges, unit, 0);
		vec_sort(ranges, compare_u64);
	}
	return find_die(index, ranges, address, function);
}

const char *dwarf_function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *linkage = dwarf_formstring(
		dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));

	/* In C, a linkage name is an internal alias such as __GI_strlen. */
	return linkage && symbol_is_mangled(linkage) ? linkage : dwarf_diename(function);
}
