/* The one ring buffer to user space. Include common.h instead. */
#pragma once

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} ring __weak SEC(".maps");

extern const volatile __u64 ring_bytes;
extern __u64 lost_events;
extern __u64 ring_refusals;

enum urgency {
	/* Read at the next tick, or at a quarter full. Refused when the ring is nearly full. */
	SEND_BULK,
	/* The same, but it wakes the collector. */
	SEND_BULK_NOW,
	/*
	 * Small and rare, and other records depend on it. It may use the last eighth of the ring.
	 */
	SEND_VITAL,
	SEND_VITAL_NOW,
};

/* `record` begins with a struct record_header. If this fails, the caller counts the loss. */
static __always_inline bool ring_send(void *record, __u64 size, enum urgency urgency)
{
	__u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	bool wake = urgency == SEND_BULK_NOW || urgency == SEND_VITAL_NOW;

	/* A wake-up costs more than a record, so ask for one only as each quarter fills. */
	wake |= ((used ^ (used + size + 16)) & -(ring_bytes / 4)) != 0;
	if ((urgency >= SEND_VITAL || used + size <= ring_bytes - ring_bytes / 8) &&
	    !bpf_ringbuf_output(&ring, record, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return true;
	ring_refusals++;
	return false;
}

static __always_inline void count_lost_event(void)
{
	__sync_fetch_and_add(&lost_events, 1);
}
