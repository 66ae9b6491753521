/* Every table in one rectangle, so that any reader takes it. The first column names the table. */
#include "analysis/call_tree.h"
#include "output/finding_words.h"
#include "output/format.h"
#include "util/text.h"

/* clang-format off */
#define CSV_COLUMNS(C) \
	C(table) C(name) C(cycle) C(depth) C(worker) C(pid) C(tid) C(thread) \
	C(start_ns) C(duration_ns) C(count) C(unfinished) C(sum_ns) C(self_ns) \
	C(min_ns) C(p50_ns) C(p99_ns) C(max_ns) C(items) C(coverage) \
	C(running_ns) C(runqueue_ns) C(throttled_ns) C(blocked_ns) \
	C(samples) C(self_samples) C(samples_lost) C(events_lost) C(detail)
/* clang-format on */

/* What spreadsheets take for the start of a formula. Control characters are spelt out anyway. */
#define FORMULA_STARTS "=+-@"

/* All zeroes is an empty one. */
struct cell {
	const char *text;
	bool is_number;
	s64 number;
};

#define COLUMN_MEMBER(name) struct cell name;
#define COLUMN_CELL(name) &row->name,
#define COLUMN_TITLE(name) .name = { #name },

struct row {
	CSV_COLUMNS(COLUMN_MEMBER)
};

static struct cell number_if(bool known, u64 value)
{
	return (struct cell){ .is_number = known, .number = value };
}

static struct cell number(u64 value)
{
	return number_if(true, value);
}

static struct cell optional(u64 field)
{
	return number_if(field, present_value(field));
}

static struct cell offset(const struct output *output, u64 time_ns)
{
	return number(run_streamed_offset_ns(&output->analysis->run, time_ns));
}

static struct cell string(const struct output *output, u32 id)
{
	return (struct cell){ catalog_string(output->catalog, id) };
}

static void write_text(FILE *file, const char *text)
{
	scoped_free char *printable = text_printable(text);
	char first = printable[strspn(printable, " ")];
	bool formula = first && strchr(FORMULA_STARTS, first);
	/* Some locales split cells at semicolons. */
	bool quoted = formula || strpbrk(printable, "\",;");

	fputs_unlocked(formula ? "\"'" : quoted ? "\"" : "", file);
	for (const char *at = printable; *at; at++) {
		if (*at == '"')
			putc_unlocked('"', file);
		putc_unlocked(*at, file);
	}
	if (quoted)
		putc_unlocked('"', file);
}

static void write_row(const struct output *output, const struct row *row)
{
	const struct cell *cells[] = { CSV_COLUMNS(COLUMN_CELL) };

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		if (cells[i]->text)
			write_text(output->file, cells[i]->text);
		else if (cells[i]->is_number)
			fprintf(output->file, "%lld", cells[i]->number);
		putc_unlocked(i + 1 < ARRAY_SIZE(cells) ? ',' : '\n', output->file);
	}
}

static void set_thread(const struct output *output, struct row *row, u32 thread)
{
	row->pid = number_if(thread, thread_process(output->catalog, thread)->pid);
	row->tid = number_if(thread, catalog_thread(output->catalog, thread)->tid);
	row->thread = string(output, catalog_thread_name(output->catalog, thread));
}

static void set_worker(const struct output *output, struct row *row, struct worker worker)
{
	set_thread(output, row, worker.thread);
	row->pid = number(catalog_process(output->catalog, worker.process)->pid);
	row->worker = number(worker_number(output->catalog, worker));
}

static void set_split(struct row *row, const struct time_split *split)
{
	row->running_ns = number_if(split->duration_ns, split_running_ns(split));
	row->runqueue_ns = number_if(split->duration_ns, split->waited_ns[WAIT_RUNQUEUE]);
	row->throttled_ns = number_if(split->duration_ns, split->waited_ns[WAIT_THROTTLED]);
	row->blocked_ns = number_if(split->duration_ns, split_blocked_ns(split));
}

static struct row totals_row(const struct output *output, const char *table,
			     const struct phase *phase, const struct phase_totals *totals)
{
	return (struct row){
		.table = { table },
		.name = string(output, phase->name),
		.count = number(totals->count),
		.unfinished = number(totals->unfinished),
		.sum_ns = number(totals->sum_ns),
		.self_ns = number(totals->self_ns),
		.items = number_if(phase->items_name, totals->items),
	};
}

static void write_phase(const struct output *output, const struct phase *phase)
{
	const struct distribution *durations = &phase->durations;
	scoped_free char *coverage = xasprintf("%g", phase_coverage(phase));
	struct row row = totals_row(output, "phase", phase, &phase->totals);

	row.min_ns = number_if(durations->count, durations->min_ns);
	row.p50_ns = number_if(durations->count, distribution_percentile(durations, 50));
	row.p99_ns = number_if(durations->count, distribution_percentile(durations, 99));
	row.max_ns = number_if(durations->count, durations->max_ns);
	row.coverage.text = coverage;
	write_row(output, &row);
	vec_each(worker, &phase->workers) {
		row = totals_row(output, "phase_worker", phase, &worker->totals);
		set_worker(output, &row, worker->worker);
		set_split(&row, &worker->split);
		row.max_ns =
			number_if(worker->totals.count > worker->totals.untimed, worker->max_ns);
		write_row(output, &row);
	}
}

