#include "capture/spans/trampoline_rules.h"

#include "probe/stack_hazard.h"
#include "probe/x86_seccomp.h"

void trampoline_judge_init(struct trampoline_judge *judge)
{
	*judge = (struct trampoline_judge){ !seccomp_sees_trampoline(), TABLE(u32, bool) };
}

void trampoline_judge_free(struct trampoline_judge *judge)
{
	table_free(&judge->hazards);
}

void trampoline_judge_forget(struct trampoline_judge *judge, const struct object *object)
{
	table_remove(&judge->hazards, &object->id);
}

/* Code that we cannot read, like a JIT's, may do anything. */
static bool is_hazard(struct trampoline_judge *judge, struct object *object)
{
	if (!object)
		return true;
	if (object->path[0] == '[')
		return false;

	bool *known = table_find(&judge->hazards, &object->id);

	if (!known) {
		known = table_put(&judge->hazards, &object->id);
		*known = !object_binary(object) || stack_hazard(object_binary(object));
	}
	return *known;
}

struct plan_rules trampoline_rules(struct trampoline_judge *judge, const struct process *process)
{
	struct plan_rules rules = { .trampoline_harmless = judge->kernel_is_safe };

	vec_each(mapping, &process->mappings)
		rules.trampoline_harmless =
			rules.trampoline_harmless && !is_hazard(judge, mapping->object);
	return rules;
}
