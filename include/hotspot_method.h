/*
 * The way from a Method to the Symbols that name it, for BPF and for user space. Define
 * method_read(context, address, size) first: an unsigned integer, or 0 if it is unreadable.
 */
#pragma once

#include "hotspot_method_layout.h"

static inline __attribute__((always_inline)) void method_symbols(const void *context,
								 const struct method_layout *layout,
								 __u64 method,
								 __u64 symbols[METHOD_PARTS])
{
	__u64 const_method = method_read(context, method + layout->const_method, 8);
	__u64 pool = method_read(context, const_method + layout->constants, 8);
	__u64 holder = method_read(context, pool + layout->pool_holder, 8);
	__u64 name = method_read(context, const_method + layout->name_index, 2);
	__u64 descriptor = method_read(context, const_method + layout->signature_index, 2);
	__u64 entries = pool + layout->pool_entries;

	symbols[METHOD_CLASS] = method_read(context, holder + layout->class_name, 8);
	/* Old pools tag an entry in its lowest bit. */
	symbols[METHOD_NAME] = method_read(context, entries + 8 * name, 8) & ~1ULL;
	symbols[METHOD_DESCRIPTOR] = method_read(context, entries + 8 * descriptor, 8) & ~1ULL;
}
