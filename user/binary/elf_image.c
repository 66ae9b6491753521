#include "binary/elf_image.h"

#include <errno.h>
#include <sys/stat.h>

#include "binary/file_map.h"

/* The kernel loads no program whose segment headers take more than 64 KiB. */
constexpr size_t MAX_SEGMENTS = 65536 / sizeof(Elf64_Phdr);
/* Linked files have a few dozen. */
constexpr u32 MAX_SECTIONS = 1U << 17;
constexpr int MAX_BUILD_ID_BYTES = 64;
constexpr int NOTE_ALIGNMENT = 4;

static void read_segments(struct elf_image *image)
{
	struct region table = region_from(image->file, image->header.e_phoff);
	size_t count = MIN(image->header.e_phnum, MAX_SEGMENTS);
	Elf64_Phdr segment;

	for (size_t i = 0; i < count && region_item(table, i, &segment); i++) {
		segment.p_filesz = elf_segment_bytes(image, &segment).size;
		vec_push(&image->segments, segment);
	}
}

static void read_sections(struct elf_image *image)
{
	struct region table = region_from(image->file, image->header.e_shoff);
	Elf64_Shdr section;

	if (!image->header.e_shoff || !region_item(table, 0, &section))
		return;

	/* Numbers too large for the file header are in the first section's. */
	u64 count = image->header.e_shnum ? image->header.e_shnum : section.sh_size;
	u32 names = image->header.e_shstrndx;

	if (names == SHN_XINDEX)
		names = section.sh_link;
	for (size_t i = 0; i < MIN(count, MAX_SECTIONS) && region_item(table, i, &section); i++)
		vec_push(&image->sections, section);
	image->section_names = elf_section_bytes(image, elf_section_at(image, names));
}

static const char *header_fault(const Elf64_Ehdr *header)
{
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return "is not an ELF file";
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
		return "is not built for x86-64";
	return nullptr;
}

bool elf_image_open(struct elf_image *image, int fd, const char *path, struct error *err)
{
	struct stat status;

	*image = (struct elf_image){};
	if (fstat(fd, &status) != 0)
		return error_set(err, errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, 0, "%s is not a regular file", path);
	if (status.st_size) {
		image->file = file_map(fd, status.st_size);
		if (!image->file.bytes)
			return error_set(err, errno, "cannot map %s", path);
	}
	region_get(image->file, 0, &image->header);

	const char *fault = header_fault(&image->header);

	if (fault) {
		elf_image_close(image);
		return error_set(err, 0, "%s %s", path, fault);
	}
	read_segments(image);
	read_sections(image);
	return true;
}

void elf_image_close(struct elf_image *image)
{
	file_unmap(image->file);
	vec_free(&image->segments);
	vec_free(&image->sections);
	*image = (struct elf_image){};
}

const Elf64_Shdr *elf_section_at(const struct elf_image *image, u64 index)
{
	return index < image->sections.count ? &image->sections.items[index] : nullptr;
}

const Elf64_Shdr *elf_section_named(const struct elf_image *image, const char *name)
{
	vec_each(section, &image->sections) {
		if (text_equal(region_string(image->section_names, section->sh_name), name))
			return section;
	}
	return nullptr;
}

const Elf64_Shdr *elf_section_of_type(const struct elf_image *image, u32 type)
{
	vec_each(section, &image->sections) {
		if (section->sh_type == type)
			return section;
	}
	return nullptr;
}

static struct region file_part(const struct elf_image *image, u64 offset, u64 size, u64 address)
{
	struct region part = region_part(image->file, offset, MIN(size, UINT64_MAX - address));

	part.address = address;
	return part.size ? part : (struct region){};
}

struct region elf_section_bytes(const struct elf_image *image, const Elf64_Shdr *section)
{
	if (!section || section->sh_type == SHT_NOBITS)
		return (struct region){};
	return file_part(image, section->sh_offset, MIN(section->sh_size, MAX_TABLE_BYTES),
			 section->sh_addr);
}

struct region elf_segment_bytes(const struct elf_image *image, const Elf64_Phdr *segment)
{
	return file_part(image, segment->p_offset, segment->p_filesz, segment->p_vaddr);
}

bool elf_next_note(struct region *notes, const char *owner, u32 type, struct region *content)
{
	Elf64_Nhdr note;

	while (region_get(*notes, 0, &note) && note.n_namesz) {
		u64 content_at = sizeof(note) + roundup((u64)note.n_namesz, NOTE_ALIGNMENT);
		bool wanted = note.n_type == type &&
			      text_equal(region_string(*notes, sizeof(note)), owner);

		*content = region_part(*notes, content_at, note.n_descsz);
		*notes = region_from(*notes,
				     content_at + roundup((u64)note.n_descsz, NOTE_ALIGNMENT));
		if (wanted && content->size == note.n_descsz)
			return true;
	}
	return false;
}

static bool find_build_id(struct region notes, struct region *id)
{
	return elf_next_note(&notes, ELF_NOTE_GNU, NT_GNU_BUILD_ID, id) &&
	       id->size <= MAX_BUILD_ID_BYTES;
}

struct region elf_build_id(const struct elf_image *image)
{
	struct region id;

	if (find_build_id(elf_section_bytes(image, elf_section_named(image, ".note.gnu.build-id")),
			  &id))
		return id;
	vec_each(segment, &image->segments) {
		if (segment->p_type == PT_NOTE &&
		    find_build_id(elf_segment_bytes(image, segment), &id))
			return id;
	}
	return (struct region){};
}

char *elf_build_id_text(struct region id)
{
	if (!id.size || id.size > MAX_BUILD_ID_BYTES)
		return nullptr;

	char *text = xmalloc(2 * id.size + 1);

	for (size_t i = 0; i < id.size; i++)
		sprintf(text + 2 * i, "%02x", id.bytes[i]);
	return text;
}
