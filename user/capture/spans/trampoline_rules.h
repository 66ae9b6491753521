/* Judges whether return addresses may be replaced in a process. */
#pragma once

#include "probe/function_plan.h"
#include "process/process.h"
#include "util/table.h"

struct trampoline_judge {
	bool kernel_is_safe;
	struct table hazards; /* By object id. */
	struct table
		shared; /* By object id: the worst hazard of any process that it is probed in. */
};

void trampoline_judge_init(struct trampoline_judge *judge);
void trampoline_judge_free(struct trampoline_judge *judge);
void trampoline_judge_forget(struct trampoline_judge *judge, const struct object *object);

/* For a process that is traced alone. */
struct plan_rules trampoline_rules(struct trampoline_judge *judge, const struct process *process);

/*
 * A return probe replaces the return address in every process that traps at its instruction,
 * whichever process it was attached to. So a file has one set of rules: those of the most fragile
 * process that it has been probed in. Returns whether this process has made them stricter.
 */
bool trampoline_judge_admit(struct trampoline_judge *judge, const struct process *process,
			    const struct object *object);
struct plan_rules trampoline_rules_in_file(const struct trampoline_judge *judge,
					   const struct object *object);

static inline bool plan_rules_allow_alike(const struct plan_rules *a, const struct plan_rules *b)
{
	return a->trampoline_harmless == b->trampoline_harmless &&
	       a->closed_trampoline_harmless == b->closed_trampoline_harmless;
}
