#include "cli/reporting.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "output/format.h"
#include "util/clock.h"
#include "util/user_file.h"

#define DEFAULT_TOP 20
#define DEFAULT_WORST 3
#define MAX_LIST 1000000
#define MAX_WORST 1000
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define REPORT_MODE 0666

struct reporting {
	const char *path;
	const struct format *format;
	u32 worst_count;
	struct stream *source;
	struct output output;
	bool begun; /* The format has. */
};

enum {
	OPTION_FORMAT = 0x400,
	OPTION_DETAIL,
	OPTION_TOP,
	OPTION_WORST,
	OPTION_EACH_CYCLE,
	OPTION_INTERVAL,
};

static const struct argp_option options[] = {
	{ .doc = "Report:" },
	{ "output", 'o', "FILE", .doc = "Write the report there, not to standard output" },
	{ "format", OPTION_FORMAT, "FORMAT", .doc = "(default: by -o's extension, else text)" },
	{ .doc = "Text report:" },
	{ "top", OPTION_TOP, "N", .doc = "Show N entries of each list (default: 20)" },
	{ "worst", OPTION_WORST, "N", .doc = "Show the N longest cycles (default: 3)" },
	{ "each-cycle", OPTION_EACH_CYCLE, .doc = "Print every cycle's table as it ends" },
	{ "detail", OPTION_DETAIL, "LEVEL",
	  .doc = "Rows of a runtime's cycles: info, debug or trace (default: debug)" },
	{ "interval", OPTION_INTERVAL, "TIME",
	  .doc = "Also show the figures of each TIME as it passes, like top" },
	{},
};

static const char *const detail_levels[] = { "info", "debug", "trace" };
#define DEFAULT_DETAIL 1

static u32 parse_detail(const char *text)
{
	struct error err;

	for (u32 level = 0; level < ARRAY_SIZE(detail_levels); level++)
		if (text_equal(text, detail_levels[level]))
			return level;
	error_set(&err, 0, "--detail takes info, debug or trace, not '%s'", text);
	cli_usage_error(&err);
}

