#include "analysis/explain/suspects.h"

/* A function sets the slow stacks apart if it has this many times its usual share. */
constexpr int UNUSUAL_FACTOR = 2;
/* Of the excess. */
constexpr double LEAST_SHARE = 0.15;
constexpr int LEAST_USUAL_SAMPLES = 5;

/* The time in each function, its callees included. */
struct function_times {
	struct votes functions;
	u64 total_ns, fault_ns;
};

typedef VEC(u32) path_t;

/* Whoever keeps faulting pages in also pays for giving them back. */
static bool handles_faults(const char *kernel_function)
{
	return strstr(kernel_function, "exc_page_fault") || strstr(kernel_function, "munmap") ||
	       strstr(kernel_function, "madvise");
}

/* Gives a stack's user functions, leaf first, and returns whether it is in a page fault. */
static bool read_path(const struct catalog *catalog, u32 stack, path_t *path)
{
	bool in_fault = false;

	path->count = 0;
	for (; stack; stack = catalog_stack(catalog, stack)->caller) {
		const struct def_frame *frame =
			catalog_frame(catalog, catalog_stack(catalog, stack)->frame);

		if (frame->kind == FRAME_KERNEL)
			in_fault |= handles_faults(catalog_string(catalog, frame->function));
		else if (frame->kind != FRAME_MARKER && frame->function)
			vec_push(path, frame->function);
	}
	return in_fault;
}

static void add_stack(struct function_times *times, const struct catalog *catalog, u32 stack,
		      u64 ns)
{
	scoped_vec path_t path = {};

	times->total_ns += ns;
	times->fault_ns += read_path(catalog, stack, &path) ? ns : 0;
	vec_sort(&path, compare_u32);
	vec_each(function, &path)
		if (function == path.items || *function != function[-1])
			votes_add(&times->functions, *function, 0, ns);
}

static double share_of(const struct function_times *times, u32 function)
{
	return (double)votes_for(&times->functions, function, 0).weight / MAX(times->total_ns, 1);
}

static void add_usual(struct function_times *usual, const struct subject *subject,
		      const struct inquiry *inquiry, const struct profile *profile)
{
	struct votes stacks = {};
	u64 samples = 0;

	vec_each(entry, &profile->entries) {
		if (!votes_for(&subject->threads, entry->thread, 0).count)
			continue;
		votes_add(&stacks, entry->stack, 0, entry->period);
		samples += entry->samples;
	}
	vec_each(stack, &stacks.list) {
		u64 slow_ns = votes_for(&inquiry->stacks, stack->key[0], 0).weight;

		if (samples >= LEAST_USUAL_SAMPLES && stack->weight > slow_ns)
			add_stack(usual, profile->catalog, stack->key[0], stack->weight - slow_ns);
	}
	votes_free(&stacks);
}

static int heaviest_first(const void *a, const void *b)
{
	const struct vote *left = *(struct vote *const *)a, *right = *(struct vote *const *)b;

	return COMPARE(right->weight, left->weight) ?: COMPARE(left, right);
}

static void append_heaviest(struct suspects *suspects, struct votes *votes, u64 least_ns)
{
	scoped_vec VEC(struct vote *) ranked = {};

	vec_each(vote, &votes->list)
		vec_push(&ranked, vote);
	vec_sort(&ranked, heaviest_first);
	vec_each(vote, &ranked) {
		bool skip = (*vote)->weight < least_ns;

		vec_each(known, &suspects->functions)
			skip |= *known == (*vote)->key[0];
		if (!skip)
			vec_push(&suspects->functions, (*vote)->key[0]);
	}
	votes_free(votes);
}

/* How many of a path's functions, from the leaf, are inside the phase's own function. */
static size_t depth_in_phase(const path_t *path, const struct catalog *catalog, const char *phase)
{
	size_t depth = 0;

	while (depth < path->count && catalog_string(catalog, path->items[depth]) != phase)
		depth++;
	return depth;
}

struct suspects suspects_find(const struct subject *subject, const struct inquiry *inquiry,
			      const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	struct function_times own = {}, usual = {};
	struct votes branches = {}, leaves = {}, between = {};
	scoped_vec path_t path = {};

	vec_each(stack, &inquiry->stacks.list)
		add_stack(&own, catalog, stack->key[0], stack->weight);
	add_usual(&usual, subject, inquiry, profile);
	vec_each(stack, &inquiry->stacks.list) {
		bool has_branched = false;

		read_path(catalog, stack->key[0], &path);

		size_t depth = depth_in_phase(&path, catalog, subject->name);
		/* With nothing to compare and no phase to cut at, only the leaf's side tells. */
		bool can_branch = usual.total_ns || depth < path.count;

		for (size_t i = can_branch ? depth : 0; i--;) {
			if (share_of(&own, path.items[i]) <
			    UNUSUAL_FACTOR * share_of(&usual, path.items[i]))
				continue;
			votes_add(has_branched ? &between : &branches, path.items[i], 0,
				  stack->weight);
			has_branched = true;
		}
		for (size_t i = 0; i < (can_branch ? MIN(path.count, 1) : path.count); i++)
			votes_add(i ? &between : &leaves, path.items[i], 0, stack->weight);
	}

	struct suspects suspects = { .fault_share = (double)own.fault_ns / MAX(own.total_ns, 1),
				     .usual_fault_share =
					     (double)usual.fault_ns / MAX(usual.total_ns, 1) };
	u64 least_ns = (u64)(LEAST_SHARE * MIN(own.total_ns, inquiry->excess_ns));

	append_heaviest(&suspects, &branches, least_ns);
	suspects.separate_count = suspects.functions.count;
	append_heaviest(&suspects, &leaves, least_ns);
	suspects.separate_count = suspects.separate_count ?: suspects.functions.count;
	append_heaviest(&suspects, &between, least_ns);
	votes_free(&own.functions);
	votes_free(&usual.functions);
	return suspects;
}
