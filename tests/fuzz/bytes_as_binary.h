#pragma once

#include <sys/mman.h>

#include "binary/binary.h"

/* nullptr if they are no ELF file. */
static inline struct binary *bytes_as_binary(const u8 *bytes, size_t size)
{
	scoped_fd fd = memfd_create("elf", 0);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	return binary_open(fd, "/nowhere/fuzzed", nullptr, &(struct error){});
}
