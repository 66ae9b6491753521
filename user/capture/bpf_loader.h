/* Opens and loads the one BPF object, and reaches into its maps. */
#pragma once

#include "phasetrace.skel.h"
#include "util/error.h"

/* With every program turned off. */
struct phasetrace_bpf *bpf_open(struct error *err);
bool bpf_load(struct phasetrace_bpf *bpf, struct error *err);

/* Fails, with the remedy, unless we have the capabilities that loading takes. */
bool bpf_check_privileges(struct error *err);

static inline void bpf_enable(struct bpf_program *program)
{
	bpf_program__set_autoload(program, true);
}

/* A DEFINE_ARRAY map as memory, or nullptr. */
void *bpf_array_map(const struct bpf_map *map, struct error *err);
void bpf_array_unmap(const struct bpf_map *map, void *memory); /* Accepts nullptr memory. */

bool bpf_hash_get(const struct bpf_map *map, const void *key, void *value);
bool bpf_hash_put(const struct bpf_map *map, const void *key, const void *value);
void bpf_hash_delete(const struct bpf_map *map, const void *key);

/* Visits a copy of each entry of a hash map, and deletes those for which `visit` returns true. */
void bpf_hash_scan(const struct bpf_map *map,
		   bool (*visit)(void *context, const void *key, const void *value), void *context);
/* The same for the array in front of a hash map (front_slot.h). */
void bpf_front_scan(const struct bpf_map *front,
		    bool (*visit)(void *context, const void *key, const void *value),
		    void *context);
