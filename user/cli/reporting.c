#include "cli/reporting.h"

#include "cli/destination.h"
#include "cli/filter_options.h"
#include "util/clock.h"

constexpr int DEFAULT_WORST = 3;
constexpr int MAX_WORST = 1000;
constexpr int DEFAULT_DETAIL = 1;
constexpr u64 MIN_INTERVAL_NS = 100 * NS_PER_MS;

struct reporting {
	struct destination destination;
	struct filter_rules rules;
	u32 worst_count;
	struct stream *source;
	struct filter *filter;
	bool begun; /* The format has. */
};

enum {
	OPTION_DETAIL = 0x480,
	OPTION_WORST,
	OPTION_EACH_CYCLE,
	OPTION_INTERVAL,
};

static const struct argp_option options[] = {
	{ "worst", OPTION_WORST, "N", .doc = "In text, show the N longest cycles (default: 3)",
	  .group = REPORT_OPTIONS_GROUP },
	{ "each-cycle", OPTION_EACH_CYCLE, .doc = "In text, print every cycle as it ends" },
	{ "detail", OPTION_DETAIL, "LEVEL",
	  .doc = "In text, the rows of a runtime's cycles: info, debug or trace" },
	{ "interval", OPTION_INTERVAL, "TIME",
	  .doc = "In text, also show the figures of each TIME as it passes, like top" },
	{},
};

static u32 parse_detail(const char *text)
{
	static const char *const levels[] = { "info", "debug", "trace" };

	for (u32 level = 0; level < ARRAY_SIZE(levels); level++)
		if (text_equal(text, levels[level]))
			return level;
	cli_refuse("--detail takes info, debug or trace, not '%s'", text);
}

static u64 parse_interval(const char *text)
{
	u64 interval_ns = cli_duration(text);

	if (interval_ns >= MIN_INTERVAL_NS)
		return interval_ns;
	cli_refuse("--interval takes 100ms or more, not '%s'", text);
}

static void check_options(const struct destination *destination)
{
	if (destination->output.text.interval_ns && destination->format != &text_format)
		cli_refuse("--interval is for text, not %s; "
			   "record with -w, and cut it with `report --from --to`",
			   destination->format->name);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct reporting *reporting = state->input;
	struct text_options *text = &reporting->destination.output.text;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &reporting->destination;
		state->child_inputs[1] = &reporting->rules;
		return 0;
	case OPTION_DETAIL:
		text->detail = parse_detail(value);
		text->has_detail = true;
		return 0;
	case OPTION_WORST:
		reporting->worst_count = cli_number("--worst", value, 0, MAX_WORST);
		return 0;
	case OPTION_EACH_CYCLE:
		text->each_cycle = true;
		return 0;
	case OPTION_INTERVAL:
		text->interval_ns = parse_interval(value);
		return 0;
	case ARGP_KEY_END:
		check_options(&reporting->destination);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp reporting_argp = {
	options,
	parse_option,
	.children = (const struct argp_child[]){ { &destination_argp }, { &filter_argp }, {} },
};

struct reporting *reporting_new(void)
{
	struct reporting *reporting = xcalloc(1, sizeof(*reporting));

	reporting->worst_count = DEFAULT_WORST;
	reporting->destination.output.text.detail = DEFAULT_DETAIL;
	return reporting;
}

void reporting_free(struct reporting *reporting)
{
	if (!reporting)
		return;

	struct destination *destination = &reporting->destination;

	if (reporting->begun && destination->format->release)
		destination->format->release(&destination->output);
	destination_close(destination, &(struct error){});
	analysis_free(destination->output.analysis);
	filter_free(reporting->filter);
	filter_rules_free(&reporting->rules);
	free(reporting);
}

bool reporting_wants_timeline(const struct reporting *reporting)
{
	return reporting->destination.format->timeline;
}

struct filter_rules *reporting_filter_rules(struct reporting *reporting)
{
	return &reporting->rules;
}

bool reporting_spares(const struct reporting *reporting, const char *recording, struct error *err)
{
	return destination_spares(&reporting->destination, recording, err);
}

static void begin_format(struct reporting *reporting)
{
	struct destination *destination = &reporting->destination;

	reporting->begun = true;
	destination_clear(destination);
	if (destination->format->begin)
		destination->format->begin(&destination->output);
}

static void consume(void *self, const struct event *event)
{
	struct reporting *reporting = self;
	struct destination *destination = &reporting->destination;

	if (!reporting->begun)
		begin_format(reporting);
	format_consume(destination->format, &destination->output, event);
}

bool reporting_begin(struct reporting *reporting, struct stream *stream, struct error *err)
{
	const struct format *format = reporting->destination.format;
	struct output *output = &reporting->destination.output;
	bool each_cycle = output->text.each_cycle && format == &text_format;
	struct cycle_options cycle_options = {
		.keep_all = format->every_cycle,
		.promptly = each_cycle,
		.worst_count = each_cycle ? 0 : reporting->worst_count,
	};

	if (!destination_open(&reporting->destination, err))
		return false;
	output->catalog = stream->catalog;
	if (format->analysed)
		output->analysis = analysis_new(stream->catalog, cycle_options);
	reporting->source = stream;
	reporting->filter =
		filter_new(&reporting->rules, stream->catalog, (struct sink){ consume, reporting });
	stream_add_sink(stream, filter_sink(reporting->filter));
	return true;
}

bool reporting_tick(struct reporting *reporting, u64 now_ns)
{
	const struct format *format = reporting->destination.format;
	struct output *output = &reporting->destination.output;

	if (!reporting->begun)
		return true;
	/* Time passes as an event, so that the recording's report prints the same. */
	if (output->text.each_cycle || output->text.interval_ns)
		stream_emit(reporting->source, &(struct event){ EVENT_TICK, .time_ns = now_ns });
	if (format->flush)
		format->flush(output);
	return destination_flush(&reporting->destination);
}

bool reporting_finish(struct reporting *reporting, struct error *err)
{
	struct destination *destination = &reporting->destination;

	if (!reporting->begun)
		begin_format(reporting);
	format_finish(destination->format, &destination->output);
	filter_warn_if_empty(reporting->filter);
	return destination_close(destination, err);
}
