#pragma once

#include "util/base.h"

/*
 * Opens a regular file for reading, and never a FIFO or device, which could block or act on being
 * opened. With a `root`, such as "/proc/812/root", no symlink or ".." leads out of it. Returns -1
 * and sets errno on failure.
 */
int open_regular(const char *root, const char *path);
