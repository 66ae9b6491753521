/* What the parts of the span programs share. */
#pragma once

#include "open_spans.h"
#include "fronted_hash.h"
#include "spans.h"

DEFINE_FRONTED_HASH(open_spans, struct span_key, struct open_span);

static __always_inline struct open_span *find_span(const struct span_key *key)
{
	return key->phase ? fronted_find(&open_spans_front, &open_spans, key) : nullptr;
}

/* The innermost span of each goroutine, by a key that has only its process and context. */
DEFINE_FRONTED_HASH(goroutines, struct span_key, struct span_key);

/* Where a thread is, for telling which spans are still around it. */
struct stack_place {
	__u64 position; /* Relative to `base`. */
	__u64 base;	/* The top of a goroutine's stack, which moves; else 0. */
	/* At a call instruction: what is about to be pushed at `position`. Else 0. */
	__u64 coming_return;
};

/* runtime.g begins with stack.lo and stack.hi. */
constexpr int GOROUTINE_STACK_TOP = 8;

/* The return trampoline begins a page, which a return address does once in 4,096 times. */
static __always_inline bool is_trampoline(__u64 address)
{
	const __u64 page_mask = 4095;

	return address && !(address & page_mask);
}

/* Whether the frame that opened a span is still there: an exception or longjmp leaves no trace. */
static __always_inline bool span_frame_is_intact(const struct open_span *span, __u64 frame)
{
	__u64 word = read_user_word(frame);

	return (word && word == span->return_address) || is_trampoline(word);
}

/* In span_nesting.bpf.c. Each moves `key` outwards until it names such a span, or none. */
extern int span_find_enclosing(struct span_key *key, const struct stack_place *place);
extern int span_find_label(struct span_key *key, __u32 label);

/* In span_labels.bpf.c. When a map is full, they return the phase and the label. */
extern int label_at(const struct site *site, __u32 label);
extern int nest_inside(__u32 parent, __u32 label);

/* In cycles.bpf.c. cycle_begin() returns the new cycle. */
extern int cycle_begin(const struct thread_state *thread, __u32 label, __u64 now_ns);
extern int cycle_end(const struct thread_state *thread, __u32 cycle, __u64 now_ns);
/* Whether the cycle is open. Its end then tells user space to look for merged spans. */
extern int cycle_admits_merge(__u32 process, __u32 cycle);
