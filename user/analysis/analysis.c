#include "analysis/analysis.h"

struct analysis *analysis_new(const struct catalog *catalog, struct cycle_options options)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->catalog = catalog;
	run_init(&analysis->run, catalog);
	phases_init(&analysis->phases, catalog);
	cycles_init(&analysis->cycles, catalog, options);
	jvms_init(&analysis->jvms, &analysis->cycles);
	profile_init(&analysis->profile, catalog);
	frame_view_init(&analysis->frame_view, catalog);
	explanation_init(&analysis->explanation, &analysis->cycles);
	return analysis;
}

void analysis_consume(void *self, const struct event *event)
{
	struct analysis *analysis = self;

	run_consume(&analysis->run, event);
	phases_consume(&analysis->phases, event);
	cycles_consume(&analysis->cycles, event);
	jvms_consume(&analysis->jvms, event);
	profile_consume(&analysis->profile, event);
	frame_view_consume(&analysis->frame_view, event);
	java_samples_consume(&analysis->java_samples, analysis->catalog, event);
	slow_calls_consume(&analysis->slow_calls, event);
	explanation_consume(&analysis->explanation, event);
}

void analysis_finish(struct analysis *analysis)
{
	phases_finish(&analysis->phases);
	cycles_finish(&analysis->cycles);
	jvms_finish(&analysis->jvms);
	profile_finish(&analysis->profile);
	frame_view_finish(&analysis->frame_view, &analysis->profile);
	java_samples_finish(&analysis->java_samples);
	slow_calls_finish(&analysis->slow_calls);
	explanation_finish(&analysis->explanation, &analysis->profile);
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	run_free(&analysis->run);
	phases_free(&analysis->phases);
	cycles_free(&analysis->cycles);
	jvms_free(&analysis->jvms);
	profile_free(&analysis->profile);
	frame_view_free(&analysis->frame_view);
	java_samples_free(&analysis->java_samples);
	slow_calls_free(&analysis->slow_calls);
	explanation_free(&analysis->explanation);
	free(analysis);
}
