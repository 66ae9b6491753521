/* Reads BPF's ring buffer. */
#pragma once

#include <linux/types.h>

#include "record.h"
#include "util/base.h"

struct bpf_map;
struct ring_reader;

/* nullptr, with errno set, on failure. */
struct ring_reader *ring_reader_new(const struct bpf_map *ring,
				    void (*handle)(void *context,
						   const struct record_header *record, size_t size),
				    void *context);
void ring_reader_free(struct ring_reader *reader); /* Accepts nullptr. */

/* Handles every record that was sent before the call. Returns whether it left later ones. */
bool ring_reader_drain(struct ring_reader *reader);
