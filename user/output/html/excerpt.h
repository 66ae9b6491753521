/* The JSON report, with each list that can grow without bound cut to its weightiest entries. */
#pragma once

#include "analysis/analysis.h"
#include "output/html/timelines.h"

/* The longest events of one kind. */
struct longest_events {
	VEC(struct leader) list;
	u64 count; /* Kept or not. */
};

/* All zeroes is an empty one. */
struct excerpt {
	struct longest_events pauses, safepoints, compilations;
};

void excerpt_consume(struct excerpt *excerpt, const struct event *event);
/* Writes the key "report", with the cycles that the timelines kept. */
void excerpt_write(struct excerpt *excerpt, struct page *page, const struct analysis *analysis,
		   const struct timelines *timelines);
void excerpt_free(struct excerpt *excerpt);
