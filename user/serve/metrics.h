/* Keeps the figures of /metrics up to date from the events. */
#pragma once

#include "events/stream.h"

struct metrics;

/* Adds itself to the stream's sinks. */
struct metrics *metrics_new(struct stream *stream);
void metrics_free(struct metrics *metrics); /* Accepts nullptr. */

void metrics_tick(struct metrics *metrics, u64 now_ns);
void metrics_count_recording(struct metrics *metrics, bool written);

void metrics_write(struct metrics *metrics, FILE *out);
