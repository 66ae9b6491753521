#include "capture/stacks/copied_walk.h"

#include "binary/x86_frame_scan.h"
#include "walker_hooks.h"

/* How far above a function that never returns we look for the thread's first frame. */
constexpr int MAX_WORDS_TO_ENTRY = 12;

struct walker {
	struct copied_walk *copy;
	const struct walk_surroundings *around;
	struct record_stack *record;
	struct hotspot_walker *hotspot;
	size_t last_extent;
};

WALK_INLINE struct stack_walk *walker_state(struct walker *walker)
{
	return &walker->copy->walk;
}

WALK_INLINE struct record_stack *walker_record(struct walker *walker)
{
	return walker->record;
}

WALK_INLINE const struct goroutine *walker_goroutine(struct walker *walker)
{
	return &walker_state(walker)->goroutine;
}

WALK_INLINE u64 walker_read_stack(struct walker *walker, u64 address)
{
	struct copied_walk *copy = walker->copy;
	u64 word = 0;

	for (size_t tried = 0; tried < copy->extents.count; tried++) {
		const struct copied_extent *extent = &copy->extents.items[walker->last_extent];
		struct region bytes = { 0, extent->size, copy->bytes.items + extent->position };

		if (region_get(bytes, address - extent->address, &word))
			return word;
		walker->last_extent = (walker->last_extent + 1) % copy->extents.count;
	}
	copy->walk.unreadable = true;
	return 0;
}

WALK_INLINE u64 walker_read_frame(struct walker *walker, u64 address)
{
	return walker_read_stack(walker, address);
}

WALK_INLINE struct hotspot_walker *walker_hotspot(struct walker *walker)
{
	return walker->hotspot;
}

WALK_INLINE bool walker_read_bytes(struct walker *walker, void *to, u32 size, u64 address)
{
	return process_read(walker->around->process, address, to, size) == size;
}

WALK_INLINE u64 walker_read_memory(struct walker *walker, u64 address)
{
	u64 word;

	if (walker_read_bytes(walker, &word, sizeof(word), address))
		return word;
	walker_state(walker)->unreadable = true;
	return 0;
}

static bool returns_to_entry(struct walker *walker, u64 address)
{
	const struct mapping *mapping = process_mapping_at(walker->around->process, address - 1);
	struct code_place place;

	if (!mapping || !code_place_find(mapping, address - 1, &place))
		return false;

	struct unwind_rule rule = rule_tables_find(walker->around->tables, &place);

	if (rule.kind == RULE_UNDESCRIBED)
		rule = x86_scan_for_rule(place.binary, place.address + 1, true);
	return rule.kind == RULE_ENTRY;
}

/* The functions that call main() or a thread's function never return, so no scan can size them. */
static struct unwind_rule rule_just_above_entry(struct walker *walker)
{
	u64 sp = walker_state(walker)->regs[REG_SP];

	for (int words = 1; words <= MAX_WORDS_TO_ENTRY; words++) {
		if (returns_to_entry(walker,
				     walker_read_stack(walker, sp + (words - 1) * WORD_BYTES)))
			return unwind_rule_at_offset(RULE_FRAME, REG_SP, words * WORD_BYTES);
	}
	return (struct unwind_rule){};
}

static struct unwind_rule infer_rule(struct walker *walker, const struct code_place *place)
{
	struct stack_walk *walk = walker_state(walker);
	bool after_call = !walk->interrupted;
	struct unwind_rule rule =
		x86_scan_for_rule(place->binary, place->address + after_call, after_call);

	if (rule.kind == RULE_NONE)
		rule = rule_just_above_entry(walker);
	/* Neither a doubtful ip nor a missing copy should settle the rule for good. */
	if (!(walk->guessing && walk->interrupted) && walker->copy->extents.count)
		rule_tables_learn(walker->around->tables, place, rule);
	return rule;
}

WALK_INLINE enum code_kind walker_find_code(struct walker *walker, u64 pc, struct unwind_rule *rule)
{
	const struct walk_surroundings *around = walker->around;
	const struct mapping *mapping = process_mapping_at(around->process, pc);
	struct code_place place;

	if (!mapping)
		return CODE_UNMAPPED;

	const struct stack_runtime *runtime =
		runtime_claiming(around->runtimes, around->process, mapping);

	if (runtime)
		return runtime->kind;
	if (!code_place_find(mapping, pc, &place))
		return CODE_GENERATED;
	*rule = rule_tables_find(around->tables, &place);
	if (rule->kind == RULE_UNDESCRIBED)
		*rule = infer_rule(walker, &place);
	return CODE_NATIVE;
}

#include "walk_step.h"

void copied_walk_add(struct copied_walk *copy, u64 address, const void *bytes, size_t size)
{
	vec_push(&copy->extents, { address, size, copy->bytes.count });
	memcpy(vec_extend(&copy->bytes, size), bytes, size);
}

void copied_walk_finish(struct copied_walk *copy, const struct walk_surroundings *around,
			struct record_stack *record)
{
	static struct hotspot_walker no_jvm;
	struct walker walker = { copy, around, record,
				 runtime_workspace(around->runtimes, CODE_HOTSPOT, around->process)
					 ?: &no_jvm };
	u32 first = record->word_count;
	int status = WALK_GOES_ON;

	for (int frames = 0; frames < MAX_USER_FRAMES && status == WALK_GOES_ON; frames++)
		status = walk_step(&walker);
	/* Here, only a runtime that is still starting or has gone can be missed. */
	if (status == WALK_MISSED)
		status = STACK_IN_TRANSIT;
	record->end = status == WALK_GOES_ON ? STACK_TOO_DEEP : status;
	vec_each(runtime, &around->runtimes->list)
		(*runtime)->review(*runtime, around->process, &copy->walk, record, first);
}

void copied_walk_free(struct copied_walk *copy)
{
	vec_free(&copy->extents);
	vec_free(&copy->bytes);
}