static void check_options(struct reporting *reporting)
{
	const struct text_options *text = &reporting->output.text;
	struct error err;

	reporting->format = reporting->format ?: format_for_path(reporting->path);
	if (text->interval_ns && reporting->format != &text_format) {
		error_set(&err, 0, "--interval is for text, not %s", reporting->format->name);
		error_advise(&err, "record with -w, and cut it with `report --from --to`");
		cli_usage_error(&err);
	}
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct reporting *reporting = state->input;
	struct text_options *text = &reporting->output.text;
	struct error err;

	switch (key) {
	case 'o':
		reporting->path = text_equal(value, "-") ? NULL : value;
		return 0;
	case OPTION_FORMAT:
		reporting->format = format_named(value, &err);
		if (!reporting->format)
			cli_usage_error(&err);
		return 0;
	case OPTION_DETAIL:
		text->detail = parse_detail(value);
		return 0;
	case OPTION_TOP:
		text->top = cli_number("--top", value, 1, MAX_LIST);
		return 0;
	case OPTION_WORST:
		reporting->worst_count = cli_number("--worst", value, 0, MAX_WORST);
		return 0;
	case OPTION_EACH_CYCLE:
		text->each_cycle = true;
		return 0;
	case OPTION_INTERVAL:
		text->interval_ns = cli_duration(value);
		if (text->interval_ns >= MIN_INTERVAL_NS)
			return 0;
		error_set(&err, 0, "--interval takes 100ms or more, not '%s'", value);
		cli_usage_error(&err);
	case ARGP_KEY_END:
		check_options(reporting);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *complete_help(int key, const char *text, void *input)
{
	if (key != OPTION_FORMAT)
		return (char *)text;

	scoped_free char *names = format_names();

	return xasprintf("One of %s %s", names, text);
}

const struct argp reporting_argp = { options, parse_option, .help_filter = complete_help };

struct reporting *reporting_new(void)
{
	struct reporting *reporting = xcalloc(1, sizeof(*reporting));

	reporting->worst_count = DEFAULT_WORST;
	reporting->output.text.top = DEFAULT_TOP;
	reporting->output.text.detail = DEFAULT_DETAIL;
	return reporting;
}

void reporting_free(struct reporting *reporting)
{
	if (!reporting)
		return;
	if (reporting->begun && reporting->format->release)
		reporting->format->release(&reporting->output);
	if (reporting->output.file && reporting->path)
		fclose(reporting->output.file);
	analysis_free(reporting->output.analysis);
	free(reporting);
}

bool reporting_wants_timeline(const struct reporting *reporting)
{
	return reporting->format->timeline;
}

static void fit_terminal(struct text_options *text, int fd)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	bool capable = isatty(fd) && !(terminal && text_equal(terminal, "dumb"));
	struct winsize size = {};

	ioctl(fd, TIOCGWINSZ, &size);
	text->width = size.ws_col;
	text->height = capable ? size.ws_row : 0;
	text->colour = capable && !(no_colour && *no_colour);
}

static void begin_format(struct reporting *reporting)
{
	reporting->begun = true;
	if (reporting->path)
		user_file_clear(fileno(reporting->output.file));
	if (reporting->format->begin)
		reporting->format->begin(&reporting->output);
}

static void consume(void *self, const struct event *event)
{
	struct reporting *reporting = self;

	if (!reporting->begun)
		begin_format(reporting);
	if (reporting->output.analysis)
		analysis_consume(reporting->output.analysis, event);
	if (reporting->format->consume)
		reporting->format->consume(&reporting->output, event);
}

static FILE *open_output(const char *path, struct error *err)
{
	if (!path)
		return stdout;

	int fd = user_file_open(path, REPORT_MODE, err);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

bool reporting_begin(struct reporting *reporting, struct stream *stream, struct error *err)
{
	const struct format *format = reporting->format;
	struct output *output = &reporting->output;
	bool each_cycle = output->text.each_cycle && format == &text_format;

	output->file = open_output(reporting->path, err);
	if (!output->file)
		return false;
	if (format->binary && isatty(fileno(output->file))) {
		error_set(err, 0, "%s is a binary format, not for a terminal", format->name);
		return error_advise(err, "name a file with -o");
	}
	fit_terminal(&output->text, fileno(output->file));
	output->catalog = stream->catalog;
	if (format->analysed)
		output->analysis =
			analysis_new(stream->catalog,
				     (struct cycle_options){
					     .keep_all = format->every_cycle,
					     .promptly = each_cycle,
					     .worst_count = each_cycle ? 0 : reporting->worst_count,
				     });
	reporting->source = stream;
	stream_add_sink(stream, (struct sink){ consume, reporting });
	return true;
}

void reporting_tick(struct reporting *reporting, u64 now_ns)
{
	const struct text_options *text = &reporting->output.text;

	if (!reporting->begun)
		return;
	/* Time passes as an event, so that the recording's report prints the same. */
	if (text->each_cycle || text->interval_ns)
		stream_emit(reporting->source, &(struct event){ EVENT_TICK, .time_ns = now_ns });
	fflush(reporting->output.file);
}

bool reporting_finish(struct reporting *reporting, struct error *err)
{
	struct output *output = &reporting->output;

	if (!reporting->begun)
		begin_format(reporting);
	if (output->analysis)
		analysis_finish(output->analysis);
	reporting->format->finish(output);

	FILE *file = take(output->file);
	bool failed = ferror(file);

	errno = 0;
	if ((reporting->path ? fclose(file) : fflush(file)) != 0 || failed)
		return error_set(err, errno ?: EIO, "cannot write the report to %s",
				 reporting->path ?: "standard output");
	return true;
}
