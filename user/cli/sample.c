#include <ctype.h>

#include "cli/live_report.h"
#include "events/sample_event.h"

enum {
	OPTION_OFF_CPU = 0x5300,
	OPTION_WALL,
};

struct sample_command {
	struct tracing tracing;
	bool off_cpu_only;
};

static const struct argp sample_argp;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct sample_command *command = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		tracing_share_input(state, &sample_argp);
		return 0;
	case OPTION_OFF_CPU:
	case OPTION_WALL:
		command->off_cpu_only = key == OPTION_OFF_CPU;
		command->tracing.scheduler.flags = SCHEDULING_EVERY_WAIT | SCHEDULING_PROFILES;
		return 0;
	case ARGP_KEY_ARG:
		cli_refuse("'%s' is not a target by itself; write `%s %s`", argument,
			   isdigit((u8)*argument) ? "-p" : "--", argument);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "off-cpu", OPTION_OFF_CPU, nullptr, 0, "Profile where threads wait, not where they run",
	  3 },
	{ "wall", OPTION_WALL, nullptr, 0, "Profile both" },
	{},
};

static const struct argp sample_argp = {
	.options = options,
	.parser = parse,
	.args_doc = "TARGET",
	.doc = "Sample stacks, with no need for frame pointers.\v"
	       "Examples:\n"
	       "  phasetrace sample -- zstd -19 big.tar\n"
	       "  phasetrace sample -d 30s -w run.ptr -p 812\n"
	       "  phasetrace sample --off-cpu -d 10s -p 812\n"
	       "  phasetrace sample -F 99 --format folded -o all.folded -a",
	.children =
		(const struct argp_child[]){
			{ &target_argp }, { &sampling_argp }, { &capture_argp }, {} },
};

int sample_main(int argc, char **argv)
{
	struct sample_command command = {};
	struct tracing *tracing = &command.tracing;

	tracing_parse(tracing, &sample_argp, argc, argv);
	tracing->sample = !command.off_cpu_only;
	if (!tracing->scheduler.flags || sample_event_is_clock(tracing->sampler.event))
		return tracing_report(tracing);
	cli_say("waits are measured in time, and %s is no clock; leave out -e",
		tracing->sampler.event);
	tracing_free(tracing);
	return EXIT_USAGE;
}
