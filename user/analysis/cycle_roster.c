#include "analysis/cycle_roster.h"

#include "analysis/index.h"

/* Columns are shared only if that leaves the widest cycle with at least this share filled. */
constexpr double LEAST_FILLED = 0.5;

struct roster {
	VEC(struct worker) workers;
	size_t widest;
};

static int compare_pools(const void *a, const void *b, void *catalog)
{
	const struct cycle *left = a, *right = b;
	u32 left_process = catalog_thread(catalog, left->thread)->process;
	u32 right_process = catalog_thread(catalog, right->thread)->process;
	int order = COMPARE(left_process, right_process) ?: COMPARE(left->name, right->name);

	return order ?: COMPARE(left->flags, right->flags);
}

static bool is_dense(const struct roster *roster, u64 columns)
{
	return roster->widest >= columns * LEAST_FILLED;
}

/* Ids that never showed up still get a column if they lie between some that did. */
static void fill_id_gaps(struct roster *roster)
{
	struct worker first = roster->workers.items[0], last = *vec_last(&roster->workers);
	size_t known = roster->workers.count;

	if (!last.id || last.id < first.id || !is_dense(roster, last.id - first.id + 1))
		return;
	for (size_t i = 1; i < known; i++)
		for (u64 id = roster->workers.items[i - 1].id + 1;
		     id < MIN(roster->workers.items[i].id, last.id); id++)
			vec_push(&roster->workers, (struct worker){ id, first.process });
}

static void share_columns(const struct catalog *catalog, struct cycle *cycles, size_t count)
{
	scoped(table_free) struct table by_worker = INDEX(struct worker);
	struct roster roster = {};

	for (size_t i = 0; i < count; i++) {
		roster.widest = MAX(roster.widest, cycles[i].workers.count);
		vec_each(worker, &cycles[i].workers) {
			struct worker key = worker_key(*worker);

			*index_put(&by_worker, &roster.workers, &key) = key;
		}
	}
	if (roster.workers.items && is_dense(&roster, roster.workers.count)) {
		vec_sort_with(&roster.workers, worker_compare, catalog);
		fill_id_gaps(&roster);
		vec_sort_with(&roster.workers, worker_compare, catalog);
		for (size_t i = 0; i < count; i++)
			if (cycles[i].workers.count < roster.workers.count)
				cycle_widen(&cycles[i], roster.workers.items, roster.workers.count);
	}
	vec_free(&roster.workers);
}

void cycles_share_columns(const struct catalog *catalog, struct cycle *cycles, size_t count)
{
	if (count)
		qsort_r(cycles, count, sizeof(*cycles), compare_pools, (void *)catalog);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_pools(&cycles[first], &cycles[end], (void *)catalog))
			end++;
		if (!(cycles[first].flags & CYCLE_FROM_RUNTIME))
			share_columns(catalog, cycles + first, end - first);
	}
}
