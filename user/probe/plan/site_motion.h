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

/* For a site that runs once the return address has been popped. */
void site_move_past_return(struct site *site);
/* For a site that runs before a tail call: drops the operands that the callee may yet change. */
void site_drop_results(struct site *site);
