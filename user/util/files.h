#pragma once

#include "util/base.h"

/*
 * Opens a regular file for reading, and never a FIFO or device, which could block or act on being
 * opened. With a `root`, such as "/proc/812/root", no symlink or ".." leads out of it. Returns -1
 * and sets errno on failure.
 */
int open_regular(const char *root, const char *path);

/* A path to the very file that we have open, even if it was deleted. The caller frees it. */
char *path_of_fd(int fd);

/* All of a small text file, such as one in /proc, or nullptr. The caller frees it. */
char *file_read_text(const char *path);
/* The decimal number that such a file begins with, or `otherwise` if it cannot be read. */
u64 file_read_number(const char *path, u64 otherwise);
