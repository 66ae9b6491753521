#include "output/html/flame.h"

#include "output/names.h"
#include "util/hash.h"

constexpr int MAX_TREE_BYTES = 4 << 20;
constexpr int NODE_BYTES = 16;
/* With far more bits than rows, few rows share one. */
constexpr int ROW_COUNTER_WORDS = FLAME_MAX_ROWS / 2;
/* In place of the name of a node that stands for pruned ones. */
constexpr u32 PRUNED = UINT32_MAX;

struct node_key {
	u32 parent, name;
	u32 kind; /* OPTIONAL: a root has none. */
};

struct node {
	struct node_key key;
	u32 shown;	/* Its place in the page, or that of the [pruned] that stands for it. */
	u32 shown_leaf; /* The place of its own samples. */
	u32 pruned_child;
	u64 self, period;
};

struct stack_node {
	u32 root, node;
};

struct row_key {
	u32 thread, nest, node;
};

struct row {
	struct row_key key;
	u64 samples, period;
};

struct flame {
	struct page *page;
	VEC(struct node) nodes; /* Parents first. Node 0 is above the roots. */
	struct table by_key;
	VEC(struct stack_node) by_stack; /* Under the root that last had it. */
	u64 least_period;		 /* Of a node that is shown. */
	VEC(u64) self_by_name;
	VEC(struct node_key) shown; /* Their parents are places in the page, which count from 1. */
	VEC(struct row_key) unpruned; /* The rows of every set. */
};

static u32 child_of(struct flame *flame, struct node_key key)
{
	struct node *node = index_put(&flame->by_key, &flame->nodes, &key);

	node->key = key;
	return node - flame->nodes.items;
}

static u32 node_of(struct flame *flame, u32 root, u32 stack)
{
	if (flame->by_stack.items[stack].root == root)
		return flame->by_stack.items[stack].node;

	const struct def_stack *top = catalog_stack(flame->page->catalog, stack);
	const struct def_frame *frame = catalog_frame(flame->page->catalog, top->frame);
	u32 caller = top->caller ? node_of(flame, root, top->caller) : root;
	u32 node = child_of(flame, (struct node_key){ caller, frame->function,
						      present(MIN(frame->kind, UINT8_MAX)) });

	flame->by_stack.items[stack] = (struct stack_node){ root, node };
	return node;
}

static struct row_key unpruned_row(struct flame *flame, const struct profile_entry *entry)
{
	u32 name = thread_process(flame->page->catalog, entry->thread)->name;
	u32 root = child_of(flame, (struct node_key){ .name = name });

	return (struct row_key){ page_thread(flame->page, entry->thread),
				 page_nest(flame->page, entry->nest),
				 node_of(flame, root, entry->stack) };
}

static void grow(struct flame *flame, const struct flame_samples *sets, size_t set_count)
{
	vec_extend(&flame->nodes, 1);
	vec_extend(&flame->by_stack, catalog_count(flame->page->catalog, TYPE_STACK) + 1);
	for (size_t i = 0; i < set_count; i++) {
		vec_each(entry, &sets[i]) {
			struct row_key row = unpruned_row(flame, entry);

			flame->nodes.items[row.node].self += entry->period;
			vec_push(&flame->unpruned, row);
		}
	}
	for (struct node *node = vec_last(&flame->nodes); node > flame->nodes.items; node--) {
		node->period += node->self;
		flame->nodes.items[node->key.parent].period += node->period;
		*vec_at(&flame->self_by_name, node->key.name) += node->self;
	}
}

static u32 show(struct flame *flame, struct node_key key)
{
	vec_push(&flame->shown, key);
	return flame->shown.count;
}

static void place_node(struct flame *flame, struct node *node, struct table *kept_leaves)
{
	struct node *parent = &flame->nodes.items[node->key.parent];
	struct node_key key = { parent->shown, node->key.name, node->key.kind };

	node->pruned_child = 0;
	if (node->period >= flame->least_period) {
		node->shown = node->shown_leaf = show(flame, key);
		return;
	}
	if (parent->period >= flame->least_period && !parent->pruned_child)
		parent->pruned_child = show(flame, (struct node_key){ parent->shown, PRUNED });
	node->shown = node->shown_leaf = parent->pruned_child ?: parent->shown;
	/* A hot function may have only rare callers, and must not vanish with them. */
	if (node->self && flame->self_by_name.items[key.name] >= flame->least_period) {
		key.parent = node->shown;

		u32 *place = table_put(kept_leaves, &key);

		node->shown_leaf = *place = *place ?: show(flame, key);
	}
}

