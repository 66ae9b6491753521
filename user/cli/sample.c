#include "cli/tracing.h"

static const struct argp sample_argp;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		tracing_share_input(state, &sample_argp);
	if (key == ARGP_KEY_ARG)
		argp_error(state, "a command follows `--`, as in `%s -- %s`", state->name,
			   argument);
	return ARGP_ERR_UNKNOWN;
}

static const struct argp sample_argp = {
	.parser = parse,
	.args_doc = "TARGET",
	.doc = "Sample stacks, with no need for frame pointers.\v"
	       "Examples:\n"
	       "  phasetrace sample -- zstd -19 big.tar\n"
	       "  phasetrace sample -d 30s -w run.ptr -p 812\n"
	       "  phasetrace sample -F 99 --format folded -o all.folded -a",
	.children =
		(const struct argp_child[]){
			{ &target_argp }, { &sampling_argp }, { &capture_argp }, {} },
};

int sample_main(int argc, char **argv)
{
	struct tracing tracing = { .sample = true };

	tracing_parse(&tracing, &sample_argp, argc, argv);
	return tracing_run(&tracing);
}
