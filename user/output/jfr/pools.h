/*
 * The threads, stacks and methods that JFR events refer to by key. Each chunk of the file defines
 * those that it uses. A key means the same in all of them, because readers carry entries over.
 */
#pragma once

#include "output/jfr/types.h"
#include "output/names.h"

struct jfr_pools;

struct jfr_pools *jfr_pools_new(struct names *names);
void jfr_pools_free(struct jfr_pools *pools);

/* Each takes an id of the catalog. Key 0 reads as null. */
u32 jfr_thread(struct jfr_pools *pools, u32 thread);
u32 jfr_virtual_thread(struct jfr_pools *pools, u32 carrier, u64 virtual_id);
u32 jfr_stack(struct jfr_pools *pools, u32 stack, bool truncated);
u32 jfr_method(struct jfr_pools *pools, u32 frame);
/* The one state that a sampled thread can be in. */
u32 jfr_runnable(struct jfr_pools *pools);

struct jfr_method_name {
	const char *class, *name, *descriptor;
};

/* Native code has the name of its file as its class. Valid until jfr_pools_free(). */
struct jfr_method_name jfr_method_name(struct jfr_pools *pools, u32 frame);

/* Roughly how many bytes jfr_put_pools() would append. */
size_t jfr_pools_size(const struct jfr_pools *pools);
/* Appends the entries that were used since it was last called. */
void jfr_put_pools(struct jfr_pools *pools, struct bytes *out);
