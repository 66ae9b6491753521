/* Source positions and inlining, from DWARF or .gopclntab. */
#pragma once

#include "binary/binary.h"

constexpr int MAX_INLINE_DEPTH = 64;

struct source_frame {
	const char *function; /* Maybe mangled. nullptr for the last frame: that is the symbol's. */
	const char *file;     /* Or nullptr. */
	u32 line;
};

/* Fills in the frames at an address, innermost first. Returns 0 where nothing is known. */
size_t source_frames_at(struct binary *binary, u64 address, struct source_frame *frames,
			size_t capacity);
