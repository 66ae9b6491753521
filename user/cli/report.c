/* `phasetrace report`: any report, from one recording or several. */
#include "analysis/merge.h"
#include "analysis/run.h"
#include "cli/replay.h"
#include "cli/reporting.h"

struct report {
	struct reporting *reporting;
	struct replay replay;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct report *report = state->input;

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = report->reporting;
		state->child_inputs[1] = &report->replay;
	} else if (key == ARGP_KEY_END && !report->replay.path_count) {
		cli_refuse("report needs a recording; "
			   "make one with `phasetrace time|sample -w FILE`");
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.parser = parse_option,
	.args_doc = "FILE...",
	.doc = "Make any report from a recording, without privileges. Several recordings, from "
	       "several hosts too, make one report.\v"
	       "Examples:\n"
	       "  phasetrace report run.ptr\n"
	       "  phasetrace report --format folded --from 10s --to 20s run.ptr\n"
	       "  phasetrace report --only-cycle 17 run.ptr\n"
	       "  phasetrace report -o fleet.json web1.ptr web2.ptr",
	.children = (const struct argp_child[]){ { &reporting_argp, .group = 1 },
						 { &replay_argp, .group = 2 },
						 {} },
};

static void emit(void *stream, const struct event *event)
{
	stream_emit(stream, event);
}

static bool run(const struct report *report, struct stream *stream, struct error *err)
{
	const struct replay *replay = &report->replay;
	struct merge merge = { .next = { emit, stream } };
	struct sink sink =
		replay->path_count > 1 ? (struct sink){ merge_consume, &merge } : merge.next;

	for (int i = 0; i < replay->path_count; i++)
		if (!reporting_spares(report->reporting, replay->paths[i], err))
			return false;
	if (!reporting_begin(report->reporting, stream, err))
		return false;
	for (int i = 0; i < replay->path_count; i++)
		if (!replay_file(replay, i, stream->catalog, sink, err) ||
		    !samples_agree(stream->catalog, &merge.first_sampled, &merge.latest, err))
			return false;
	return reporting_finish(report->reporting, err);
}

int report_main(int argc, char **argv)
{
	struct report report = { .reporting = reporting_new() };
	struct stream *stream = stream_new();
	struct error err;

	report.replay.rules = reporting_filter_rules(report.reporting);
	command_line_parse(&argp, argc, argv, &report);

	int status = run(&report, stream, &err) ? EXIT_SUCCESS : cli_fail(&err);

	reporting_free(report.reporting);
	stream_free(stream);
	return status;
}
