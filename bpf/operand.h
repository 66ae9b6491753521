/* Reads a site's operands. Only for SEC("uprobe.s") programs, as it may fault pages in. */
#pragma once

#include "common.h"
#include "site.h"

/* False if memory could not be read. */
extern int operand_read(const struct operand *operand, __u64 *value);

/* A register of the probed thread, by enum reg. */
static __always_inline long register_read(__u32 reg)
{
	__u64 *registers = (__u64 *)bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 word = reg - 1, value = 0;

	if (word < sizeof(struct pt_regs) / sizeof(value))
		bpf_probe_read_kernel(&value, sizeof(value), registers + word);
	return value;
}

static __always_inline bool site_has(const struct site *site, enum operand_use use)
{
	return site->operand_mask >> use & 1;
}

/* False, with `value` unchanged, if the site has no such operand or it cannot be read. */
static __always_inline bool site_read(const struct site *site, enum operand_use use, __u64 *value)
{
	return site_has(site, use) && operand_read(&site->operands[use], value);
}

/* Where the return address is. */
static __always_inline __u64 site_frame(const struct site *site, __u64 sp)
{
	return (site->frame_base == REG_SP ? sp : register_read(site->frame_base)) +
	       site->frame_offset;
}

/* Whether the site's filter, if it has one, lets this hit through. */
extern int site_filter_passes(const struct site *site);
