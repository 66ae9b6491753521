/*
 * Maps a file that somebody else may truncate. What is cut off reads as zeroes instead of
 * raising SIGBUS, and zeroes follow its end, so that every string in it ends. A mapping holds no
 * descriptor, and only the pages that are read take memory, which the kernel can reclaim.
 */
#pragma once

#include "binary/region.h"

/* A private, writable mapping. On failure it is empty and errno is set. */
struct region file_map(int fd, u64 size);
void file_unmap(struct region file);
