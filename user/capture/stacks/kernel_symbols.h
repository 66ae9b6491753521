/* The names of the kernel's functions. */
#pragma once

#include "util/base.h"

struct kernel_symbols;

/* Reads a file in the format of /proc/kallsyms. With nullptr, or hidden addresses, it is empty. */
struct kernel_symbols *kernel_symbols_read(FILE *file);
void kernel_symbols_free(struct kernel_symbols *symbols); /* Accepts nullptr. */

/* nullptr if no function is known to lie there. */
const char *kernel_symbol_at(const struct kernel_symbols *symbols, u64 address);
