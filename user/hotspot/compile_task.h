/* Reads a CompileTask, which says what a compiler thread is working on. */
#pragma once

#include "hotspot/jvm.h"

#define TASK_START_FUNCTION "_ZN13CompileBroker25invoke_compiler_on_methodEP11CompileTask"

/* The values of a probe that has a task. */
enum {
	TASK_BYTES,
	TASK_METHOD,
	TASK_VALUES
};

struct task_layout {
	s32 size;
	s32 id;
	s32 method;
	s32 osr_bci;
	s32 tier;
	bool has_jvmci; /* It takes the place of C2. */
};

/* False, with a note on `feature`, if VMStructs lacks a field. */
bool task_layout_read(struct jvm *jvm, const char *feature, struct task_layout *layout);

/* Makes the probe copy the task that `task` points at, and its method's name. */
void task_values(const struct task_layout *layout, struct probe_value task, struct probe *probe);

/* A probe at the start of each compilation, with its task. */
struct probe task_start_probe(const struct task_layout *layout,
			      void (*handle)(void *owner, const struct hit *hit));

static inline u32 task_int(const struct hit *hit, s32 offset)
{
	return hit_field(hit, TASK_BYTES, offset, sizeof(u32));
}

const char *task_compiler(const struct task_layout *layout, const struct hit *hit);
