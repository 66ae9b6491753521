/* Findings as sentences, for every format. */
#pragma once

#include "analysis/analysis.h"

struct sentences {
	char **items;
	size_t count;
	size_t capacity;
};

/* The caller frees it. */
char *finding_sentence(const struct catalog *catalog, const struct finding *finding);
/* "more-work", "runqueue", "throttled", "blocked", "page-faults" or "late-start" */
const char *finding_cause_name(const struct finding *finding);
/* "lock", "io", "sleep" or "other" for a blocked thread, else "". */
const char *finding_blocker_name(const struct finding *finding);

/* What the findings leave open: thin evidence, a crowded pool, or that nothing stands out. */
void finding_remarks(const struct analysis *analysis, struct sentences *remarks);
void sentences_free(struct sentences *sentences);
