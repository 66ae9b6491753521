/* The source of everything about phases: summaries, spans, cycles and slow calls. */
#pragma once

#include "capture/source.h"
#include "probe/syntax/phase_spec.h"

constexpr int BUDGET_DEFAULT = 0; /* 5% of a running process, and none for our command. */
constexpr int BUDGET_NONE = -1;

struct span_settings {
	const struct phase_specs *phases;
	/* The share of a process's CPU time that its probes may cost, or one of the above. */
	double budget;
	bool send_every_span;
	bool explains; /* Send the spans that are long enough to be explained. */
	/* Told of a phase that is not there at the start, but may yet appear. May be nullptr. */
	void (*on_waiting)(const struct error *missing);
};

struct source *span_source_new(const struct span_settings *settings, const struct target *target);
