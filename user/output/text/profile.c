/* Samples: who they fell on, the top functions, and call trees. */
#include "analysis/call_tree.h"
#include "output/text/report.h"

constexpr int THREADS_SHOWN = 8;      /* Of each process, where there are several processes. */
constexpr double THREADS_SHARE = 0.1; /* Of the samples, for one of those to show any. */
constexpr double LEAST_SHARE = 0.01;  /* Of the samples, for anything to be shown. */
constexpr int TREE_LINES_PER_TOP = 3; /* A call tree is this many times as long as other lists. */
constexpr int FEW_SAMPLES = 10;	      /* With more, a path that was seen once is chance. */
constexpr double TREE_SHARE = 0.05;   /* Of the samples, for a phase to get a call tree. */
constexpr int MAX_TREE_LEVEL = 24;
/* A run of calls without a fork is cut if it is longer than that. */
constexpr int TOP_PER_CHAIN_LINE = 4;
constexpr int CHAIN_END_LINES = 2;  /* Kept at its end. */
constexpr double LEAK_SHARE = 0.02; /* Of its samples, that it may lose on the way. */

static char *owner_label(const struct profile *profile, const struct profile_owner *owner,
			 bool with_host)
{
	u32 process = catalog_thread(profile->catalog, owner->thread)->process;

	if (owner->outline.depth == OWNER_GROUP)
		return group_label(profile->catalog, process, with_host);
	if (owner->outline.depth == OWNER_PROCESS)
		return process_label(profile->catalog, process);
	return thread_label(profile->catalog, owner->thread);
}

static void add_owner(struct grid *grid, const struct analysis *analysis, const char *label,
		      u32 level, const struct profile_owner *owner)
{
	const struct run *run = &analysis->run;

	grid_cell(grid, STYLE_PLAIN, "%*s%s", level * TEXT_INDENT, "", label);
	grid_figure(grid, count_text(owner->samples));
	grid_figure(grid,
		    run->period_is_time ? duration_text(owner->period) : count_text(owner->period));
	grid_cell(grid, STYLE_BOLD, "%s", percent_text(owner->samples, run->samples).text);
	grid_cell(grid, STYLE_BAD, "%s",
		  owner->samples_lost ? count_text(owner->samples_lost).text : "");
	grid_cell(grid, STYLE_ACCENT, "%s", bar_text(owner->samples, run->samples).text);
}

static const struct profile_owner *next_sibling(const struct profile *profile,
						const struct profile_owner *owner)
{
	u32 depth = owner->outline.depth;

	while (++owner <= vec_last(&profile->owners) && owner->outline.depth >= depth)
		if (owner->outline.depth == depth)
			return owner;
	return nullptr;
}

/* Adds `first` and its siblings, each with what it holds. A lone thread is its process. */
static void add_owners(struct grid *grid, const struct text_writer *out,
		       const struct analysis *analysis, const struct profile_owner *first,
		       u32 level)
{
	const struct profile *profile = &analysis->profile;
	bool of_threads = first->outline.depth == OWNER_THREAD;
	u32 limit = of_threads && level ? MIN(THREADS_SHOWN, out->options.top) : out->options.top;
	double open_share = first->outline.depth == OWNER_GROUP ? LEAST_SHARE : THREADS_SHARE;
	struct profile_owner rest = {};
	u32 count = 0;

	if (of_threads && level && !next_sibling(profile, first))
		return;
	for (const struct profile_owner *owner = first; owner;
	     owner = next_sibling(profile, owner)) {
		if (++count > limit) {
			rest.samples += owner->samples;
			rest.samples_lost += owner->samples_lost;
			rest.period += owner->period;
			continue;
		}

		scoped_free char *label =
			owner_label(profile, owner, analysis->run.captures.count > 1);

		add_owner(grid, analysis, label, level, owner);
		if (!of_threads && owner->samples >= open_share * analysis->run.samples)
			add_owners(grid, out, analysis, owner + 1, level + 1);
	}
	if (count > limit)
		add_owner(grid, analysis, counted(count - limit, "other").text, level, &rest);
}

