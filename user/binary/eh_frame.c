#include "binary/eh_frame.h"

#include <dwarf.h>
#include <elf.h>

#include "binary/eh_frame_cursor.h"
#include "util/sorted.h"
#include "util/vec.h"

constexpr int FORMAT_MASK = 0x0f;
constexpr int BASE_MASK = 0x70;
constexpr int HEADER_VERSION = 1;
constexpr int HEADER_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4;
constexpr int MAX_AUGMENTATION = 8;

/* As in .eh_frame_hdr: both are distances from `base`. */
struct index_entry {
	s32 code;
	s32 fde;
};

struct eh_frame {
	struct binary *binary;
	u64 base;
	struct region index;
	VEC(struct index_entry) own_index; /* For a file with no .eh_frame_hdr. */
};

static u64 read_format(struct eh_cursor *cursor, u8 format)
{
	switch (format) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return eh_fixed(cursor, 8);
	case DW_EH_PE_udata4:
		return eh_fixed(cursor, 4);
	case DW_EH_PE_sdata4:
		return (s32)eh_fixed(cursor, 4);
	case DW_EH_PE_udata2:
		return eh_fixed(cursor, 2);
	case DW_EH_PE_sdata2:
		return (s16)eh_fixed(cursor, 2);
	case DW_EH_PE_uleb128:
		return eh_unsigned(cursor);
	case DW_EH_PE_sleb128:
		return eh_signed(cursor);
	default:
		cursor->failed = true;
		return 0;
	}
}

u64 eh_pointer(struct eh_cursor *cursor, u8 encoding)
{
	u64 base = (encoding & BASE_MASK) == DW_EH_PE_pcrel ? cursor->rest.address : 0;

	return base + read_format(cursor, encoding & FORMAT_MASK);
}

/* What follows the length of the CIE or FDE at an address. */
static struct eh_cursor entry_at(struct binary *binary, u64 address)
{
	struct eh_cursor cursor = { binary_read(binary, address, UINT64_MAX) };
	u64 length = eh_fixed(&cursor, 4);

	if (length == UINT32_MAX)
		length = eh_fixed(&cursor, 8);

	struct region body = eh_take(&cursor, length);

	return (struct eh_cursor){ body, cursor.failed };
}

static void parse_augmentation(const char *letters, struct region bytes, struct fde *fde)
{
	struct eh_cursor data = { bytes };

	for (; *letters; letters++) {
		if (*letters == 'R')
			fde->pointer_encoding = eh_fixed(&data, 1);
		else if (*letters == 'P')
			eh_pointer(&data, eh_fixed(&data, 1));
		else if (*letters == 'L')
			eh_fixed(&data, 1);
		else if (*letters == 'S')
			fde->is_signal_frame = true;
	}
}

static bool parse_cie(struct eh_cursor cie, struct fde *fde, bool *augmented)
{
	char letters[MAX_AUGMENTATION + 1] = "";

	if (eh_fixed(&cie, 4) != 0)
		return false;
	eh_fixed(&cie, 1); /* The version. */
	for (size_t i = 0; i < MAX_AUGMENTATION && (letters[i] = eh_fixed(&cie, 1)); i++)
		;
	fde->code_alignment = eh_unsigned(&cie);
	fde->data_alignment = eh_signed(&cie);
	eh_unsigned(&cie); /* The return address column, which the ABI fixes. */
	*augmented = letters[0] == 'z';
	if (*augmented)
		parse_augmentation(letters + 1, eh_block(&cie), fde);
	fde->common_instructions = cie.rest;
	return !cie.failed && (*augmented || !letters[0]);
}

static bool parse_fde(struct binary *binary, struct eh_cursor cursor, struct fde *fde)
{
	u64 here = cursor.rest.address;
	u64 cie_distance = eh_fixed(&cursor, 4);
	bool augmented;

	*fde = (struct fde){};
	if (!cie_distance || !parse_cie(entry_at(binary, here - cie_distance), fde, &augmented))
		return false;
	fde->start = eh_pointer(&cursor, fde->pointer_encoding);
	fde->end = fde->start + read_format(&cursor, fde->pointer_encoding & FORMAT_MASK);
	if (augmented)
		eh_block(&cursor);
	fde->instructions = cursor.rest;
	return !cursor.failed && fde->start < fde->end;
}

static bool use_header(struct eh_frame *frames)
{
	struct eh_cursor header = { binary_segment(frames->binary, PT_GNU_EH_FRAME) };

	frames->base = header.rest.address;

	u8 version = eh_fixed(&header, 1);
	u8 section_encoding = eh_fixed(&header, 1);
	u8 count_encoding = eh_fixed(&header, 1);
	u8 table_encoding = eh_fixed(&header, 1);

	eh_pointer(&header, section_encoding);
	frames->index =
		eh_take(&header, eh_pointer(&header, count_encoding) * sizeof(struct index_entry));
	return !header.failed && version == HEADER_VERSION &&
	       table_encoding == HEADER_TABLE_ENCODING;
}

static int compare_entries(const void *a, const void *b)
{
	return COMPARE(((const struct index_entry *)a)->code,
		       ((const struct index_entry *)b)->code);
}

static void build_index(struct eh_frame *frames)
{
	struct region section = binary_section(frames->binary, ".eh_frame");

	frames->base = section.address;
	for (u64 at = section.address; at - section.address < section.size;) {
		struct eh_cursor entry = entry_at(frames->binary, at);
		struct fde fde;

		if (entry.failed || !entry.rest.size)
			break;
		if (parse_fde(frames->binary, entry, &fde))
			vec_push(&frames->own_index,
				 { fde.start - frames->base, at - frames->base });
		at = entry.rest.address + entry.rest.size;
	}
	vec_sort(&frames->own_index, compare_entries);
	frames->index = (struct region){
		.bytes = (const u8 *)frames->own_index.items,
		.size = frames->own_index.count * sizeof(struct index_entry),
	};
}

struct eh_frame *eh_frame_open(struct binary *binary)
{
	struct eh_frame *frames = xcalloc(1, sizeof(*frames));

	frames->binary = binary;
	if (!use_header(frames))
		build_index(frames);
	return frames;
}

void eh_frame_close(struct eh_frame *frames)
{
	if (frames)
		vec_free(&frames->own_index);
	free(frames);
}

static u64 entry_start(const struct eh_frame *frames, size_t index)
{
	struct index_entry entry;

	region_item(frames->index, index, &entry);
	return frames->base + entry.code;
}

/* How many entries start at or below an address. */
static size_t entries_up_to(const struct eh_frame *frames, u64 address)
{
	return count_leading(frames->index.size / sizeof(struct index_entry), i,
			     entry_start(frames, i) <= address);
}

bool eh_frame_find(const struct eh_frame *frames, u64 address, struct fde *fde)
{
	size_t count = entries_up_to(frames, address);
	struct index_entry entry;

	return count && region_item(frames->index, count - 1, &entry) &&
	       parse_fde(frames->binary, entry_at(frames->binary, frames->base + entry.fde), fde) &&
	       fde->start <= address && address < fde->end;
}

u64 eh_frame_next_start(const struct eh_frame *frames, u64 address)
{
	struct index_entry entry;

	if (!region_item(frames->index, entries_up_to(frames, address), &entry))
		return UINT64_MAX;
	/* A damaged index may be out of order. */
	return frames->base + entry.code > address ? frames->base + entry.code : UINT64_MAX;
}
