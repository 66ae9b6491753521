/*
 * The names that a JIT compiler gives its code in /tmp/perf-PID.map, as lines of "START SIZE name".
 * The file is the target's: it grows as we read it, and may hold anything.
 */
#pragma once

#include "util/base.h"

struct perf_map;

/* Takes over the descriptor of a regular file. */
struct perf_map *perf_map_new(int fd);
void perf_map_free(struct perf_map *map); /* Accepts nullptr. */

/* Reads the whole lines that have been added. */
void perf_map_update(struct perf_map *map);
/* The name that was last given to an address, or nullptr. It lasts until the next update. */
const char *perf_map_name_at(const struct perf_map *map, u64 address);
