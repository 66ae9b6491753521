#include "cli/reporting.h"
#include "cli/tracing.h"
#include "events/sample_event.h"

constexpr u32 MAX_BUFFER_BYTES = 1U << 30;
constexpr int MAX_SAMPLE_HZ = 1000000;

enum {
	OPTION_CGROUP = 0x1000,
	OPTION_NAME,
	OPTION_BUFFER_SIZE,
	OPTION_CYCLE,
	OPTION_SLOW,
	OPTION_SPANS,
	OPTION_BUDGET,
	OPTION_SAMPLE,
	OPTION_EXPLAIN,
	OPTION_COUNTERS,
};

static u32 parse_buffer_size(const char *text)
{
	u64 bytes = cli_size("--buffer-size", text), rounded = getpagesize();

	if (bytes > MAX_BUFFER_BYTES)
		cli_refuse("--buffer-size takes 1G at most; lower the rate of events instead");
	while (rounded < bytes)
		rounded *= 2;
	return rounded;
}

static void check_one_target(const struct target *target)
{
	int kinds = !!target->command + !!target->pids.count + target->every_process;

	if (kinds != 1)
		cli_refuse("%s; give one of: -- COMMAND, -p PID, --cgroup PATH, --name PATTERN, -a",
			   kinds ? "there is more than one kind of target"
				 : "there is nothing to trace");
}

