/* The engine's state, for capture.c, which runs it, and source.c, which serves its sources. */
#pragma once

#include "capture/capture.h"
#include "capture/event_loop.h"
#include "capture/ring_reader.h"
#include "capture/threads.h"

struct capture {
	struct capture_settings settings;
	struct sources sources;
	struct stream *stream;
	struct event_loop *loop;
	struct phasetrace_bpf *bpf;
	struct ring_reader *ring;
	struct attacher *attacher;
	struct processes *processes;
	struct threads *threads;
	struct nests *nests;
	struct stacks *stacks;
	VEC(int) pidfds;
	size_t running; /* Of the processes that the target names. */
	bool backlog;
	bool ended;
	bool stopped;
	bool failed;
	bool cancelled;
	struct error failure;
};

/* Calls a hook of every source that has it. */
#define call_sources(capture, hook, ...)       \
	vec_each(source_, &(capture)->sources) \
		if ((*source_)->hook)          \
	(*source_)->hook(*source_ __VA_OPT__(, ) __VA_ARGS__)