void text_owners(struct text_writer *out, const struct analysis *analysis)
{
	static const char *const titles[OWNER_KINDS] = { "Group", "Process", "Thread" };
	const struct profile *profile = &analysis->profile;
	struct grid grid = {};
	u32 kind = OWNER_GROUP;

	/* Levels that have a single member say nothing. */
	while (kind < OWNER_KINDS && profile->owner_counts[kind] < 2)
		kind++;
	if (kind == OWNER_KINDS || !analysis->run.samples)
		return;
	grid_column(&grid, titles[kind], COLUMN_NAME);
	grid_column(&grid, "Samples", 0);
	grid_column(&grid, run_period_title(&analysis->run), 0);
	grid_column(&grid, "Share", 0);
	grid_column(&grid, "Lost", 0);
	grid_column(&grid, "", COLUMN_BAR);
	add_owners(&grid, out, analysis, &profile->owners.items[kind], 0);
	text_heading(out, "Where the samples fell");
	grid_print(&grid, out);
}

static void print_functions(struct text_writer *out, const struct call_tree *tree, size_t limit)
{
	scoped_vec struct hot_functions functions = call_tree_functions(tree);
	struct grid grid = {};

	grid_column(&grid, "Self", 0);
	grid_column(&grid, "Total", 0);
	grid_column(&grid, "Samples", 0);
	grid_column(&grid, "Function", COLUMN_NAME);
	grid_column(&grid, "Where", COLUMN_NAME | COLUMN_OPTIONAL);
	for (size_t i = 0; i < MIN(functions.count, limit) && functions.items[i].self; i++) {
		const struct hot_function *function = &functions.items[i];
		scoped_free char *place = frame_place(tree->catalog, function->frame);

		grid_cell(&grid, STYLE_BOLD, "%s", percent_text(function->self, tree->total).text);
		grid_figure(&grid, percent_text(function->total, tree->total));
		grid_figure(&grid, count_text(function->self));
		grid_cell(&grid, STYLE_PLAIN, "%s", name_or_unknown(tree->catalog, function->name));
		grid_cell(&grid, STYLE_DIM, "%s", place);
	}
	grid_print(&grid, out);
}

void text_top_functions(struct text_writer *out, const struct analysis *analysis)
{
	const struct run *run = &analysis->run;
	scoped(call_tree_free) struct call_tree tree;
	u64 period = analysis->profile.period;
	const char *kind_of_time = run->profiles_waits ? "of the threads' time" : "of CPU time";

	call_tree_of_profile(&tree, &analysis->profile);
	if (!tree.total)
		return;
	text_heading(out, "Top functions: %s, %s %s", counted(tree.total, "sample").text,
		     (run->period_is_time ? duration_text(period) : count_text(period)).text,
		     run->period_is_time ? kind_of_time
					 : catalog_string(analysis->catalog, run->sample_event));
	print_functions(out, &tree, out->options.top);
}

/* A node that is large enough to show. */
struct tree_line {
	const struct call_node *node;
	u32 parent; /* Its position among the lines, plus one. */
	u32 children, level;
};

struct tree_lines {
	VEC(struct tree_line) list;
	size_t branches; /* The lines that differ from their parent in more than name. */
};

static struct tree_lines prune(const struct call_tree *tree, double least)
{
	scoped_vec VEC(u32) path = {};
	struct tree_lines lines = {};

	vec_each(node, &tree->nodes) {
		if (node->total < least)
			continue;

		u32 parent = node->outline.depth ? *vec_at(&path, node->outline.depth - 1) : 0;

		vec_push(&lines.list, (struct tree_line){ node, parent });
		*vec_at(&path, node->outline.depth) = lines.list.count;
		if (parent)
			lines.list.items[parent - 1].children++;
		lines.branches +=
			!parent || lines.list.items[parent - 1].node->total != node->total;
	}
	return lines;
}

static void add_tree_line(struct grid *grid, const struct call_tree *tree,
			  const struct tree_line *line, bool forks)
{
	const struct call_node *node = line->node;

	grid_cell(grid, STYLE_BOLD, "%s", percent_text(node->total, tree->total).text);
	grid_cell(grid, STYLE_PLAIN, "%s",
		  node->self ? percent_text(node->self, tree->total).text : "");
	grid_cell(grid, line->parent ? STYLE_PLAIN : STYLE_BOLD, "%*s%s%s",
		  (MIN(line->level, MAX_TREE_LEVEL) - forks) * TEXT_INDENT, "", forks ? "↳ " : "",
		  name_or_unknown(tree->catalog, node->name));
}

static bool is_in_kernel(const struct call_tree *tree, const struct tree_line *line)
{
	return catalog_frame(tree->catalog, line->node->frame)->kind == FRAME_KERNEL;
}

/*
 * The number of lines after this one that only pass its samples on. The program's last call before
 * the kernel is not among them: it says what a system call or a wait was for.
 */
