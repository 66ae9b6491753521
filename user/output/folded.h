/* Folded stacks: `process;root;...;leaf COUNT`. */
#pragma once

#include "analysis/call_tree.h"

/* Walks a call tree, and spells out the path to each node. */
struct folded_path {
	const struct catalog *catalog;
	VEC(char) text;	   /* Not terminated. */
	VEC(size_t) ends;  /* Of each name in the text, by depth. */
	VEC(char *) names; /* By string id: the name as it is safe to print. */
};

/* Moves to a node. Nodes must come in the tree's order. */
void folded_path_enter(struct folded_path *path, const struct call_node *node);
void folded_path_free(struct folded_path *path);
