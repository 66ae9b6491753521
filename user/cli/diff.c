/* `phasetrace diff`: compares two recordings. Its exit status follows diff(1). */
#include <math.h>

#include "analysis/diff.h"
#include "cli/destination.h"
#include "cli/filter_options.h"
#include "cli/replay.h"

enum {
	EXIT_SLOWER = 1,
	EXIT_TROUBLE = 2,
	OPTION_THRESHOLD = 0x700,
};

struct comparison {
	struct destination destination;
	struct filter_rules rules;
	struct replay replay;
	double threshold;
};

static double parse_threshold(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end != text && isfinite(percent) && percent >= 0 && (!*end || text_equal(end, "%")))
		return percent / 100;
	cli_refuse("--threshold takes a percentage such as 5 or 2.5%%, not '%s'", text);
}

static void check_options(const struct comparison *comparison)
{
	const struct format *format = comparison->destination.format;

	if (comparison->replay.path_count != SIDES)
		cli_refuse("diff needs two recordings, BEFORE and AFTER; "
			   "make each with `phasetrace time|sample -w FILE`");
	if (!format->diff) {
		scoped_free char *names = format_names(true);

		cli_refuse("%s cannot show a comparison; choose one of %s", format->name, names);
	}
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct comparison *comparison = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		comparison->replay.rules = &comparison->rules;
		state->child_inputs[0] = &comparison->destination;
		state->child_inputs[1] = &comparison->rules;
		state->child_inputs[2] = &comparison->replay;
		comparison->destination.compares = true;
		return 0;
	case OPTION_THRESHOLD:
		comparison->threshold = parse_threshold(value);
		return 0;
	case ARGP_KEY_END:
		check_options(comparison);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "threshold", OPTION_THRESHOLD, "PERCENT",
			  .doc = "Exit with status 1 if a phase's mean time grew by more than this and more "
				 "than its noise. Without phases, judge all samples together" },
			{},
		},
	.parser = parse_option,
	.args_doc = "BEFORE AFTER",
	.doc = "Compare two recordings: how each phase and function changed, and whether noise "
	       "could explain it. Errors give status 2.\v"
	       "Examples:\n"
	       "  phasetrace diff old.ptr new.ptr\n"
	       "  phasetrace diff --threshold 5 --only-phase 'parse*' old.ptr new.ptr\n"
	       "  phasetrace diff --format folded old.ptr new.ptr | flamegraph.pl >diff.svg",
	.children = (const struct argp_child[]){ { &destination_argp, .group = 1 },
						 { &filter_argp, .group = 2 },
						 { &replay_argp, .group = 3 },
						 {} },
};

static bool read_side(const struct comparison *comparison, struct catalog *catalog,
		      struct diff *diff, int side, struct error *err)
{
	struct filter *filter = filter_new(&comparison->rules, catalog, diff_sink(diff, side));
	bool ok =
		destination_spares(&comparison->destination, comparison->replay.paths[side], err) &&
		replay_file(&comparison->replay, side, catalog, filter_sink(filter), err);

	filter_free(filter);
	return ok;
}

static bool check_comparable(const struct diff *diff, struct error *err)
{
	const struct run *before = &diff->runs[BEFORE].analysis->run;
	const struct run *after = &diff->runs[AFTER].analysis->run;

	if (before->captures.count && after->captures.count &&
	    !samples_agree(diff->catalog, &before->captures.items[0].begin,
			   &after->captures.items[0].begin, err))
		return false;
	/* A check that has nothing to judge must not pass. */
	if (!diff->judged && !isnan(diff->threshold)) {
		error_set(err, 0, "the recordings have no phases or samples in common");
		return error_advise(err, "record both with the same phases, and check the filters");
	}
	return true;
}

static bool run(struct comparison *comparison, struct catalog *catalog, struct diff *diff,
		struct error *err)
{
	struct destination *destination = &comparison->destination;

	if (!read_side(comparison, catalog, diff, BEFORE, err) ||
	    !read_side(comparison, catalog, diff, AFTER, err))
		return false;
	diff_finish(diff);
	if (!check_comparable(diff, err) || !destination_open(destination, err))
		return false;
	destination_clear(destination);
	destination->output.catalog = catalog;
	destination->format->diff(&destination->output, diff);
	return destination_close(destination, err);
}

int diff_main(int argc, char **argv)
{
	struct comparison comparison = { .threshold = NAN };
	struct error err;

	command_line_parse(&argp, argc, argv, &comparison);

	struct catalog *catalog = catalog_new();
	struct diff *diff = diff_new(catalog, comparison.threshold);
	int status = EXIT_TROUBLE;

	if (run(&comparison, catalog, diff, &err))
		status = diff->failures ? EXIT_SLOWER : EXIT_SUCCESS;
	else
		cli_fail(&err);
	diff_free(diff);
	catalog_free(catalog);
	filter_rules_free(&comparison.rules);
	return status;
}
