/* The time from a sample that a safepoint was waiting behind, to its thread's arrival. */
#pragma once

#include "hotspot/jvm.h"

struct latencies;

/* It lasts as long as the JVM. */
struct latencies *latencies_new(struct jvm *jvm);

void latencies_add_sample(struct latencies *latencies, const struct event *sample);
/* Emits a SAFEPOINT_LATENCY for each of the thread's samples. */
void latencies_arrive(struct latencies *latencies, u32 thread, u64 time_ns);
/* The safepoint is reached. The threads that are left became safe without telling us when. */
void latencies_drop(struct latencies *latencies);
