/*
 * The state of a stack walk, and the records that carry its result.
 *
 * A walk that BPF finishes is one record_stack. One that misses a table is a record_walk, then
 * record_stack_copy for each page of the stack, then the record_stack with the frames so far.
 */
#pragma once

#include "hotspot_walk.h"
#include "record.h"
#include "stack_end.h"
#include "unwind_rule.h"
#include "x86_registers.h"

constexpr int STACK_PAGE_BYTES = 4096;
/* One for a sample, and one for the uprobe program that it interrupts. */
constexpr int WALKERS_PER_CPU = 2;
constexpr int MAX_USER_FRAMES = 2048;
constexpr int MAX_KERNEL_FRAMES = 127;
constexpr int MAX_STACK_WORDS = 4096;
/* The kernel's limit on return trampolines that are pending in one thread. */
constexpr int MAX_PENDING_RETURNS = 64;

/* What a step returns, if not an enum stack_end. */
enum {
	WALK_GOES_ON = 0x40,
	WALK_MISSED,
};

/*
 * A user frame is any words of its runtime's own data, then a word with their count, its
 * enum code_kind and an address inside the instruction that it is executing.
 */
constexpr int FRAME_ADDRESS_BITS = 56;
constexpr int FRAME_COUNT_BITS = 4;

static inline __u64 frame_word(enum code_kind kind, __u32 data_words, __u64 address)
{
	return ((__u64)kind << FRAME_COUNT_BITS | data_words) << FRAME_ADDRESS_BITS |
	       (address & ((1ULL << FRAME_ADDRESS_BITS) - 1));
}

static inline enum code_kind frame_word_kind(__u64 word)
{
	return word >> (FRAME_ADDRESS_BITS + FRAME_COUNT_BITS);
}

static inline __u32 frame_word_data_words(__u64 word)
{
	return word >> FRAME_ADDRESS_BITS & ((1 << FRAME_COUNT_BITS) - 1);
}

static inline __u64 frame_word_address(__u64 word)
{
	return word & ((1ULL << FRAME_ADDRESS_BITS) - 1);
}

/* RECORD_SAMPLE, RECORD_CALLERS and any other stack. Only the words in use are sent. */
struct record_stack {
	struct record_header header;
	__u64 period; /* From here to `cpu`: samples only. */
	__u32 nest;
	__u32 cycle;
	__u16 cpu;
	__u16 witness_unread; /* A mapped_code could not be checked. */
	__u32 code_serial;    /* Of the code_map that the walk used. */
	__u16 walker;	      /* Ties the records of one walk together. */
	__u16 word_count;
	__u8 kernel_frames;
	__u8 end;		      /* enum stack_end, or WALK_MISSED. */
	__u8 state;		      /* enum sample_state, where a runtime's walker knows it. */
	__u8 flags;		      /* enum sample_flags */
	__u64 words[MAX_STACK_WORDS]; /* Leaf first: kernel addresses, then user frames. */
};

/* Adds a frame with one word of data. False if the record is full. */
static inline bool record_push_pair(struct record_stack *record, __u64 data, __u64 word)
{
	__u64 count = record->word_count;

	if (count > MAX_STACK_WORDS - 2)
		return false;
	record->words[count] = data;
	record->words[count + 1] = word;
	record->word_count = count + 2;
	return true;
}

/* Steps through a record's user frames from the root: `word` points at each one's last. */
#define each_user_frame(word, record)                                        \
	for (const __u64 *word = (record)->words + (record)->word_count - 1; \
	     word >= (record)->words + (record)->kernel_frames;              \
	     word -= 1 + frame_word_data_words(*word))

/* The goroutine that a thread works for, and where it left its own stack. */
struct goroutine {
	__u64 stack_low;
	__u64 stack_high;
	__u64 sp;
	__u64 pc;
	__u64 system_stack_high; /* Of its thread, if Go made that stack itself. Or 0. */
};

/* A return address that the kernel has replaced with its trampoline's. */
struct pending_return {
	__u64 slot;
	__u64 address;
};

/* Where a thread may be while the kernel handles its breakpoint. */
struct walk_guess {
	__u64 ip;
	__u64 sp;
};

struct stack_walk {
	__u64 regs[REG_LIMIT]; /* By enum reg. Above the leaf, only ip, sp, bp and bx hold. */
	__u8 interrupted;      /* The frame is at ip, and not in the call before it. */
	__u8 skip_frame;       /* The next native frame is left out. */
	__u8 unreadable;       /* A read has failed. */
	__u8 guessing; /* The walk began at the first of `guesses`, and may need the second. */
	__u32 pending_count;
	struct walk_guess guesses[2];
	__u64 first_bp;
	__u64 first_bx;
	__u64 thread_pointer;
	/* The kernel's page with the return trampoline and the copies of probed instructions. */
	__u64 uprobe_page;
	__u64 trampoline_opcode; /* Its first byte. User space may not read that page. */
	__u64 copied_instruction;
	__u64 probed_instruction;
	struct goroutine goroutine;
	struct java_walk java;
	struct pending_return pending[MAX_PENDING_RETURNS]; /* Only those in use are sent. */
};

struct record_walk {
	struct record_header header;
	__u64 walker;
	__u64 mapped_pages; /* Counts of pages, which change when the process maps more code. */
	struct stack_walk walk;
};

/* Only the bytes in use are sent. */
struct record_stack_copy {
	struct record_header header;
	__u64 walker;
	__u64 address;
	__u8 bytes[STACK_PAGE_BYTES];
};
