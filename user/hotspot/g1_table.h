/* Turns a copy of G1GCPhaseTimes into the rows of -Xlog:gc+phases=trace. */
#pragma once

#include "hotspot/times.h"

/* The object begins with the worker count, the pause's start in ticks, and its milliseconds. */
constexpr int G1_START_WORD = 1;
constexpr int G1_PAUSE_WORD = 2;
constexpr double MS_PER_S = 1000.0;
/* Enough for the object in every release. */
constexpr int G1_TIMES_WORDS = 144;

#define G1_WORKER_START "GC Worker Start (ms):"
#define G1_WORKER_END "GC Worker End (ms):"

/* The array with this title, or nullptr. */
const struct worker_array *g1_array(const struct times *times, const char *title);

/* If the layout does not validate, it emits only the rows that have titles in memory. */
void g1_table_emit(struct row_sink *sink, const struct times *times);
