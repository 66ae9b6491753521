#include "analysis/worker.h"

struct worker worker_of(const struct catalog *catalog, u32 thread, u64 id)
{
	return (struct worker){ id, catalog_thread(catalog, thread)->process, thread };
}

struct worker worker_key(struct worker worker)
{
	if (worker.id)
		worker.thread = 0;
	return worker;
}

u64 worker_number(const struct catalog *catalog, struct worker worker)
{
	return worker.id ? present_value(worker.id) : catalog_thread(catalog, worker.thread)->tid;
}

static int process_compare(const struct catalog *catalog, u32 a, u32 b)
{
	const struct def_process *left = catalog_process(catalog, a);
	const struct def_process *right = catalog_process(catalog, b);

	if (a == b)
		return 0;
	return strcmp(catalog_string(catalog, left->host), catalog_string(catalog, right->host))   ?:
	       COMPARE(left->pid, right->pid)							   ?:
	       COMPARE(left->serial, right->serial)						   ?:
	       strcmp(catalog_string(catalog, left->name), catalog_string(catalog, right->name));
}

static int thread_compare(const struct catalog *catalog, u32 a, u32 b)
{
	const struct def_thread *left = catalog_thread(catalog, a);
	const struct def_thread *right = catalog_thread(catalog, b);
	int order = process_compare(catalog, left->process, right->process);

	if (order)
		return order;
	return COMPARE(left->tid, right->tid) ?: COMPARE(left->serial, right->serial);
}

int worker_compare(const void *a, const void *b, void *catalog)
{
	const struct worker *left = a, *right = b;
	int order = process_compare(catalog, left->process, right->process);

	if (order)
		return order;
	/* Workers without an id wrap round to the end. */
	if (left->id || right->id)
		return COMPARE(present_value(left->id), present_value(right->id));
	return thread_compare(catalog, left->thread, right->thread);
}
