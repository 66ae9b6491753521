/* Translates BPF's numbers for phases, labels and nests (spans.h) into the catalog's. */
#pragma once

#include "capture/source.h"

struct phase_traits {
	const char *name;
	const char *items_name;
	bool is_cycle;
	bool is_labelled; /* Its spans take their names from the target. */
	u32 cost_ns;
};

struct nests *nests_new(struct phasetrace_bpf *bpf, struct stream *stream);
void nests_free(struct nests *nests); /* Accepts nullptr. */

/* BPF's number for the phase of this name. 0 if there are too many. */
u32 nests_add_phase(struct nests *nests, const struct phase_traits *traits);

u32 nests_catalog_id(struct nests *nests, u32 number);
/* The catalog's phase for a label. */
u32 nests_catalog_phase(struct nests *nests, u32 label);

/* Emits COVERAGE for a phase and its labels. */
void nests_emit_coverage(struct nests *nests, u32 phase, struct event coverage);

/* Emits PHASE_PROBED for the labelled phases that never ran, and notes a tree too deep. */
void nests_finish(struct nests *nests);
