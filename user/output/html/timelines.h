/*
 * The cycles that a page shows, each with its table, its timeline and its samples. When they
 * outgrow the page, it keeps the longest and an even scattering of the rest.
 */
#pragma once

#include "analysis/analysis.h"
#include "output/html/flame.h"

struct timelines {
	const struct catalog *catalog;
	const struct explanation *explanation;
	struct table open; /* Until their cycles settle. */
	VEC(struct timeline *) kept;
	size_t kept_bytes;
	u64 settled;
};

/* The struct must not move afterwards. */
void timelines_init(struct timelines *timelines, struct analysis *analysis);
void timelines_consume(struct timelines *timelines, const struct event *event);
/* After cycles_finish(). Leaves `kept` in order of time. */
void timelines_finish(struct timelines *timelines, struct page *page);
void timelines_free(struct timelines *timelines);

const struct cycle *timeline_cycle(const struct timeline *timeline);
/* The key "timelines", in the order of `kept`. */
void timelines_write(const struct timelines *timelines, struct page *page, struct flame *flame);
