/* Judges whether return addresses may be replaced in a process. */
#pragma once

#include "probe/function_plan.h"
#include "process/process.h"
#include "util/table.h"

struct trampoline_judge {
	bool kernel_is_safe;
	struct table hazards; /* By object id. */
};

void trampoline_judge_init(struct trampoline_judge *judge);
void trampoline_judge_free(struct trampoline_judge *judge);
void trampoline_judge_forget(struct trampoline_judge *judge, const struct object *object);

struct plan_rules trampoline_rules(struct trampoline_judge *judge, const struct process *process);

static inline bool plan_rules_allow_alike(const struct plan_rules *a, const struct plan_rules *b)
{
	return a->trampoline_harmless == b->trampoline_harmless &&
	       a->closed_trampoline_harmless == b->closed_trampoline_harmless;
}
