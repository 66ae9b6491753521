/* Finds the instructions for a JVM's probes. */
#pragma once

#include "hotspot/jvm.h"
#include "hotspot/libjvm.h"

struct placed_site {
	u64 address; /* In the file. */
	struct jvm_site site;
};

struct placed_sites {
	struct placed_site *items;
	size_t count;
	size_t capacity;
};

/*
 * Avoids the addresses that the kernel has refused. A feature with a probe that cannot be placed
 * gets none of them, and a note.
 */
struct placed_sites sites_place(struct jvm *jvm, const struct libjvm *libjvm, const u64 *refused,
				size_t refused_count);
