#include "output/text/report.h"

#include "output/diff_report.h"

#define CLEAR_SCREEN "\033[H\033[J"

static const struct section {
	void (*print)(struct text_writer *out, const struct analysis *analysis);
	bool in_intervals; /* Also part of the short report of each interval. */
} sections[] = {
	/* clang-format off */
	{ text_captures },
	{ text_findings },
	{ text_phase_tree, .in_intervals = true },
	{ text_jvms, .in_intervals = true },
	{ text_cycles },
	{ text_phase_details },
	{ text_owners },
	{ text_top_functions, .in_intervals = true },
	{ text_call_trees },
	{ text_java },
	{ text_quality },
	/* clang-format on */
};

struct text_report {
	struct text_writer out;
	const struct analysis *analysis;
	struct analysis *interval; /* Of the events since interval_start_ns. */
	u64 interval_start_ns;
};

static void print_settled_cycle(void *self, const struct cycle *cycle)
{
	struct text_report *report = self;

	text_cycle(&report->out, report->analysis, cycle);
}

static void begin(struct output *output)
{
	struct text_report *report = xcalloc(1, sizeof(*report));

	report->out = (struct text_writer){ output->file, output->text };
	report->analysis = output->analysis;
	if (output->text.each_cycle)
		vec_push(&output->analysis->cycles.listeners,
			 (struct cycle_listener){ print_settled_cycle, report });
	output->state = report;
}

static void print_interval(struct text_writer *out, const struct text_report *report, u64 end_ns)
{
	const struct run *whole = &report->analysis->run, *run = &report->interval->run;

	text_heading(out, "== %s to %s",
		     offset_text(run_offset_ns(whole, report->interval_start_ns)).text,
		     offset_text(run_offset_ns(whole, end_ns)).text);
	text_loss_line(out, run);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (sections[i].in_intervals)
			sections[i].print(out, report->interval);
}

/* Replaces the terminal's contents with as much of the interval as fits. */
static void redraw_interval(struct text_report *report, u64 end_ns)
{
	scoped_free char *page = nullptr;
	size_t size = 0;
	struct text_writer out = { open_memstream(&page, &size), report->out.options };

	if (!out.file)
		xmalloc_failed(BUFSIZ);
	print_interval(&out, report, end_ns);
	fclose(out.file);

	const char *end = page;

	for (u32 line = 1; line < out.options.height && *end; line++)
		end = strchr(end, '\n') + 1;
	fputs(CLEAR_SCREEN, report->out.file);
	text_put(&report->out, STYLE_PLAIN, page, end - page);
}

static void begin_interval(struct text_report *report, u64 start_ns)
{
	analysis_free(report->interval);
	report->interval = analysis_new(report->analysis->catalog, (struct cycle_options){});
	report->interval->run.period_is_time = report->analysis->run.period_is_time;
	report->interval->run.sample_event = report->analysis->run.sample_event;
	report->interval->run.profiles_waits = report->analysis->run.profiles_waits;
	report->interval_start_ns = start_ns;
}

static void follow_intervals(struct text_report *report, const struct event *event)
{
	u64 length_ns = report->out.options.interval_ns, start_ns = report->interval_start_ns;

	if (!report->interval || event->kind == EVENT_CAPTURE_BEGIN) {
		begin_interval(report, event->time_ns);
	} else if (event->time_ns > start_ns && event->time_ns - start_ns >= length_ns) {
		u64 end_ns = event->time_ns - (event->time_ns - start_ns) % length_ns;

		analysis_finish(report->interval);
		if (report->out.options.height)
			redraw_interval(report, end_ns);
		else
			print_interval(&report->out, report, end_ns);
		begin_interval(report, end_ns);
	}
	analysis_consume(report->interval, event);
}

static void consume(struct output *output, const struct event *event)
{
	struct text_report *report = output->state;

	if (event->kind == EVENT_SLOW_CALL) {
		struct slow_call slow = slow_call_of(event);

		text_slow_call(&report->out, report->analysis, &slow);
	}
	if (output->text.interval_ns)
		follow_intervals(report, event);
}

static void finish(struct output *output)
{
	struct text_report *report = output->state;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i].print(&report->out, report->analysis);
}

static void release(struct output *output)
{
	struct text_report *report = output->state;

	analysis_free(report->interval);
	free(report);
}

const struct format text_format = {
	.name = "text",
	.extensions = { ".txt" },
	.analysed = true,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.release = release,
	.diff = text_diff,
};
