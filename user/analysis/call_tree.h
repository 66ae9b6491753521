/* Stacks merged by function name, and the functions in them. */
#pragma once

#include "analysis/profile.h"

struct call_node {
	struct outline outline;
	u32 name;  /* A string: the function, or the label of a root. 0 where there was no stack. */
	u32 frame; /* The first that was merged into it. 0 for a root, or with no stack. */
	u64 self, total;
	u64 baseline_self, baseline_total; /* In the run that this one is compared with. */
};

struct call_tree {
	VEC(struct call_node) nodes; /* Depth first, the largest sibling first. */
	u64 total, baseline_total;

	const struct catalog *catalog;
	struct table by_place, by_stack, by_leaf;
	VEC(struct leaf_weight) leaves;
};

void call_tree_init(struct call_tree *tree, const struct catalog *catalog);
/* Adds a stack under the root that has this string as its label, such as a process's name. */
void call_tree_add(struct call_tree *tree, u32 label, u32 stack, u64 weight);
void call_tree_add_baseline(struct call_tree *tree, u32 label, u32 stack, u64 weight);
void call_tree_finish(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Initialises and finishes a tree of every sample, with a root for each process name. */
void call_tree_of_profile(struct call_tree *tree, const struct profile *profile);

struct hot_function {
	u32 name;
	u32 frame;	 /* Its line with the most weight of its own, else any frame of it. */
	u64 self, total; /* Recursion counts once. */
};

struct hot_functions {
	struct hot_function *items; /* The most `self` first. The caller frees them. */
	size_t count;
};

struct hot_functions call_tree_functions(const struct call_tree *tree);
