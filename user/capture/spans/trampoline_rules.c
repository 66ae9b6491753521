#include "capture/spans/trampoline_rules.h"

#include "probe/stack_hazard.h"
#include "probe/x86_seccomp.h"

enum hazard {
	HAZARD_NONE,
	HAZARD_WHEN_CALLED,
	HAZARD_ANYWHERE,
};

void trampoline_judge_init(struct trampoline_judge *judge)
{
	*judge = (struct trampoline_judge){ !seccomp_sees_trampoline(), TABLE(u32, enum hazard),
					    TABLE(u32, enum hazard) };
}

void trampoline_judge_free(struct trampoline_judge *judge)
{
	table_free(&judge->hazards);
	table_free(&judge->shared);
}

void trampoline_judge_forget(struct trampoline_judge *judge, const struct object *object)
{
	table_remove(&judge->hazards, &object->id);
	table_remove(&judge->shared, &object->id);
}

static enum hazard hazard_of_file(struct binary *binary)
{
	if (binary && !stack_hazard(binary))
		return HAZARD_NONE;
	return binary && !stack_hazard_in_signals(binary) ? HAZARD_WHEN_CALLED : HAZARD_ANYWHERE;
}

/* Code that we cannot read, like a JIT's, may do anything. */
static enum hazard hazard_of(struct trampoline_judge *judge, struct object *object)
{
	if (!object)
		return HAZARD_ANYWHERE;
	if (object->path[0] == '[')
		return HAZARD_NONE;

	enum hazard *known = table_find(&judge->hazards, &object->id);

	if (!known) {
		known = table_put(&judge->hazards, &object->id);
		*known = hazard_of_file(object_binary(object));
	}
	return *known;
}

static enum hazard worst_in(struct trampoline_judge *judge, const struct process *process)
{
	enum hazard worst = judge->kernel_is_safe ? HAZARD_NONE : HAZARD_ANYWHERE;

	vec_each(mapping, &process->mappings) {
		if (worst != HAZARD_ANYWHERE)
			worst = MAX(worst, hazard_of(judge, mapping->object));
	}
	return worst;
}

static struct plan_rules rules_under(enum hazard worst)
{
	return (struct plan_rules){ .trampoline_harmless = worst == HAZARD_NONE,
				    .closed_trampoline_harmless = worst != HAZARD_ANYWHERE };
}

struct plan_rules trampoline_rules(struct trampoline_judge *judge, const struct process *process)
{
	return rules_under(worst_in(judge, process));
}

bool trampoline_judge_admit(struct trampoline_judge *judge, const struct process *process,
			    const struct object *object)
{
	enum hazard worst = worst_in(judge, process);
	enum hazard *shared = table_put(&judge->shared, &object->id), before = *shared;

	*shared = MAX(before, worst);
	return worst > before;
}

struct plan_rules trampoline_rules_in_file(const struct trampoline_judge *judge,
					   const struct object *object)
{
	return rules_under(*(const enum hazard *)table_find(&judge->shared, &object->id));
}
