/* `phasetrace report`: any report, from recordings. */
#include "cli/reporting.h"
#include "recording/recording.h"

struct report {
	struct reporting *reporting;
	char **paths;
	int path_count;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct report *report = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = report->reporting;
		return 0;
	case ARGP_KEY_ARGS:
		report->paths = state->argv + state->next;
		report->path_count = state->argc - state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.parser = parse_option,
	.args_doc = "FILE...",
	.children = (const struct argp_child[]){ { &reporting_argp }, {} },
};

int report_main(int argc, char **argv)
{
	struct report report = { .reporting = reporting_new() };
	struct stream *stream = stream_new();
	struct error err;

	argp_parse(&argp, argc, argv, 0, NULL, &report);

	bool ok = reporting_begin(report.reporting, stream, &err);

	for (int i = 0; ok && i < report.path_count; i++)
		ok = recording_replay(report.paths[i], stream, &err) <= RECORDING_CUT_SHORT;
	ok = ok && reporting_finish(report.reporting, &err);
	reporting_free(report.reporting);
	stream_free(stream);
	return ok ? EXIT_SUCCESS : cli_fail(&err);
}
