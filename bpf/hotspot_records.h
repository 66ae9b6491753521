/* What the programs on libjvm's probes share. */
#pragma once

#include "common.h"
#include "hotspot_probes.h"

extern __u64 jvm_losses;

static __always_inline void jvm_count_loss(void)
{
	__sync_fetch_and_add(&jvm_losses, 1);
	count_lost_event();
}

static __always_inline bool jvm_send(struct record_jvm *record, __u64 size, enum urgency urgency)
{
	record->losses = jvm_losses;
	if (ring_send(record, size, urgency))
		return true;
	jvm_count_loss();
	return false;
}

static __always_inline void *jvm_scratch(void *map)
{
	void *scratch = bpf_task_storage_get(map, bpf_get_current_task_btf(), nullptr,
					     BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!scratch)
		jvm_count_loss();
	return scratch;
}

/* In hotspot_copies.bpf.c: sends the hit, with what its values point at. */
extern int jvm_send_with_copies(const struct jvm_site *site, const struct record_jvm_hit *hit);

/* In hotspot_times.bpf.c: see enum jvm_actions. */
extern int jvm_note_times(__u64 object);
extern int jvm_send_times(const struct times_layout *layout, const struct record_header *header);
