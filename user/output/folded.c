/* Folded stacks: `process;root;...;leaf COUNT`. */
#include "analysis/diff.h"
#include "output/format.h"
#include "util/text.h"

/* Spells out the path to each node, as a call tree is walked in order. */
struct folded_path {
	const struct catalog *catalog;
	VEC(char) text;	   /* Not terminated. */
	VEC(size_t) ends;  /* Of each name in the text, by depth. */
	VEC(char *) names; /* By string id: the name as it is safe to print. */
};

static const char *safe_name(struct folded_path *path, u32 string)
{
	char **name = vec_at(&path->names, string);

	if (!*name) {
		*name = text_printable(name_or_unknown(path->catalog, string));
		/* The format has no way to escape its separator. */
		for (char *at = *name; (at = strchr(at, ';'));)
			*at = ':';
	}
	return *name;
}

static void enter(struct folded_path *path, u32 depth, const char *name)
{
	size_t size = strlen(name);

	path->text.count = depth ? *vec_at(&path->ends, depth - 1) : 0;
	if (depth)
		vec_push(&path->text, ';');
	memcpy(vec_extend(&path->text, size), name, size);
	*vec_at(&path->ends, depth) = path->text.count;
}

static void folded_path_enter(struct folded_path *path, const struct call_node *node)
{
	enter(path, node->outline.depth, safe_name(path, node->name));
}

static void folded_path_free(struct folded_path *path)
{
	vec_each(name, &path->names)
		free(*name);
	vec_free(&path->names);
	vec_free(&path->ends);
	vec_free(&path->text);
}

static void write_line(FILE *file, const struct folded_path *path, u64 count)
{
	fwrite_unlocked(path->text.items, 1, path->text.count, file);
	fprintf(file, " %llu\n", count);
}

static void write_losses(FILE *file, struct folded_path *path, const struct profile *profile)
{
	scoped(call_tree_free) struct call_tree lost;

	call_tree_init(&lost, profile->catalog);
	vec_each(owner, &profile->owners)
		if (owner->outline.depth == OWNER_PROCESS && owner->samples_lost)
			call_tree_add(&lost, thread_process(profile->catalog, owner->thread)->name,
				      0, owner->samples_lost);
	call_tree_finish(&lost);
	vec_each(node, &lost.nodes) {
		if (node->outline.parent)
			continue;
		folded_path_enter(path, node);
		enter(path, 1, "[lost]");
		write_line(file, path, node->total);
	}
}

static void finish(struct output *output)
{
	scoped(folded_path_free) struct folded_path path = { .catalog = output->catalog };
	scoped(call_tree_free) struct call_tree tree;

	call_tree_of_profile(&tree, &output->analysis->profile);
	vec_each(node, &tree.nodes) {
		folded_path_enter(&path, node);
		if (node->self)
			write_line(output->file, &path, node->self);
	}
	write_losses(output->file, &path, &output->analysis->profile);
}

/* Two counts a line, as flamegraph.pl takes them for a differential flame graph. */
static void write_diff(struct output *output, const struct diff *diff)
{
	scoped(folded_path_free) struct folded_path path = { .catalog = output->catalog };

	vec_each(node, &diff->tree.nodes) {
		folded_path_enter(&path, node);
		if (!node->self && !node->baseline_self)
			continue;
		fwrite_unlocked(path.text.items, 1, path.text.count, output->file);
		fprintf(output->file, " %.0f %llu\n", node->baseline_self * diff->baseline_weight,
			node->self);
	}
}

const struct format folded_format = {
	.name = "folded",
	.extensions = { ".folded", ".collapsed" },
	.analysed = true,
	.finish = finish,
	.diff = write_diff,
};