static size_t passing_lines(const struct call_tree *tree, const struct tree_line *line)
{
	size_t count = 0;

	while (line[count].children == 1 && line[count + 1].children == 1 &&
	       (is_in_kernel(tree, &line[count + 1]) || !is_in_kernel(tree, &line[count + 2])) &&
	       line[count + 2].node->total >= (1 - LEAK_SHARE) * line->node->total)
		count++;
	return count;
}

static void add_gap(struct grid *grid, u32 level, size_t calls)
{
	grid_blank(grid);
	grid_blank(grid);
	grid_cell(grid, STYLE_DIM, "%*s… %s", MIN(level, MAX_TREE_LEVEL) * TEXT_INDENT, "",
		  counted(calls, "more call").text);
}

/* Only a fork indents, so that deep stacks stay on the screen. */
static void print_tree(struct text_writer *out, const struct call_tree *tree)
{
	double least = MAX(LEAST_SHARE * tree->total, tree->total > FEW_SAMPLES ? 2 : 1);
	struct tree_lines lines = prune(tree, least);
	struct grid grid = {};

	while (lines.branches > (size_t)TREE_LINES_PER_TOP * out->options.top) {
		vec_free(&lines.list);
		least += LEAST_SHARE * tree->total;
		lines = prune(tree, least);
	}
	grid_column(&grid, "Total", 0);
	grid_column(&grid, "Self", 0);
	grid_column(&grid, "Calls", COLUMN_NAME);
	vec_each(line, &lines.list) {
		const struct tree_line *parent =
			line->parent ? &lines.list.items[line->parent - 1] : nullptr;
		bool forks = parent && (parent->children > 1 || !parent->parent);

		line->level = parent ? parent->level + forks : 0;
		add_tree_line(&grid, tree, line, forks);

		size_t passing = parent ? passing_lines(tree, line) : 0;

		if (passing <= MAX(out->options.top / TOP_PER_CHAIN_LINE, CHAIN_END_LINES + 1))
			continue;
		add_gap(&grid, line->level, passing - CHAIN_END_LINES);
		for (passing -= CHAIN_END_LINES; passing; passing--, line++)
			line[1].level = line->level;
	}
	grid_print(&grid, out);
	vec_free(&lines.list);
}

/* The samples inside one phase, as the innermost that was open. */
struct phase_samples {
	u32 name; /* 0 for those outside every phase. */
	u64 samples;
	VEC(const struct profile_entry *) entries;
};

static int most_samples_first(const void *a, const void *b, void *catalog)
{
	const struct phase_samples *left = a, *right = b;

	return COMPARE(right->samples, left->samples)
		       ?: strcmp(catalog_string(catalog, left->name),
				 catalog_string(catalog, right->name));
}

static void print_phase_samples(struct text_writer *out, const struct analysis *analysis,
				const struct phase_samples *phase, bool has_phases)
{
	const struct catalog *catalog = analysis->catalog;
	scoped(call_tree_free) struct call_tree tree;

	call_tree_init(&tree, catalog);
	vec_each(entry, &phase->entries)
		call_tree_add(&tree, thread_process(catalog, (*entry)->thread)->name,
			      (*entry)->stack, (*entry)->samples);
	call_tree_finish(&tree);
	if (has_phases) {
		text_heading(out, "Samples %s%s: %s, %s of all",
			     phase->name ? "in " : "outside any phase",
			     catalog_string(catalog, phase->name), count_text(phase->samples).text,
			     percent_text(phase->samples, analysis->run.samples).text);
		print_functions(out, &tree, howmany(out->options.top, 2));
		if (phase->samples < TREE_SHARE * analysis->run.samples)
			return;
		text_gap(out);
	} else {
		text_heading(out, "Call tree");
	}
	print_tree(out, &tree);
}

void text_call_trees(struct text_writer *out, const struct analysis *analysis)
{
	scoped(table_free) struct table by_name = INDEX(u32);
	scoped_vec VEC(struct phase_samples) phases = {};

	vec_each(entry, &analysis->profile.entries) {
		u32 name = nest_name(analysis->catalog, entry->nest);
		struct phase_samples *phase = index_put(&by_name, &phases, &name);

		phase->name = name;
		phase->samples += entry->samples;
		vec_push(&phase->entries, entry);
	}
	vec_sort_with(&phases, most_samples_first, analysis->catalog);
	vec_each(phase, &phases) {
		if (phase - phases.items < out->options.top &&
		    (phase->name || phase->samples >= LEAST_SHARE * analysis->run.samples))
			print_phase_samples(out, analysis, phase, phase->name || phases.count > 1);
		vec_free(&phase->entries);
	}
}