static void write_cycle_values(const struct output *output, const struct cycle *cycle,
			       const struct cycle_row *values)
{
	for (size_t column = 0; column < cycle_row_width(cycle, values); column++) {
		struct cell value = optional(cycle_row_value(values, column));
		struct row row = {
			.table = { "cycle_value" },
			.name = { values->name },
			.cycle = number(cycle->id),
			.depth = number(values->depth),
			.pid = number(thread_process(output->catalog, cycle->thread)->pid),
		};

		if (!value.is_number)
			continue;
		if (!(values->flags & ROW_SERIAL))
			set_worker(output, &row, cycle->workers.items[column]);
		*(values->flags & ROW_COUNT ? &row.items : &row.duration_ns) = value;
		write_row(output, &row);
	}
}

/* Written as it settles, so that memory does not grow with the number of cycles. */
static void write_cycle(void *self, const struct cycle *cycle)
{
	const struct output *output = self;
	struct row row = {
		.table = { "cycle" },
		.name = string(output, cycle->name),
		.cycle = number(cycle->id),
		.start_ns = offset(output, cycle->start_ns),
		.duration_ns = number(cycle->duration_ns),
		.detail = string(output, cycle->cause),
	};

	set_thread(output, &row, cycle->thread);
	write_row(output, &row);
	vec_each(values, &cycle->rows)
		write_cycle_values(output, cycle, values);
}

static void write_finding(const struct output *output, const struct finding *finding)
{
	scoped_free char *sentence = finding_sentence(output->catalog, finding);
	struct row row = {
		.table = { "finding" },
		.name = { finding->phase },
		.count = number(finding->inquiry->occurrences),
		.sum_ns = number(finding->excess_ns),
		.detail = { sentence },
	};

	set_worker(output, &row, finding->worker);
	write_row(output, &row);
}

static struct row pause_row(const struct output *output, const struct event_gc_pause *pause)
{
	return (struct row){
		.table = { "pause" },
		.name = string(output, pause->name),
		.cycle = optional(pause->id),
		.duration_ns = number(pause->duration_ns),
		.detail = string(output, pause->cause),
	};
}

static struct row compilation_row(const struct output *output,
				  const struct event_compilation *compiled)
{
	return (struct row){
		.table = { "compilation" },
		.name = string(output, catalog_frame(output->catalog, compiled->method)->function),
		.duration_ns = number(compiled->duration_ns),
		.detail = string(output, compiled->compiler),
	};
}

static void consume(struct output *output, const struct event *event)
{
	if (event->kind != EVENT_GC_PAUSE && event->kind != EVENT_COMPILATION)
		return;

	struct row row = event->kind == EVENT_GC_PAUSE
				 ? pause_row(output, &event->gc_pause)
				 : compilation_row(output, &event->compilation);

	row.start_ns = offset(output, event->time_ns);
	set_thread(output, &row, event->thread);
	write_row(output, &row);
}

static void write_slow_call(const struct output *output, const struct slow_call *slow)
{
	struct row row = {
		.table = { "slow_call" },
		.name = string(output, nest_name(output->catalog, slow->call.nest)),
		.start_ns = offset(output, slow->time_ns),
		.duration_ns = number(slow->call.duration_ns),
	};

	set_thread(output, &row, slow->thread);
	write_row(output, &row);
}

static void write_thread(const struct output *output, const struct profile_owner *owner)
{
	struct row row = {
		.table = { "thread" },
		.name = string(output, thread_process(output->catalog, owner->thread)->name),
		.sum_ns = number_if(output->analysis->run.period_is_time, owner->period),
		.samples = number(owner->samples),
		.samples_lost = number(owner->samples_lost),
		.events_lost = number(owner->events_lost),
	};

	set_thread(output, &row, owner->thread);
	write_row(output, &row);
}

static void write_functions(const struct output *output)
{
	scoped(call_tree_free) struct call_tree tree;

	call_tree_of_profile(&tree, &output->analysis->profile);

	scoped_vec struct hot_functions functions = call_tree_functions(&tree);

	vec_each(function, &functions) {
		struct row row = {
			.table = { "function" },
			.name = { name_or_unknown(output->catalog, function->name) },
			.samples = number(function->total),
			.self_samples = number(function->self),
			.detail = string(output,
					 catalog_frame(output->catalog, function->frame)->object),
		};

		write_row(output, &row);
	}
}

static void write_quality(const struct output *output, const struct run *run)
{
	write_row(output, &(struct row){ .table = { "quality" },
					 .samples = number(run->samples),
					 .samples_lost = number(run->samples_lost),
					 .events_lost = number(run->events_lost) });
	vec_each(note, &run->notes)
		write_row(output,
			  &(struct row){ .table = { "note" }, .detail = string(output, *note) });
}

static void begin(struct output *output)
{
	write_row(output, &(struct row){ CSV_COLUMNS(COLUMN_TITLE) });
	vec_push(&output->analysis->cycles.listeners,
		 (struct cycle_listener){ write_cycle, output });
}

static void finish(struct output *output)
{
	const struct analysis *analysis = output->analysis;

	vec_each(phase, &analysis->phases.list)
		write_phase(output, phase);
	vec_each(finding, &analysis->explanation.findings.certain)
		write_finding(output, finding);
	vec_each(slow, &analysis->slow_calls.kept)
		write_slow_call(output, slow);
	vec_each(owner, &analysis->profile.owners)
		if (owner->outline.depth == OWNER_THREAD)
			write_thread(output, owner);
	write_functions(output);
	write_quality(output, &analysis->run);
}

const struct format csv_format = {
	.name = "csv",
	.extensions = { ".csv" },
	.analysed = true,
	.begin = begin,
	.consume = consume,
	.finish = finish,
};
