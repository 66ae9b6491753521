/* The source of SAMPLE events. */
#pragma once

#include "capture/source.h"

constexpr int SAMPLER_DEFAULT_HZ = 999;

struct sampler_settings {
	const char *event; /* A perf event's name. */
	u32 hz;
	bool only_in_phases; /* And in cycles. */
};

/* nullptr if there is no such event, or this machine cannot count it. */
struct source *sampler_new(const struct sampler_settings *settings, struct error *err);
