/* What the commands that trace share: their options, and the run from start to report. */
#pragma once

#include "capture/capture.h"
#include "capture/sampler.h"
#include "capture/scheduler.h"
#include "capture/spans/span_source.h"
#include "cli/cli.h"

struct tracing {
	struct target target;
	u64 duration_ns;
	u32 buffer_bytes;
	const char *recording_path;

	struct phase_specs phases;
	const char *cycle;
	u64 slow_ns;
	struct span_settings spans;

	bool sample;
	struct sampler_settings sampler;
	struct scheduler_settings scheduler;
	/* The command has cycles of its own, which BPF does not know of. */
	bool has_runtime_cycles;

	struct reporting *reporting;
	/* A command adds its own here, beside those for phases and samples. */
	struct sources sources;
};

/* Option groups for a command's argp children. The input of each is the struct tracing. */
extern const struct argp target_argp;	/* TARGET, --buffer-size. */
extern const struct argp phase_argp;	/* PHASE arguments, -f, --cycle, --slow, ... */
extern const struct argp sampling_argp; /* --sample, -F, -e. */
extern const struct argp capture_argp;	/* -d, -w, and the report's. */

/*
 * Parses a command line, or exits. The input of `argp` and of each of its children is `tracing`,
 * which may be the first member of a command's own struct.
 */
void tracing_parse(struct tracing *tracing, const struct argp *argp, int argc, char **argv);

/* For the parser of an argp whose children are all from above: call it at ARGP_KEY_INIT. */
void tracing_share_input(struct argp_state *state, const struct argp *argp);

void tracing_free(struct tracing *tracing);

/* What a command does with the events. Only `on_user_signal` may be nullptr. */
struct consumer {
	/* Before the capture starts: add sinks to the stream. */
	bool (*begin)(struct consumer *self, struct stream *stream, struct error *err);
	void (*started)(struct consumer *self, struct capture *capture);
	void (*tick)(struct consumer *self, u64 now_ns);
	void (*on_user_signal)(struct consumer *self);
	/*
	 * Follows the last event, or a failure to start. It says its own errors, and returns false.
	 */
	bool (*finish)(struct consumer *self, bool has_results);
};

/* Frees `tracing`, and returns the exit status. */
int tracing_run(struct tracing *tracing, struct consumer *consumer);
