/* Perf events by the names that perf(1) gives them. */
#pragma once

#include "util/error.h"

struct perf_event_kind {
	u32 type;
	u64 config;
};

bool perf_event_kind_parse(const char *name, struct perf_event_kind *kind, struct error *err);
