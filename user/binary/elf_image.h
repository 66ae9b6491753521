/*
 * The headers of one mapped ELF file: a program, a library or a debug file. They are copied, so
 * that what was checked cannot change. libelf gives no such promise for a file that is rewritten.
 */
#pragma once

#include <elf.h>

#include "binary/region.h"
#include "util/error.h"
#include "util/vec.h"

/* Only this much of a section or table is read: a sparse file can claim any size for free. */
constexpr u64 MAX_TABLE_BYTES = 512ULL << 20;

/* All zeroes is an image with nothing in it. */
struct elf_image {
	struct region file;
	Elf64_Ehdr header;
	VEC(Elf64_Phdr) segments;
	VEC(Elf64_Shdr) sections;
	struct region section_names;
};

bool elf_image_open(struct elf_image *image, int fd, const char *path, struct error *err);
void elf_image_close(struct elf_image *image);

/* Each returns nullptr if there is none. */
const Elf64_Shdr *elf_section_at(const struct elf_image *image, u64 index);
const Elf64_Shdr *elf_section_named(const struct elf_image *image, const char *name);
const Elf64_Shdr *elf_section_of_type(const struct elf_image *image, u32 type);

/* Empty for nullptr, and for a section that takes no room in the file. */
struct region elf_section_bytes(const struct elf_image *image, const Elf64_Shdr *section);
struct region elf_segment_bytes(const struct elf_image *image, const Elf64_Phdr *segment);

/* Takes notes off the front of `notes` up to the next one of this owner and type. */
bool elf_next_note(struct region *notes, const char *owner, u32 type, struct region *content);

/* Empty if it has none. */
struct region elf_build_id(const struct elf_image *image);
/* A build id in hex, or nullptr for an empty one. The caller frees it. */
char *elf_build_id_text(struct region id);
