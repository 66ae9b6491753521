/* Moves a site across an instruction, so that its frame and operands keep their values. */
#pragma once

#include "probe/plan/x86_instruction.h"
#include "site.h"

/* For each register: the one whose value at the function's entry it now holds, plus `addend`. */
struct holdings {
	struct register_move of[REG_COUNT];
	bool memory_changed;
};

struct holdings holdings_at_entry(void);
void holdings_advance(struct holdings *holdings, const struct instruction *instruction);

/* Both return false, and spoil the site, if a value cannot be had at the new place. */
bool site_move_from_entry(struct site *site, const struct holdings *holdings);
bool site_move_before(struct site *site, const struct instruction *instruction);

/* For a site whose ip or sp is this much higher than its operands assume. */
void site_shift_register(struct site *site, enum reg reg, s64 distance);
bool site_reads_register(const struct site *site, enum reg reg);
