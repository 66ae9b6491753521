/* The data of one HTML page while it is written. */
#pragma once

#include "analysis/index.h"
#include "events/catalog.h"
#include "output/json/writer.h"

struct page {
	const struct catalog *catalog;
	struct json json; /* Inside the outermost object. */
	FILE *file;

	/* The page refers to these by their place in its lists. */
	VEC(u32) names, threads, nests;
	struct table by_name, by_thread, by_nest;
	bool threads_merged;
	VEC(char *) pruned;
};

/* Writes the styles and scripts. The struct must not move afterwards. */
void page_begin(struct page *page, FILE *file, const struct catalog *catalog);
/* Writes the lists, ends the document and frees everything. */
void page_end(struct page *page);

u32 page_name(struct page *page, u32 string);
u32 page_thread(struct page *page, u32 thread);
u32 page_nest(struct page *page, u32 nest);
/* Adds a sentence on what was left out to keep the page small. */
void page_pruned(struct page *page, const char *format, ...) PRINTF_LIKE(2);
