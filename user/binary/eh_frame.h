/* Finds and parses the entries (FDEs) of .eh_frame, each of which describes one stretch of code. */
#pragma once

#include "binary/binary.h"

struct eh_frame;

struct fde {
	u64 start;
	u64 end;
	/* Call frame instructions: those of its CIE run first. */
	struct region common_instructions;
	struct region instructions;
	u64 code_alignment;
	s64 data_alignment;
	u8 pointer_encoding;
	bool is_signal_frame;
};

/* Never fails: a file without the section has no entries. Cheap where there is .eh_frame_hdr. */
struct eh_frame *eh_frame_open(struct binary *binary);
void eh_frame_close(struct eh_frame *frames); /* Accepts nullptr. */

/* The entry that covers an address. */
bool eh_frame_find(const struct eh_frame *frames, u64 address, struct fde *fde);
/* Where the first entry above an address starts, or UINT64_MAX. */
u64 eh_frame_next_start(const struct eh_frame *frames, u64 address);
