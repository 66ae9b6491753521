/*
 * Everything that reports say about a stream of events. Each part is a module of its own, whose
 * results can be read once analysis_finish() has run.
 *
 * A live report must equal that of its recording, so no order may depend on catalog ids or hashes.
 */
#pragma once

#include "analysis/cycles.h"
#include "analysis/explain/explanation.h"
#include "analysis/java_frame_view.h"
#include "analysis/java_samples.h"
#include "analysis/jvms.h"
#include "analysis/phases.h"
#include "analysis/profile.h"
#include "analysis/run.h"
#include "analysis/slow_calls.h"

struct analysis {
	const struct catalog *catalog;
	struct run run;
	struct phases phases;
	struct cycles cycles;
	struct jvms jvms;
	struct profile profile;
	struct frame_view frame_view;
	struct java_samples java_samples;
	struct slow_calls slow_calls;
	struct explanation explanation;
};

struct analysis *analysis_new(const struct catalog *catalog, struct cycle_options options);
/* The `consume` of a struct sink. */
void analysis_consume(void *self, const struct event *event);
void analysis_finish(struct analysis *analysis);
void analysis_free(struct analysis *analysis); /* Accepts nullptr. */
