/* Finds what stripping took out of a binary. Nothing is fetched over the network. */
#pragma once

#include "binary/internal.h"

/* Its separate debug file, by build id or .gnu_debuglink. An empty image if there is none. */
const struct elf_image *debug_file_of(struct binary *binary);

/* The file of DWARF that several share (dwz), by what .gnu_debugaltlink says of it. */
bool debug_file_open_shared(struct binary *binary, const char *name, struct region id,
			    struct elf_image *shared);

/* Unpacks the symbols of .gnu_debugdata. */
bool mini_debug_info_open(struct binary *binary, struct elf_image *image);
