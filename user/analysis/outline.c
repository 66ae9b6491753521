#include "analysis/outline.h"

struct sorting {
	u8 *items;
	size_t item_size;
	int (*compare)(const void *a, const void *b, void *context);
	const void *context;
};

static struct outline *item_at(const struct sorting *sorting, u32 index)
{
	return (struct outline *)(sorting->items + index * sorting->item_size);
}

static int compare_siblings(const void *a, const void *b, void *context)
{
	const struct sorting *sorting = context;
	u32 left = *(const u32 *)a, right = *(const u32 *)b;
	int order = 0;

	if (sorting->compare)
		order = sorting->compare(item_at(sorting, left), item_at(sorting, right),
					 (void *)sorting->context);
	return order ?: COMPARE(left, right);
}

/* The items' positions, with the children of each parent together and in order. */
static u32 *order_siblings(const struct sorting *sorting, size_t count)
{
	scoped_free u32 *next = xcalloc(count + 2, sizeof(u32));
	u32 *order = xcalloc(count, sizeof(u32));

	for (size_t i = 0; i < count; i++)
		next[item_at(sorting, i)->parent + 1]++;
	for (size_t parent = 1; parent <= count; parent++)
		next[parent] += next[parent - 1];
	for (size_t i = 0; i < count; i++)
		order[next[item_at(sorting, i)->parent]++] = i;
	for (size_t parent = 0, first = 0; parent <= count; first = next[parent++])
		if (next[parent] - first > 1)
			qsort_r(order + first, next[parent] - first, sizeof(u32), compare_siblings,
				(void *)sorting);
	return order;
}

void outline_sort(void *items, size_t count, size_t item_size,
		  int (*compare)(const void *a, const void *b, void *context), const void *context)
{
	if (!count)
		return;

	scoped_free u8 *unsorted = xmemdup(items, count * item_size, count * item_size);
	struct sorting from = { unsorted, item_size, compare, context }, to = { items, item_size };
	scoped_free u32 *order = order_siblings(&from, count);
	/* These three are indexed like `parent`. */
	scoped_free u32 *descendants = xcalloc(count + 1, sizeof(u32));
	scoped_free u32 *new_parent = xcalloc(count + 1, sizeof(u32));
	scoped_free u32 *next_child = xcalloc(count + 1, sizeof(u32));

	for (size_t i = count; i > 0; i--)
		descendants[item_at(&from, i - 1)->parent] += descendants[i] + 1;
	for (size_t i = 0; i < count; i++) {
		u32 self = order[i] + 1, parent = item_at(&from, order[i])->parent;
		u32 position = next_child[parent];
		struct outline *item = item_at(&to, position);

		next_child[parent] += descendants[self] + 1;
		new_parent[self] = next_child[self] = position + 1;
		memcpy(item, item_at(&from, order[i]), item_size);
		item->parent = new_parent[parent];
		item->depth = parent ? item_at(&to, item->parent - 1)->depth + 1 : 0;
	}
}
