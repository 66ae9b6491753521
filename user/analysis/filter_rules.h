/* Which part of a run a report is about. */
#pragma once

#include "events/event.h"
#include "util/vec.h"

typedef VEC(const char *) pattern_list;

/* All zeroes passes everything. An event has to match one pattern of each list that has any. */
struct filter_rules {
	u64 from_ns, to_ns; /* From the start of each capture. `to_ns` is 0 for no end. */
	pattern_list processes, threads; /* Wildcards, for a name or a number. */
	pattern_list phases;
	u64 first_cycle, last_cycle; /* OPTIONAL ids. */
};

bool filter_rules_any(const struct filter_rules *rules);
/* A sentence for the report. The caller frees it. */
char *filter_rules_describe(const struct filter_rules *rules);
void filter_rules_free(struct filter_rules *rules);

/* An empty list matches everything. */
bool patterns_match(const pattern_list *patterns, const char *text);
