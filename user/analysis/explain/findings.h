/* Weighs the pooled evidence, and keeps what stands out from the noise. */
#pragma once

#include "analysis/explain/subject.h"
#include "analysis/profile.h"
#include "analysis/worker.h"

constexpr int FINDING_MAX_FUNCTIONS = 8;
constexpr int FINDING_LEAST_OCCURRENCES = 3;

/* Who had the CPU, or ended the wait. */
struct culprit {
	u32 name; /* A string. 0 if nobody stands out. */
	u32 pid;
	u32 tid; /* Only for a thread of the same process. */
};

struct finding {
	const struct subject *subject;
	const struct inquiry *inquiry;
	enum cause cause;
	u64 excess_ns; /* The inquiry's, or the part of it that is this cause's. */
	const char *phase;
	struct worker worker; /* The one with the most excess, */
	u64 worker_occurrences;
	bool is_one_worker;  /* and whether that is most of it. */
	bool changes_thread; /* That worker has had several threads, of which this is one. */
	struct culprit culprit;
	u64 cpu;			      /* OPTIONAL: the one that most of it was on. */
	u32 functions[FINDING_MAX_FUNCTIONS]; /* Strings, the most telling first. */
	u32 function_count;
	/* How many of the first are different places, and not each other's callers. */
	u32 separate_count;
	u32 stack; /* The heaviest. */
};

struct finding_list {
	struct finding *items;
	size_t count;
	size_t capacity;
};

struct findings {
	struct finding_list certain;  /* The largest excess first. */
	struct finding_list thin;     /* Large, but seen too seldom to tell from chance. */
	struct finding_list crowded;  /* Pools whose workers waited for each other's CPUs. */
	struct finding_list observed; /* Waits for a CPU that the collector had. */
};

void findings_draw(struct findings *findings, const struct subjects *subjects,
		   const struct profile *profile);
void findings_free(struct findings *findings);
