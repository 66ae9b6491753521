/* The collector's own process. */
#pragma once

#include "process/objects.h"

bool own_has_capability(int capability);

/* Fails if our monotonic clock is not the one that BPF reads. */
bool own_check_clock(struct error *err);

/* Puts the calling thread ahead of busy targets, unless the user has chosen its niceness. */
void own_raise_priority(void);

/*
 * Raises the limit as far as we may, and returns it. Each mapped file takes a descriptor, and on
 * old kernels so does each probe.
 */
u64 own_raise_descriptor_limit(void);

/* The mapping that holds a function of ours, for probing it, and its mapping_bias(). */
bool own_code_find(struct objects *objects, void (*function)(void), struct mapping *code, u64 *bias,
		   struct error *err);
