/* Something that is sometimes slow, and the evidence that has been pooled for each cause. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/explain/history.h"
#include "analysis/explain/votes.h"

enum subject_kind {
	SUBJECT_STAGE, /* A parallel part of a cycle. */
	SUBJECT_CALLS,
	SUBJECT_SAFEPOINTS,
};

/* A count in the slow windows, and what it would usually have been there. */
struct contrast {
	u64 own, usual;
};

struct inquiry {
	u64 occurrences;
	u64 excess_ns, worst_ns;
	u64 cause_ns;	     /* All of the cause's time in those windows, excess or not. */
	u64 delay_ns;	     /* How late or slow they were, for whatever cause. */
	u64 imbalance_ns;    /* How much sooner balanced workers would have ended. */
	u64 before_start_ns; /* Of excess_ns. */
	struct contrast items, faults;
	struct votes workers;  /* Thread, and OPTIONAL id. */
	struct votes phases;   /* The address of the name. */
	struct votes culprits; /* Name and pid; tid if it is in the same process. */
	struct votes cpus;
	struct votes culprit_cpus; /* Name and pid, and the CPU. */
	struct votes stacks;
};

struct subject {
	enum subject_kind kind;
	const char *name;
	const char *cycle_name;
	const char *items_name;
	u32 nest; /* One place of its calls in the tree. */
	u64 population, total_ns;
	struct distribution durations;
	struct votes threads; /* Whose other samples show what is usual. */
	struct inquiry *inquiries[CAUSES];
};

struct subjects {
	VEC(struct subject *) list;
	struct table by_name;
};

/* Equal names must be one pointer, as the catalog's are. */
struct subject *subjects_get(struct subjects *subjects, enum subject_kind kind, const char *name,
			     const char *cycle_name);
void subjects_free(struct subjects *subjects);

/* One occasion on which a cause cost time. */
struct blame {
	enum cause cause;
	struct window window;
	u64 worker_id; /* OPTIONAL */
	const char *phase;
	u64 excess_ns, delay_ns;
};

/* Pools the stacks, CPUs and culprits of the cause in that window. */
struct inquiry *subject_blame(struct subject *subject, const struct history *history,
			      const struct blame *blame);
