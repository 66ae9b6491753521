#include "cli/live_report.h"
#include "hotspot/jvm_source.h"

enum {
	OPTION_COMPILER_PHASES = 0x4a00,
	OPTION_INLINING
};

struct jvm_command {
	struct tracing tracing;
	struct jvm_settings settings;
};

static const struct argp jvm_argp;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct jvm_command *command = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		tracing_share_input(state, &jvm_argp);
		return 0;
	case OPTION_COMPILER_PHASES:
		command->settings.compiler_phases = true;
		return 0;
	case OPTION_INLINING:
		command->settings.inlining = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ .doc = "More of the JIT, at dozens of probe hits for each compilation:", .group = 6 },
	{ "compiler-phases", OPTION_COMPILER_PHASES, .doc = "Time the phases of C1 and C2" },
	{ "inlining", OPTION_INLINING, .doc = "Record each inlining decision" },
	{},
};

static const struct argp jvm_argp = {
	.options = options,
	.parser = parse,
	.args_doc = "[PHASE...] TARGET",
	.doc = "Report the GC worker tables, safepoints, compilations and deoptimisations of a "
	       "HotSpot JVM, which needs no flag, agent or restart.\v"
	       "Examples:\n"
	       "  phasetrace jvm -d 60s -p 812\n"
	       "  phasetrace jvm --detail trace -- java -jar app.jar\n"
	       "  phasetrace jvm --sample --inlining -w run.ptr -a",
	.children = (const struct argp_child[]){ { &target_argp },
						 { &phase_argp },
						 { &sampling_argp },
						 { &capture_argp },
						 {} },
};

int jvm_main(int argc, char **argv)
{
	struct jvm_command command = { .tracing.has_runtime_cycles = true };

	tracing_parse(&command.tracing, &jvm_argp, argc, argv);
	vec_push(&command.tracing.sources, jvm_source_new(&command.settings));
	return tracing_report(&command.tracing);
}
