/*
 * The tree of calls behind a page's flame graph. Samples reach the page as rows that name a thread,
 * a nest and a node, so that it can filter them. Rare nodes are pruned until all of it is small.
 */
#pragma once

#include "analysis/profile.h"
#include "output/html/page.h"

constexpr int FLAME_MAX_ROWS = 200000;
constexpr int FLAME_ROW_BYTES = 32;

struct flame_samples {
	const struct profile_entry *items;
	size_t count;
};

#define flame_samples_of(vec) ((struct flame_samples){ (vec)->items, (vec)->count })

struct flame;

/* Writes the key "flame", for the stacks of these sets, with a root for each process name. */
struct flame *flame_write_tree(struct page *page, const struct flame_samples *sets,
			       size_t set_count);
/* For one of those sets, or a part of one. */
void flame_write_rows(struct flame *flame, const char *key, struct flame_samples samples);
void flame_free(struct flame *flame);
