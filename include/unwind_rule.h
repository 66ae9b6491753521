/* How to get from a frame to its caller, and the maps in which BPF finds that for an address. */
#pragma once

#include "x86_registers.h"

/* The CFA is the caller's stack pointer. The return address is the word below it. */
enum rule_kind {
	RULE_NONE,	  /* There is no way on. */
	RULE_UNDESCRIBED, /* The file does not say. User space tries to tell from the code. */
	RULE_ENTRY,	  /* The thread began here. */
	RULE_FRAME,	  /* CFA = base + offset. */
	RULE_PREEMPTED,	  /* The same, but a runtime forged the call: the caller was interrupted. */
	RULE_CLONED,	  /* Just after clone(): RULE_ENTRY if that returned 0, else RULE_FRAME. */
	RULE_INDIRECT,	  /* CFA = [base + offset] + `detail` words. */
	RULE_PLT, /* CFA = base + offset, and a word more from byte `detail` of a 16-byte stub. */
	RULE_RETURN_IN_REGISTER, /* CFA = base + offset. The return address is in `detail`. */
	RULE_SIGNAL,		 /* The kernel saved every register here. */
	RULE_GO_SWITCH,		 /* RULE_FRAME on a goroutine's stack; elsewhere go on with that. */
	RULE_GO_SCHEDULER,	 /* The same, but the stack ends here if there is no goroutine. */
};

constexpr int RULE_OFFSET_BITS = 27;

struct unwind_rule {
	__s32 offset : RULE_OFFSET_BITS;
	__u32 base : 5; /* enum reg */
	__u8 kind;
	__u8 detail;
	/*
	 * Where the caller's register is. 0: unchanged. -N: N words below the CFA. N: N - 1 words
	 * below the frame pointer, which is how realigned frames put it.
	 */
	__s8 saved_bp;
	__s8 saved_bx;
};

constexpr int CODE_PAGE_BYTES = 4096;
constexpr int MAX_RULE_PARTS = 64 * 1024;
/* With the kernel's overhead, a part then just fits an allocation of 512 bytes. */
constexpr int RULES_PER_PART = 42;
constexpr int MAX_PARTS_PER_PAGE = CODE_PAGE_BYTES / RULES_PER_PART + 1;

/* The `rule_parts` map holds the rules for each page of a file, in as many parts as it takes. */
struct rule_part_key {
	__u32 object;
	__u32 page;
	__u32 part;
};

struct rule_part {
	__u16 count;
	__u16 end; /* Like `starts`, a position in the page. */
	__u16 starts[RULES_PER_PART];
	struct unwind_rule rules[RULES_PER_PART];
};

/* Which walker takes the frames in a stretch of code. */
enum code_kind {
	CODE_NATIVE,	/* An ELF file's. */
	CODE_GENERATED, /* Anything else: it is taken to keep a frame pointer. */
	CODE_HOTSPOT,	/* A JVM's code cache. */
	CODE_UNMAPPED,
	CODE_MISSED, /* BPF has not been told yet. */
};

struct mapped_code {
	__u64 start;
	__u64 end;
	__u32 kind;
	__u32 object;
	__u32 first_page; /* In the file. */
	/*
	 * Nothing tells BPF that a library was replaced by another. So once in a walk it checks
	 * that a word of the build id is still this far from `start`. 0 for no check.
	 */
	__s32 witness_distance;
	__u32 witness;
	__u32 padding;
};

constexpr int MAX_CODE_MAPS = 16 * 1024;
constexpr int MAX_MAPPED_CODE = 100;

/* The `code_maps` map, by process id. A process gets one when a walk first misses it. */
struct code_map {
	__u32 serial; /* Not 0, and new with every change to any process's map. */
	__u32 count;
	/* While record_walk.mapped_pages equals this, there is no code but what is listed. */
	__u64 complete_at_pages;
	struct mapped_code ranges[MAX_MAPPED_CODE]; /* In address order. */
};
