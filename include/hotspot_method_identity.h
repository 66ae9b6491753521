/*
 * Once a class is unloaded, another's Method can take the same address. This tells them apart.
 * Define method_read() first, as for hotspot_method.h.
 */
#pragma once

#include "hotspot_method.h"

/* 0 if there is no Method at this address. */
static inline __attribute__((always_inline)) __u32
method_identity(const void *context, const struct method_layout *layout, __u64 method)
{
	const __u64 multiplier = 0x9e3779b97f4a7c15ULL;
	__u64 symbols[METHOD_PARTS];

	method_symbols(context, layout, method, symbols);
	if (method_read(context, symbols[METHOD_DESCRIPTOR] + layout->symbol_body, 1) != '(')
		return 0;

	/* Symbols are recycled too, and the names of generated classes differ at their ends. */
	__u64 length = method_read(context, symbols[METHOD_CLASS] + layout->symbol_length, 2);
	__u64 hash =
		method_read(context, symbols[METHOD_CLASS] + layout->symbol_body + length - 8, 8);

	if (!length)
		return 0;
	if (length < 8)
		hash >>= 8 * (8 - length);
	for (int part = 0; part < METHOD_PARTS; part++)
		hash = (hash ^ hash >> 32 ^ symbols[part]) * multiplier;
	return hash >> 32 | 1;
}
