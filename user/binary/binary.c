#include "binary/dwarf_index.h"
#include "binary/eh_frame.h"
#include "binary/internal.h"
#include "util/hash.h"

struct binary *binary_open(int fd, const char *path, const char *root, struct error *err)
{
	struct elf_image image;

	if (!elf_image_open(&image, fd, path, err))
		return nullptr;
	if (!image.segments.count) {
		elf_image_close(&image);
		error_set(err, 0, "%s is neither a program nor a shared library", path);
		return nullptr;
	}

	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->image = image;
	binary->path = xstrdup(path);
	binary->root = root ? xstrdup(root) : nullptr;
	binary->build_id = elf_build_id_text(elf_build_id(&image));
	binary->is_go = elf_section_named(&image, ".go.buildinfo") ||
			elf_section_named(&image, ".note.go.buildid") ||
			elf_section_named(&image, ".gopclntab");
	binary->fingerprint = binary->build_id ? elf_build_id(&image)
					       : region_part(image.file, 0, sizeof(image.header));
	binary->fingerprint_hash = hash_bytes(binary->fingerprint.bytes, binary->fingerprint.size);
	dynamic_tables_find(binary);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	vec_free(&binary->symbols);
	table_free(&binary->by_name_hash);
	vec_free(&binary->slots);
	vec_free(&binary->pointers);
	vec_free(&binary->calls);
	free(binary->references);
	free(binary->go_table);
	eh_frame_close(binary->frames);
	dwarf_index_free(binary->dwarf);
	interner_free(&binary->made_names);
	elf_image_close(&binary->mini_debug_info);
	elf_image_close(&binary->debug_file);
	elf_image_close(&binary->image);
	free(binary->build_id);
	free(binary->root);
	free(binary->path);
	free(binary);
}

bool binary_is_overwritten(const struct binary *binary)
{
	return hash_bytes(binary->fingerprint.bytes, binary->fingerprint.size) !=
	       binary->fingerprint_hash;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

u64 binary_entry(const struct binary *binary)
{
	return binary->image.header.e_entry;
}

static const Elf64_Phdr *segment_of_type(const struct binary *binary, u32 type)
{
	vec_each(segment, &binary->image.segments) {
		if (segment->p_type == type)
			return segment;
	}
	return nullptr;
}

bool binary_has_interpreter(const struct binary *binary)
{
	return segment_of_type(binary, PT_INTERP) != nullptr;
}

bool binary_is_go(struct binary *binary)
{
	return binary->is_go;
}

bool binary_address_of_offset(const struct binary *binary, u64 offset, u64 *address)
{
	vec_each(segment, &binary->image.segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

static const Elf64_Phdr *segment_around(const struct binary *binary, u64 address)
{
	vec_each(segment, &binary->image.segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return nullptr;
}

bool binary_holds_code(const struct binary *binary, u64 address)
{
	const Elf64_Phdr *segment = segment_around(binary, address);

	return address && segment && (segment->p_flags & PF_X);
}

bool binary_offset_of_address(const struct binary *binary, u64 address, u64 *offset)
{
	const Elf64_Phdr *segment = segment_around(binary, address);

	if (segment)
		*offset = segment->p_offset + (address - segment->p_vaddr);
	return segment != nullptr;
}

struct region binary_read(struct binary *binary, u64 address, u64 size)
{
	const Elf64_Phdr *segment = segment_around(binary, address);

	if (!segment)
		return (struct region){};
	return region_part(elf_segment_bytes(&binary->image, segment), address - segment->p_vaddr,
			   size);
}

struct region binary_section(struct binary *binary, const char *name)
{
	return elf_section_bytes(&binary->image, elf_section_named(&binary->image, name));
}

struct region binary_segment(struct binary *binary, u32 type)
{
	const Elf64_Phdr *segment = segment_of_type(binary, type);

	return segment ? elf_segment_bytes(&binary->image, segment) : (struct region){};
}

struct region binary_code(struct binary *binary, size_t index)
{
	vec_each(segment, &binary->image.segments) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz &&
		    index-- == 0)
			return elf_segment_bytes(&binary->image, segment);
	}
	return (struct region){};
}