static error_t parse_target(int key, char *argument, struct argp_state *state)
{
	struct tracing *tracing = state->input;
	struct target *target = &tracing->target;
	struct error err;

	switch (key) {
	case 'p':
		if (!target_add_pids(target, argument, &err))
			exit(cli_fail(&err));
		return 0;
	case OPTION_CGROUP:
		cgroup_free(&target->cgroup);
		if (!cgroup_find(&target->cgroup, argument, &err))
			exit(cli_fail(&err));
		target->every_process = true;
		return 0;
	case OPTION_NAME:
		target->name_pattern = argument;
		/* Falls through. */
	case 'a':
		target->every_process = true;
		return 0;
	case OPTION_BUFFER_SIZE:
		tracing->buffer_bytes = parse_buffer_size(argument);
		return 0;
	case ARGP_KEY_END:
		check_one_target(target);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp target_argp = {
	(const struct argp_option[]){
		{ .doc = "What to trace (or else `-- COMMAND`, with its descendants):",
		  .group = 1 },
		{ "pid", 'p', "PID[,PID...]", 0, "Running processes, and those that they start" },
		{ "all", 'a', nullptr, 0, "Every process" },
		{ "cgroup", OPTION_CGROUP, "PATH", 0, "The processes in a cgroup, or below it" },
		{ "name", OPTION_NAME, "PATTERN", 0,
		  "The processes whose name matches, like 'nginx*'" },
		{ "buffer-size", OPTION_BUFFER_SIZE, "SIZE", 0,
		  "The kernel's buffer for their events (default: 1M to 64M, as the job needs)" },
		{},
	},
	parse_target,
};

static double parse_budget(const char *text)
{
	char *unit;
	double percent = strtod(text, &unit);

	if (text_equal(text, "off"))
		return BUDGET_NONE;
	if (!(percent > 0 && percent <= 100) || (*unit && !text_equal(unit, "%")))
		cli_refuse("--budget takes a share of the target's CPU time; "
			   "write it like 5%%, or `off`");
	return percent < 100 ? percent / 100 : BUDGET_NONE;
}

static void finish_phases(struct tracing *tracing)
{
	struct error err;

	if (tracing->cycle && !phase_specs_set_cycle(&tracing->phases, tracing->cycle, &err))
		cli_usage_error(&err);
	if (tracing->scheduler.flags & SCHEDULING_EXPLAINS &&
	    !sample_event_is_clock(tracing->sampler.event))
		cli_refuse("--explain needs samples of time; "
			   "leave out -e, or count the event with --counters");
	vec_each(spec, &tracing->phases)
		spec->slow_ns = spec->slow_ns ?: tracing->slow_ns;
}

static error_t parse_phase(int key, char *argument, struct argp_state *state)
{
	struct tracing *tracing = state->input;
	struct error err;

	switch (key) {
	case ARGP_KEY_ARG:
		if (!phase_specs_parse(&tracing->phases, argument, &err))
			cli_usage_error(&err);
		return 0;
	case 'f':
		if (!phase_specs_read(&tracing->phases, argument, &err))
			cli_usage_error(&err);
		return 0;
	case OPTION_CYCLE:
		if (tracing->cycle)
			cli_refuse("--cycle is given twice; name the one enclosing phase");
		tracing->cycle = argument;
		return 0;
	case OPTION_SLOW:
		tracing->slow_ns = MAX(cli_duration(argument), 1);
		return 0;
	case OPTION_SPANS:
		tracing->spans.send_every_span = true;
		return 0;
	case OPTION_EXPLAIN:
		tracing->scheduler.flags |= SCHEDULING_EXPLAINS;
		return 0;
	case OPTION_COUNTERS:
		tracing->scheduler.flags |= SCHEDULING_SPLITS;
		tracing->scheduler.counters = argument;
		return 0;
	case OPTION_BUDGET:
		tracing->spans.budget = parse_budget(argument);
		return 0;
	case ARGP_KEY_END:
		finish_phases(tracing);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp phase_argp = {
	(const struct argp_option[]){
		{ .doc = "Phases:", .group = 2 },
		{ "phases", 'f', "FILE", 0, "Read phases from FILE, one a line" },
		{ "cycle", OPTION_CYCLE, "PHASE", 0, "One worker table for each run of PHASE" },
		{ "explain", OPTION_EXPLAIN, nullptr, 0, "Say why a worker or a call was slow" },
		{ "counters", OPTION_COUNTERS, "EVENT[,EVENT...]", 0,
		  "Count up to 4 perf events in each span" },
		{ "slow", OPTION_SLOW, "DURATION", 0,
		  "Show each call that takes this long, with its arguments and callers" },
		{ "spans", OPTION_SPANS, nullptr, 0, "Record every span, for a timeline" },
		{ "budget", OPTION_BUDGET, "PERCENT|off", 0,
		  "The most that probes may cost of a process's CPU time (default: 5%, and off for a command)" },
		{},
	},
	parse_phase,
};

static error_t parse_sampling(int key, char *argument, struct argp_state *state)
{
	struct tracing *tracing = state->input;

	if (key == 'F')
		tracing->sampler.hz = cli_number("-F", argument, 1, MAX_SAMPLE_HZ);
	else if (key == 'e')
		tracing->sampler.event = argument;
	else if (key != OPTION_SAMPLE)
		return ARGP_ERR_UNKNOWN;
	tracing->sample = true;
	return 0;
}

const struct argp sampling_argp = {
	(const struct argp_option[]){
		{ .doc = "Sampling:", .group = 3 },
		{ "sample", OPTION_SAMPLE, nullptr, 0, "Sample stacks too, with `time` and `jvm`" },
		{ "frequency", 'F', "HZ", 0,
		  "Samples a second on each CPU (default: 999, and 19 for serve)" },
		{ "event", 'e', "EVENT", 0, "The perf event to sample on (default: cpu-clock)" },
		{},
	},
	parse_sampling,
};

static error_t parse_capture(int key, char *argument, struct argp_state *state)
{
	struct tracing *tracing = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = tracing->reporting = reporting_new();
	else if (key == 'd')
		tracing->duration_ns = MAX(cli_duration(argument), 1);
	else if (key == 'w')
		tracing->recording_path = argument;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp capture_argp = {
	(const struct argp_option[]){
		{ .doc = "The run:", .group = 4 },
		{ "duration", 'd', "DURATION", 0,
		  "Stop after this long, like 10s (default: at Ctrl-C, or when the target ends)" },
		{ "write", 'w', "FILE", 0, "Save the recording, for `phasetrace report`" },
		{},
	},
	parse_capture,
	.children = (const struct argp_child[]){ { &reporting_argp, .group = 5 }, {} },
};

void tracing_share_input(struct argp_state *state, const struct argp *argp)
{
	for (size_t i = 0; argp->children[i].argp; i++)
		state->child_inputs[i] = state->input;
}

void tracing_parse(struct tracing *tracing, const struct argp *argp, int argc, char **argv)
{
	int own = command_line_split(argc, argv, &tracing->target.command);

	tracing->sampler.event = "cpu-clock";
	tracing->sampler.hz = tracing->sampler.hz ?: SAMPLER_DEFAULT_HZ;
	command_line_parse(argp, own, argv, tracing);
}
