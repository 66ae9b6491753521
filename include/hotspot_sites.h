/* Finds what is at an address of the code cache, or in a Method, and remembers it. */
#pragma once

#include "x86_hotspot_code.h"

/*
 * A site is trusted without a look for up to 2^22 ns. To replace it, the JVM has to collect it,
 * make another at the same address, and run that.
 */
constexpr int LEASE_SHIFT = 22;
constexpr int MAX_SEGMENT_HOPS = 1024;
constexpr int FREE_SEGMENT = 0xff;
/* An entry barrier comes after the frame is built, but before the JVM calls it complete. */
constexpr int MAX_ENTRY_BARRIER_BYTES = 24;

/* The first eight characters of a blob's name. */
#define NAME_WORD(a, b, c, d, e, f, g, h)                                                        \
	((__u64)(a) | (__u64)(b) << 8 | (__u64)(c) << 16 | (__u64)(d) << 24 | (__u64)(e) << 32 | \
	 (__u64)(f) << 40 | (__u64)(g) << 48 | (__u64)(h) << 56)

/* An unsigned integer, or 0 if it is unreadable. */
WALK_INLINE __u64 hotspot_read(struct walker *walker, __u64 address, __u64 size)
{
	__u64 number = 0;

	return walker_read_bytes(walker, &number, size, address) ? number : 0;
}

WALK_INLINE __u64 method_read(const void *walker, __u64 address, __u64 size)
{
	return hotspot_read((struct walker *)walker, address, size);
}

#include "hotspot_method_identity.h"

WALK_INLINE bool hotspot_holds_code(const struct hotspot_walker *vm, __u64 address)
{
	return address - vm->layout.code_low < vm->layout.code_bytes;
}

WALK_INLINE bool hotspot_is_interpreter(const struct hotspot_walker *vm, __u64 address)
{
	return address - vm->layout.interpreter_low < vm->layout.interpreter_bytes;
}

WALK_INLINE bool hotspot_is_libjvm(const struct hotspot_walker *vm, __u64 address)
{
	return address - vm->layout.libjvm_low < vm->layout.libjvm_bytes;
}

struct segment_search {
	struct walker *walker;
	__u64 entry;
	__u64 hop;
};

/* Each byte of a segment map says how far back to go towards the start of its block. */
static long hotspot_hop_back(__u32 index, struct segment_search *search)
{
	__u8 hop;

	if (!walker_read_bytes(search->walker, &hop, sizeof(hop), search->entry))
		hop = FREE_SEGMENT;
	search->hop = hop;
	search->entry -= hop;
	return !hop || hop == FREE_SEGMENT;
}

WALK_INLINE bool hotspot_blob_is_used(struct walker *walker, __u64 blob)
{
	const struct blob_layout *layout = &walker_hotspot(walker)->layout.blob;

	return hotspot_read(walker, blob - layout->block_header_bytes + layout->block_used, 1) == 1;
}

/* The CodeBlob around an address, or 0. */
WALK_INLINE __u64 hotspot_find_blob(struct walker *walker, __u64 pc)
{
	const struct hotspot_layout *layout = &walker_hotspot(walker)->layout;
	__u64 shift = layout->blob.segment_shift % 64, low = 0, map = 0;

	for (int i = 0; i < MAX_CODE_HEAPS; i++) {
		if (pc >= layout->heaps[i].low && pc < layout->heaps[i].high) {
			low = layout->heaps[i].low;
			map = layout->heaps[i].segment_map;
			break;
		}
	}

	struct segment_search search = { walker, map + ((pc - low) >> shift), FREE_SEGMENT };

	walk_repeat(MAX_SEGMENT_HOPS, hotspot_hop_back, &search);

	__u64 blob = low + ((search.entry - map) << shift) + layout->blob.block_header_bytes;

	return !search.hop && hotspot_blob_is_used(walker, blob) ? blob : 0;
}

WALK_FUNCTION int hotspot_blob_kind(__u64 name)
{
	switch (name) {
	case NAME_WORD('n', 'm', 'e', 't', 'h', 'o', 'd', 0):
	case NAME_WORD('n', 'a', 't', 'i', 'v', 'e', ' ', 'n'):
		return SITE_COMPILED;
	case NAME_WORD('v', 't', 'a', 'b', 'l', 'e', ' ', 'c'):
	case NAME_WORD('I', 'n', 'l', 'i', 'n', 'e', 'C', 'a'):
		return SITE_FRAMELESS_STUB;
	case NAME_WORD('I', '2', 'C', '/', 'C', '2', 'I', ' '):
	case NAME_WORD('M', 'e', 't', 'h', 'o', 'd', 'H', 'a'):
		return SITE_ADAPTER;
	case NAME_WORD('u', 'p', 'c', 'a', 'l', 'l', '_', 's'):
	case NAME_WORD('U', 'p', 'c', 'a', 'l', 'l', 'S', 't'):
		return SITE_UPCALL_STUB;
	default:
		return SITE_STUB;
	}
}

/* An address in the blob whose header is in the window. */
WALK_FUNCTION __u64 hotspot_code_address(struct walker *walker, __u64 blob, __u64 offset,
					 __u64 size)
{
	if (!walker)
		return 0;

	const struct hotspot_walker *vm = walker_hotspot(walker);

	if (size == sizeof(__u64))
		return window_u64(vm, offset);
	if (size == sizeof(__u32))
		return blob + (__s32)window_u32(vm, offset);
	return blob + window_u32(vm, vm->layout.blob.code.offset) + window_u16(vm, offset);
}

