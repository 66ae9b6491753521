/* Samples, added up by thread, stack and open phases, and by who they fell on. */
#pragma once

#include "analysis/index.h"
#include "analysis/outline.h"
#include "events/catalog.h"

/* What tells one entry from another. */
struct profile_key {
	u32 thread, stack, nest;
};

struct profile_entry {
	u32 thread, stack, nest;
	u64 samples;
	u64 period; /* Their sum. */
};

enum owner_kind {
	OWNER_GROUP, /* A container or cgroup on one host. */
	OWNER_PROCESS,
	OWNER_THREAD,
	OWNER_KINDS,
};

struct profile_owner {
	struct outline outline; /* Its depth is its enum owner_kind. */
	u32 thread;		/* For a group or a process, any one of its threads. */
	u64 samples, period, samples_lost, events_lost;
};

struct profile {
	VEC(struct profile_entry) entries; /* In the order in which they were first seen. */
	VEC(struct profile_owner) owners;  /* Depth first, the busiest sibling first. */
	u64 period;			   /* Of all samples. */
	u32 owner_counts[OWNER_KINDS];

	const struct catalog *catalog;
	struct table counts, by_owner;
	VEC(struct pending_sample) pending;
};

void profile_init(struct profile *profile, const struct catalog *catalog);
void profile_consume(struct profile *profile, const struct event *event);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);
