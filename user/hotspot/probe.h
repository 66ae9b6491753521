/* What a part of the JVM source wants to read at a place in libjvm, and what it is then given. */
#pragma once

#include "probe/resolve/x86_arguments.h"

#include "hotspot_probes.h"

constexpr int REGISTER_ARGUMENTS = 6;

struct probe_value {
	struct operand operand; /* As at the function's first instruction. */
	enum jvm_copy copy;
	u16 copy_bytes;
	/* At a USDT point, the operand is instead this argument, counting from 1... */
	u8 usdt_argument;
	/* ...or, if this is set, the object whose field at `usdt_field` that argument is. */
	u16 usdt_field;
};

struct hit {
	u32 thread; /* In the catalog. */
	u64 time_ns;
	u64 values[JVM_VALUES]; /* 0 where unreadable. */
	u32 unreadable;		/* A bit for each. */
	struct {
		const u8 *bytes;
		size_t size;
	} copies[JVM_VALUES];
};

enum probe_place {
	AT_ENTRY,
	AT_ENTRY_OF_CLONES, /* The compiler may have split it, and callers may enter a part. */
	/*
	 * The entry of a function that is not virtual, and has no values on the stack. If a probe
	 * in it would be single-stepped, its calls are probed instead, which the kernel emulates.
	 */
	AT_ENTRY_OR_CALLS,
	AT_EXIT,
	AT_USDT,
};

struct probe {
	const char *name; /* A mangled function, or a USDT point. */
	void (*handle)(void *owner, const struct hit *hit); /* nullptr if no hit has to be sent. */
	struct probe_value values[JVM_VALUES];
	enum probe_place place;
	u32 times_actions; /* enum jvm_actions */
	/* If there is a filter, only hits where it equals `wanted` count. */
	struct operand filter;
	s64 wanted;
	/*
	 * With AT_ENTRY_OR_CALLS: calls from functions that have this in their name are not worth
	 * a probe. They are left out for all such probes, or else for none.
	 */
	const char *idle_callers;

	/* jvm_add_probes() fills these in. */
	void *owner;
	const char *feature;
};

/* An integer or pointer argument, counting `this` as 0. */
static inline struct operand operand_argument(u32 index, u8 size)
{
	struct operand operand = argument_location(CONVENTION_C, index);

	operand.size = size;
	return operand;
}

/* The first word of a structure that is passed by value, where no other argument is in memory. */
static inline struct operand operand_by_value(void)
{
	return operand_argument(REGISTER_ARGUMENTS, sizeof(u64));
}

/* A field of the object that `pointer` points at. */
static inline struct operand operand_field(struct operand pointer, s64 offset, u8 size)
{
	pointer.offset[pointer.loads++] += offset;
	pointer.size = size;
	return pointer;
}

static inline struct operand operand_global(u64 address, u8 size)
{
	return operand_field((struct operand){}, address, size);
}

static inline struct operand pointer_argument(u32 index)
{
	return operand_argument(index, sizeof(u64));
}

/* What a pointer or reference argument points at: an object's vtable, or a Ticks' nanoseconds. */
static inline struct operand word_at_argument(u32 index)
{
	return operand_field(pointer_argument(index), 0, sizeof(u64));
}

static inline struct probe_value usdt_text(u8 argument)
{
	return (struct probe_value){ .copy = COPY_STRING, .usdt_argument = argument };
}

/* A COPY_STRING, or nullptr. */
static inline const char *hit_text(const struct hit *hit, u32 index)
{
	size_t size = hit->copies[index].size;

	return size && !hit->copies[index].bytes[size - 1] ? (const char *)hit->copies[index].bytes
							   : nullptr;
}

/* An unsigned field of a COPY_BYTES, or 0. */
static inline u64 hit_field(const struct hit *hit, u32 index, s32 offset, size_t size)
{
	u64 field = 0;

	if (offset >= 0 && offset + size <= hit->copies[index].size)
		memcpy(&field, hit->copies[index].bytes + offset, size);
	return field;
}
