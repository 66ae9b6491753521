/*
 * The kernel replaces a return address a moment before it files the original, and forgets that a
 * moment before it puts it back. A few percent of a busy probe's samples fall in those moments, so
 * the probes on either side note the address.
 */
#pragma once

#include "common.h"
#include "stack_walk.h"

constexpr int FRESH_RETURNS = 1024;

extern const volatile bool is_sampling;

DEFINE_ARRAY(fresh_returns, struct pending_return, FRESH_RETURNS);

/* nullptr unless we are sampling. Threads may share one, but not their slots' addresses. */
static __always_inline struct pending_return *fresh_return(void)
{
	return is_sampling
		       ? array_at(&fresh_returns, (__u32)bpf_get_current_pid_tgid() % FRESH_RETURNS)
		       : nullptr;
}

static __always_inline void note_return_at_entry(__u64 slot)
{
	struct pending_return *fresh = fresh_return();

	if (fresh) {
		fresh->slot = slot;
		bpf_probe_read_user(&fresh->address, sizeof(fresh->address), (void *)slot);
	}
}

static __always_inline void note_return_at_trampoline(void)
{
	struct pending_return *fresh = fresh_return();

	if (fresh) {
		const struct pt_regs *regs = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());

		*fresh = (struct pending_return){ regs->sp - WORD_BYTES, regs->ip };
	}
}
