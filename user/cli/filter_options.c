#include "cli/filter_options.h"

#include "cli/destination.h"

constexpr u64 MAX_CYCLE_ID = 1ULL << 62;

enum {
	OPTION_FROM = 0x500,
	OPTION_TO,
	OPTION_PROCESS,
	OPTION_THREAD,
	OPTION_PHASE,
	OPTION_CYCLE,
};

static const struct argp_option options[] = {
	{ .doc = "Report only on (names take wildcards; repeat an option for more):",
	  .group = REPORT_OPTIONS_GROUP + 1 },
	{ "from", OPTION_FROM, "TIME", .doc = "What came TIME or more after the start" },
	{ "to", OPTION_TO, "TIME", .doc = "What came less than TIME after the start" },
	{ "only-process", OPTION_PROCESS, "NAME|PID", .doc = "These processes" },
	{ "only-thread", OPTION_THREAD, "NAME|TID", .doc = "These threads" },
	{ "only-phase", OPTION_PHASE, "NAME", .doc = "These phases, and what is inside them" },
	{ "only-cycle", OPTION_CYCLE, "ID[-ID]", .doc = "This cycle, or range of cycles" },
	{},
};

static const struct argp_option short_options[] = {
	{ "process", OPTION_PROCESS, "NAME|PID", OPTION_HIDDEN },
	{ "pid", OPTION_PROCESS, "PID", OPTION_HIDDEN },
	{ "thread", OPTION_THREAD, "NAME|TID", OPTION_HIDDEN },
	{ "tid", OPTION_THREAD, "TID", OPTION_HIDDEN },
	{ "phase", OPTION_PHASE, "NAME", OPTION_HIDDEN },
	{ "cycle", OPTION_CYCLE, "ID[-ID]", OPTION_HIDDEN },
	{},
};

static void parse_cycles(struct filter_rules *rules, const char *text)
{
	size_t size = strcspn(text, "-");
	scoped_free char *first_text = xstrndup(text, size);
	u64 first = cli_number("--only-cycle", first_text, 0, MAX_CYCLE_ID), last = first;

	if (text[size])
		last = cli_number("the end of --only-cycle", text + size + 1, first, MAX_CYCLE_ID);
	rules->first_cycle = present(first);
	rules->last_cycle = present(last);
}

static void check_range(const struct filter_rules *rules)
{
	if (!rules->to_ns || rules->to_ns > rules->from_ns)
		return;
	cli_refuse("--to must be later than --from; both count from the start of the capture");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct filter_rules *rules = state->input;

	switch (key) {
	case OPTION_FROM:
		rules->from_ns = cli_duration(value);
		return 0;
	case OPTION_TO:
		/* 0 would mean no end. */
		rules->to_ns = cli_duration(value) ?: 1;
		return 0;
	case OPTION_PROCESS:
		vec_push(&rules->processes, value);
		return 0;
	case OPTION_THREAD:
		vec_push(&rules->threads, value);
		return 0;
	case OPTION_PHASE:
		vec_push(&rules->phases, value);
		return 0;
	case OPTION_CYCLE:
		parse_cycles(rules, value);
		return 0;
	case ARGP_KEY_END:
		check_range(rules);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp filter_argp = { options, parse_option };
const struct argp short_filter_argp = { short_options, parse_option };

void filter_warn_if_empty(const struct filter *filter)
{
	if (filter_matched_nothing(filter))
		cli_say("nothing matches the filters; a report without them lists what there is");
}
