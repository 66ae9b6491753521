/* Finds the worker that held up each stage of a cycle, and compares it with its peers. */
#pragma once

#include "analysis/explain/stages.h"
#include "analysis/explain/subject.h"

struct stage_context {
	struct subjects *subjects;
	const struct history *history;
	const struct cycle *cycle;
	u64 cpus;
};

void stragglers_judge(const struct stage_context *context, const struct stage *stage);
