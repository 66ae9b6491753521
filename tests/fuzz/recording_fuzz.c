/*
 * Reads any bytes as a recording, and reports on them. The first two choose the options. The rest
 * are tried as a whole file, and as the records of a chunk, since no mutation survives a checksum.
 */
#include <sys/mman.h>

#include "analysis/diff.h"
#include "analysis/filter.h"
#include "output/format.h"
#include "recording/chunks.h"
#include "recording/recording.h"

enum choices {
	NARROW = 1,
	EACH_CYCLE = 2,
	INTERVALS = 4,
	ONLY_PHASES = 8,
	ONLY_CYCLES = 16,
	COMPARED = 32,
};

struct report {
	const struct format *format;
	struct output output;
};

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static const struct format *choose_format(u8 choice)
{
	scoped_free char *names = format_names(false);
	scoped_vec VEC(const struct format *) formats = {};

	for (char *rest = names, *name; (name = strtok_r(rest, ", ", &rest));)
		vec_push(&formats, format_named(name, &(struct error){}));
	return formats.count ? formats.items[choice % formats.count] : &text_format;
}

static void consume(void *self, const struct event *event)
{
	struct report *report = self;

	if (report->output.analysis)
		analysis_consume(report->output.analysis, event);
	if (report->format->consume)
		report->format->consume(&report->output, event);
}

static void write_report(struct report *report, struct stream *stream, const char *path, u8 choices)
{
	const struct format *format = report->format;
	struct output *output = &report->output;
	struct cycle_options options = { format->every_cycle, choices & EACH_CYCLE, 2 };
	const char *pattern = "*a*";
	struct filter_rules rules = {
		.phases = { &pattern, !!(choices & ONLY_PHASES) },
		.first_cycle = choices & ONLY_CYCLES ? present(1) : 0,
		.last_cycle = choices & ONLY_CYCLES ? present(2) : 0,
	};
	struct filter *filter =
		filter_new(&rules, stream->catalog, (struct sink){ consume, report });

	output->analysis = format->analysed ? analysis_new(stream->catalog, options) : nullptr;
	if (format->begin)
		format->begin(output);
	stream_add_sink(stream, filter_sink(filter));
	recording_replay(path, stream, &(struct error){});
	if (output->analysis)
		analysis_finish(output->analysis);
	format->finish(output);
	if (format->release)
		format->release(output);
	analysis_free(output->analysis);
	filter_free(filter);
}

static void write_diff(struct report *report, struct stream *stream, const char *path)
{
	struct diff *diff = diff_new(stream->catalog, 0);

	for (int side = 0; side < SIDES; side++)
		stream_add_sink(stream, diff_sink(diff, side));
	recording_replay(path, stream, &(struct error){});
	diff_finish(diff);
	report->format->diff(&report->output, diff);
	diff_free(diff);
}

static void report_on(const char *path, u8 format, u8 choices)
{
	scoped_file *nowhere = fopen("/dev/null", "we");
	struct stream *stream = stream_new();
	struct report report = { choose_format(format), { nowhere, stream->catalog } };

	report.output.text = (struct text_options){
		.width = choices & NARROW ? format : 0,
		.height = choices & NARROW ? format : 0,
		.top = 3,
		.each_cycle = choices & EACH_CYCLE,
		.interval_ns = choices & INTERVALS ? 100 : 0,
	};
	if (choices & COMPARED && report.format->diff)
		write_diff(&report, stream, path);
	else
		write_report(&report, stream, path, choices);
	stream_free(stream);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	scoped_fd fd = memfd_create("recording", 0);
	scoped_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error err;

	if (size <= 2 || write(fd, bytes + 2, size - 2) < 0)
		return 0;
	report_on(path, bytes[0], bytes[1]);

	struct chunk_writer *writer = chunk_writer_open(path, &err);

	if (!writer || !chunk_write(writer, bytes + 2, size - 2, &err) ||
	    !chunk_writer_close(writer, &err))
		abort();
	report_on(path, bytes[0], bytes[1]);
	return 0;
}
