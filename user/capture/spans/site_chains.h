/* Chains the sites that share an instruction into one probe, and hands them to BPF. */
#pragma once

#include "capture/bpf_loader.h"
#include "probe/attach/attach.h"
#include "probe/function_plan.h"

/* The calibration's sites. Those of phases count on from here. */
enum {
	SITE_FOR_ENTRIES = 1,
	SITE_FOR_EXITS,
	SITE_FOR_RETURNS,
	LAST_CALIBRATION_SITE = SITE_FOR_RETURNS,
};

struct chained_site;

/* All zeroes is none. */
struct site_chains {
	struct chained_site *items;
	size_t count;
	size_t capacity;
};

/* Probes that attach together. A point's cookie is its first site. */
struct probe_group {
	const struct bpf_program *program;
	bool on_return;
	VEC(struct probe_point) points;
};

struct probe_set {
	VEC(struct probe_group) groups;
	bool has_trampolines;
	u32 first_site;
	u32 site_count;
};

/* Adds a copy of one of the plan's sites, and returns it to be completed. */
struct site *site_chains_add(struct site_chains *chains, const struct function_plan *plan,
			     const struct planned_site *planned);
/* Numbers the sites from set->first_site. Even after a failure, the set has to be deleted. */
bool site_chains_install(struct site_chains *chains, struct phasetrace_bpf *bpf,
			 struct probe_set *set, struct error *err);

bool site_store(struct phasetrace_bpf *bpf, u32 number, const struct site *site);

/* Takes the set's sites back from BPF. */
void probe_set_delete_sites(const struct probe_set *set, struct phasetrace_bpf *bpf);
void probe_set_free_groups(struct probe_set *set);
