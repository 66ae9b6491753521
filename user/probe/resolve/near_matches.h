/* Keeps the few names that are most like one that was not found. */
#pragma once

#include "util/base.h"

constexpr int MAX_NEAR_MATCHES = 5;

struct near_matches {
	char *wanted; /* In lower case, without template arguments, parameters or wildcards. */
	size_t count;
	struct near_match {
		char *name;
		u32 distance;
	} best[MAX_NEAR_MATCHES];
};

struct near_matches near_matches_for(const char *wanted);
void near_matches_free(struct near_matches *near);

void near_matches_offer(struct near_matches *near, const char *name);
/* Demangles the symbol only if a part of it is close. */
void near_matches_offer_symbol(struct near_matches *near, const char *symbol_name,
			       bool with_parameters);

/* "did you mean a, b or c?", or nullptr. The caller frees it. */
char *near_matches_question(const struct near_matches *near);
