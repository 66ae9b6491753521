/* Finds what a phase means in one file. */
#pragma once

#include "probe/function_plan.h"
#include "probe/syntax/phase_spec.h"

/*
 * Matches with one name are one phase: overloads, clones, versions, the implementations of an
 * IFUNC, and the two points of a pair, which may lie in different files.
 */
struct phase_match {
	char *name;
	u64 address; /* Of the function or point. */
	/* No sites if it cannot be timed. */
	struct function_plan plan;
	/* A sentence for the report on what is not timed, such as inlined copies. Or nullptr. */
	char *note;
};

struct phase_matches {
	struct phase_match *items;
	size_t count;
	size_t capacity;
};

/* Appends the matches, if any. */
void phase_resolve(const struct phase_spec *spec, struct binary *binary,
		   const struct plan_rules *rules, struct phase_matches *matches);
void phase_matches_free(struct phase_matches *matches);

/* Whether the phase could match in this file, by its OBJECT alone. */
bool phase_searches(const struct phase_spec *spec, struct binary *binary);

/*
 * Whether everything that the phase names is in these files. If not, `err` says what is missing
 * and lists near matches.
 */
bool phase_check_found(const struct phase_spec *spec, struct binary *const *binaries, size_t count,
		       struct error *err);