/* Works out what is shown at this threshold, and returns about how many bytes it takes. */
static size_t place_nodes(struct flame *flame)
{
	scoped(table_free) struct table kept_leaves = TABLE(struct node_key, u32);
	scoped_vec VEC(bool) named = {};
	size_t bytes = 0;

	flame->shown.count = 0;
	flame->nodes.items[0].pruned_child = 0;
	for (size_t i = 1; i < flame->nodes.count; i++)
		place_node(flame, &flame->nodes.items[i], &kept_leaves);
	vec_each(key, &flame->shown) {
		if (key->name == PRUNED || *vec_at(&named, key->name))
			continue;
		named.items[key->name] = true;
		bytes += strlen(catalog_string(flame->page->catalog, key->name));
	}
	return bytes + flame->shown.count * NODE_BYTES;
}

/* Counts distinct rows within 2% by the bits that they hash to, which is quicker than a table. */
static bool rows_fit(const struct flame *flame, size_t limit)
{
	scoped_free u64 *seen = xcalloc(ROW_COUNTER_WORDS, sizeof(*seen));
	size_t count = 0;

	vec_each(row, &flame->unpruned) {
		u64 hash = hash_mix(hash_mix(0, (u64)row->thread << 32 | row->nest),
				    flame->nodes.items[row->node].shown_leaf);
		u64 bit = 1ULL << hash % __WORDSIZE;
		u64 *word = &seen[hash / __WORDSIZE % ROW_COUNTER_WORDS];

		count += !(*word & bit);
		*word |= bit;
		if (count > limit)
			return false;
	}
	return true;
}

static void prune(struct flame *flame, size_t set_count)
{
	u64 whole = flame->nodes.items[0].period;
	u64 first_step = whole / flame->nodes.count + 1;

	while ((place_nodes(flame) > MAX_TREE_BYTES ||
		!rows_fit(flame, FLAME_MAX_ROWS / set_count)) &&
	       flame->least_period < whole / 2)
		flame->least_period = MIN(MAX(flame->least_period * 2, first_step), whole / 2);
	if (flame->least_period)
		page_pruned(
			flame->page,
			"In the flame graph, calls with less than %.2g%% of all samples are joined "
			"as [pruned], under which only hot leaf functions stay. "
			"The folded and pprof formats hold every stack.",
			100.0 * flame->least_period / whole);
}

/* A node gives its kind as a place in this list. */
static void write_kinds(struct json *json, u32 highest)
{
	json_array(json, "kinds");
	json_string(json, nullptr, "process");
	for (u32 kind = 1; kind <= highest; kind++)
		json_string(json, nullptr, frame_kind_name(present_value(kind)));
	json_end(json);
}

/*
 * Three numbers each: how far back its parent stands, its name plus one or 0 if pruned, its kind.
 */
static void write_nodes(struct flame *flame)
{
	struct json *json = &flame->page->json;
	u32 written = 0, highest_kind = 0;

	json_array(json, "nodes");
	vec_each(key, &flame->shown) {
		json_number(json, nullptr, ++written - key->parent);
		json_number(json, nullptr,
			    key->name == PRUNED ? 0 : present(page_name(flame->page, key->name)));
		json_number(json, nullptr, key->kind);
		highest_kind = MAX(highest_kind, key->kind);
	}
	json_end(json);
	write_kinds(json, highest_kind);
}

struct flame *flame_write_tree(struct page *page, const struct flame_samples *sets,
			       size_t set_count)
{
	struct flame *flame = xmalloc(sizeof(*flame));

	*flame = (struct flame){ page, .by_key = INDEX(struct node_key) };
	grow(flame, sets, set_count);
	prune(flame, set_count);
	json_object(&page->json, "flame");
	write_nodes(flame);
	json_end(&page->json);
	return flame;
}

void flame_write_rows(struct flame *flame, const char *key, struct flame_samples samples)
{
	scoped(table_free) struct table by_key = INDEX(struct row_key);
	scoped_vec VEC(struct row) rows = {};
	struct json *json = &flame->page->json;

	vec_each(entry, &samples) {
		struct row_key shown = unpruned_row(flame, entry);

		shown.node = flame->nodes.items[shown.node].shown_leaf;

		struct row *row = index_put(&by_key, &rows, &shown);

		row->key = shown;
		row->samples += entry->samples;
		row->period += entry->period;
	}
	json_array(json, key);
	vec_each(row, &rows) {
		json_number(json, nullptr, row->key.thread);
		json_number(json, nullptr, row->key.nest);
		json_number(json, nullptr, row->key.node);
		json_number(json, nullptr, row->samples);
		json_number(json, nullptr, row->period);
	}
	json_end(json);
}

void flame_free(struct flame *flame)
{
	vec_free(&flame->nodes);
	table_free(&flame->by_key);
	vec_free(&flame->by_stack);
	vec_free(&flame->self_by_name);
	vec_free(&flame->shown);
	vec_free(&flame->unpruned);
	free(flame);
}
