#include "analysis/call_tree.h"

struct pair {
	u32 parent, child;
};

struct leaf_weight {
	u64 frame, weight;
};

void call_tree_init(struct call_tree *tree, const struct catalog *catalog)
{
	*tree = (struct call_tree){
		.catalog = catalog,
		.by_place = INDEX(struct pair),
		.by_stack = INDEX(struct pair),
		.by_leaf = INDEX(u32),
	};
}

/* Nodes go by their position plus one, as in struct outline. */
static u32 child_of(struct call_tree *tree, u32 parent, u32 name, u32 frame)
{
	struct call_node *node =
		index_put(&tree->by_place, &tree->nodes, (&(struct pair){ parent, name }));

	node->outline.parent = parent;
	node->name = name;
	node->frame = node->frame ?: frame;
	return node - tree->nodes.items + 1;
}

static u32 node_of(struct call_tree *tree, u32 root, u32 stack)
{
	const struct def_stack *top = catalog_stack(tree->catalog, stack);
	struct pair key = { root, stack };
	const u32 *known = table_find(&tree->by_stack, &key);

	if (known)
		return *known;

	u32 caller = top->caller ? node_of(tree, root, top->caller) : root;
	u32 name = catalog_frame(tree->catalog, top->frame)->function;
	u32 node = child_of(tree, caller, name, top->frame);

	*(u32 *)table_put(&tree->by_stack, &key) = node;
	return node;
}

void call_tree_add(struct call_tree *tree, u32 label, u32 stack, u64 weight)
{
	u32 node = node_of(tree, child_of(tree, 0, label, 0), stack);
	u32 frame = catalog_stack(tree->catalog, stack)->frame;
	struct leaf_weight *leaf = index_put(&tree->by_leaf, &tree->leaves, &frame);

	tree->nodes.items[node - 1].self += weight;
	tree->total += weight;
	leaf->frame = frame;
	leaf->weight += weight;
}

void call_tree_add_baseline(struct call_tree *tree, u32 label, u32 stack, u64 weight)
{
	u32 node = node_of(tree, child_of(tree, 0, label, 0), stack);

	tree->nodes.items[node - 1].baseline_self += weight;
	tree->baseline_total += weight;
}

static int largest_first(const void *a, const void *b, void *catalog)
{
	const struct call_node *left = a, *right = b;

	return COMPARE(right->total, left->total)
		       ?: strcmp(catalog_string(catalog, left->name),
				 catalog_string(catalog, right->name));
}

static void free_indexes(struct call_tree *tree)
{
	table_free(&tree->by_place);
	table_free(&tree->by_stack);
	table_free(&tree->by_leaf);
}

void call_tree_finish(struct call_tree *tree)
{
	free_indexes(tree);
	for (size_t i = tree->nodes.count; i > 0; i--) {
		struct call_node *node = &tree->nodes.items[i - 1];

		node->total += node->self;
		node->baseline_total += node->baseline_self;
		if (!node->outline.parent)
			continue;

		struct call_node *parent = &tree->nodes.items[node->outline.parent - 1];

		parent->total += node->total;
		parent->baseline_total += node->baseline_total;
	}
	outline_sort_vec(&tree->nodes, largest_first, tree->catalog);
}

void call_tree_free(struct call_tree *tree)
{
	free_indexes(tree);
	vec_free(&tree->nodes);
	vec_free(&tree->leaves);
}

void call_tree_of_profile(struct call_tree *tree, const struct profile *profile)
{
	call_tree_init(tree, profile->catalog);
	vec_each(entry, &profile->entries)
		call_tree_add(tree, thread_process(profile->catalog, entry->thread)->name,
			      entry->stack, entry->samples);
	call_tree_finish(tree);
}

static int hottest_first(const void *a, const void *b, void *catalog)
{
	const struct hot_function *left = a, *right = b;
	int order = COMPARE(right->self, left->self) ?: COMPARE(right->total, left->total);

	return order
		       ?: strcmp(catalog_string(catalog, left->name),
				 catalog_string(catalog, right->name));
}

struct hot_functions call_tree_functions(const struct call_tree *tree)
{
	scoped(table_free) struct table by_name = INDEX(u32);
	VEC(struct hot_function) functions = {};
	scoped_vec VEC(u64) heaviest_line = {};
	scoped_vec VEC(u32)
		outermost = {};	       /* Each function's last node that counted in its total. */
	scoped_vec VEC(u32) path = {}; /* The nodes from the root to this one, by depth. */

	vec_each(node, &tree->nodes) {
		*vec_at(&path, node->outline.depth) = node - tree->nodes.items;
		if (!node->outline.parent)
			continue;

		struct hot_function *function = index_put(&by_name, &functions, &node->name);
		u32 *outer = vec_at(&outermost, function - functions.items);
		u32 outer_depth = tree->nodes.items[*outer].outline.depth;

		function->name = node->name;
		function->frame = function->frame ?: node->frame;
		function->self += node->self;
		if (*outer && outer_depth < node->outline.depth &&
		    path.items[outer_depth] == *outer)
			continue;
		function->total += node->total;
		*outer = node - tree->nodes.items;
	}
	vec_each(leaf, &tree->leaves) {
		u32 name = catalog_frame(tree->catalog, leaf->frame)->function;
		struct hot_function *function = index_put(&by_name, &functions, &name);
		u64 *heaviest = vec_at(&heaviest_line, function - functions.items);

		if (leaf->weight > *heaviest) {
			*heaviest = leaf->weight;
			function->frame = leaf->frame;
		}
	}
	vec_sort_with(&functions, hottest_first, tree->catalog);
	return (struct hot_functions){ functions.items, functions.count };
}