WALK_INLINE __u64 hotspot_locate(struct walker *walker, __u64 blob, const struct code_field *field)
{
	return hotspot_code_address(walker, blob, field->offset, field->size);
}

/* Adds what an nmethod's header, which is in the window, says about a site. */
WALK_INLINE int hotspot_describe_compiled(struct walker *walker, struct java_site *site, __u64 at)
{
	const struct hotspot_walker *vm = walker_hotspot(walker);
	const struct blob_layout *layout = &vm->layout.blob;
	__u64 pc = site->address, blob = site->base;
	__u64 complete = hotspot_locate(walker, blob, &layout->code) +
			 (__s16)window_u16(vm, layout->frame_complete);

	site->identity = window_u32(vm, layout->compile_id);
	if (pc == hotspot_locate(walker, blob, &layout->deopt_handlers[0]) ||
	    pc == hotspot_locate(walker, blob, &layout->deopt_handlers[1])) {
		site->kind = SITE_DEOPT_HANDLER;
		site->follows_call = true;
	} else if (!site->size || pc <= hotspot_locate(walker, blob, &layout->verified_entry) ||
		   (site->stage == STAGE_BUILT && pc + MAX_ENTRY_BARRIER_BYTES < complete)) {
		site->stage = STAGE_ABSENT;
	} else if (pc >= blob + window_u32(vm, layout->stubs)) {
		/* The method has called one of its own trampolines to the interpreter. */
		site->kind = SITE_FRAMELESS_STUB;
	} else if (site->stage == STAGE_BUILT) {
		site->size += x86_pending_pops(at);
	}
	return 0;
}

WALK_INLINE int hotspot_describe_code(struct walker *walker, struct java_site *site)
{
	struct hotspot_walker *vm = walker_hotspot(walker);
	const struct blob_layout *layout = &vm->layout.blob;
	__u64 code[2];

	site->base = hotspot_find_blob(walker, site->address);
	if (!site->base || !walker_read_bytes(walker, &vm->window, WINDOW_USED_BYTES, site->base) ||
	    !walker_read_bytes(walker, code, sizeof(code), site->address - WORD_BYTES))
		return 0;

	__s32 frame_words = window_u32(vm, layout->frame_words);

	site->size = frame_words > 0 ? frame_words : 0;
	site->follows_call = x86_ends_in_call(code[0]);
	site->stage = x86_frame_stage(code[0], code[1], (__u64)site->size * WORD_BYTES);
	site->kind =
		hotspot_blob_kind(hotspot_read(walker, window_u64(vm, layout->name), WORD_BYTES));
	return site->kind == SITE_COMPILED ? hotspot_describe_compiled(walker, site, code[1]) : 0;
}

WALK_FUNCTION int hotspot_describe_method(struct walker *walker, struct java_site *site)
{
	if (!walker || !site)
		return 0;

	const struct hotspot_layout *layout = &walker_hotspot(walker)->layout;
	__u64 constant = hotspot_read(walker, site->address + layout->method.const_method, 8);

	site->identity = constant ? method_identity(walker, &layout->method, site->address) : 0;
	if (!site->identity)
		return 0;
	site->kind = SITE_METHOD;
	site->base = constant + layout->bytecodes;
	site->size = hotspot_read(walker, constant + layout->bytecode_size, sizeof(__u16));
	return 0;
}

/* A collection ends it early: on a small heap, one can unload a class in less than a lease. */
WALK_INLINE __u32 hotspot_lease(struct walker *walker)
{
	return (walker_record(walker)->header.time_ns >> LEASE_SHIFT) +
	       walker_hotspot(walker)->collections;
}

WALK_FUNCTION int hotspot_refresh(struct walker *walker, struct java_site *site, __u64 address)
{
	if (!walker || !site)
		return 0;

	struct hotspot_walker *vm = walker_hotspot(walker);
	bool is_known = site->address == address && site->process == vm->layout.process;

	site->lease = hotspot_lease(walker);
	if (is_known && site->kind == SITE_COMPILED &&
	    hotspot_read(walker, site->base + vm->layout.blob.compile_id, 4) == site->identity &&
	    hotspot_blob_is_used(walker, site->base))
		return 0;
	*site = (struct java_site){ address, 0, vm->layout.process, site->lease };
	if (hotspot_holds_code(vm, address))
		hotspot_describe_code(walker, site);
	else
		hotspot_describe_method(walker, site);
	hotspot_meet(vm, site);
	return 0;
}

/* For a pc in the code cache, or a Method. The next call may overwrite the result. */
WALK_INLINE const struct java_site *hotspot_site(struct walker *walker, __u64 address)
{
	const __u64 fibonacci = 0x9e3779b97f4a7c15ULL;
	struct hotspot_walker *vm = walker_hotspot(walker);
	struct java_site *site = &vm->sites[address * fibonacci >> (64 - SITE_CACHE_BITS)];

	if (site->address != address || site->lease != hotspot_lease(walker) ||
	    site->process != vm->layout.process)
		hotspot_refresh(walker, site, address);
	return site;
}
