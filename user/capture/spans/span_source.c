#include "capture/spans/span_source.h"

#include "capture/bpf_loader.h"
#include "capture/nests.h"
#include "capture/spans/calibration.h"
#include "capture/spans/guard.h"
#include "capture/spans/missing_phases.h"
#include "capture/spans/slow_spans.h"
#include "capture/spans/span_records.h"
#include "capture/stacks/stacks.h"
#include "process/target.h"
#include "util/clock.h"
#include "util/table.h"

constexpr double USUAL_BUDGET = 0.05;
/* A quarter of a second of spans from two busy CPUs. */
constexpr int SPAN_BUFFER_BYTES = 32 << 20;
/* A shorter call holds neither a sample nor a wait worth explaining. */
constexpr u64 LEAST_EXPLAINED_NS = 50 * NS_PER_US;
constexpr int MAX_CONTEXTS = 128 * 1024;
constexpr int MAX_COSTS = 64 * 1024;

struct probed_process {
	struct process *process;
	struct probe_wishes wishes;
	struct guard guard;
};

/* New code in processes that we do not hold runs for a moment before its probes are in. */
struct late_probes {
	u64 count;
	u64 total_ns;
	u64 worst_ns;
};

struct span_source {
	struct source source;
	struct span_settings settings;
	struct capture *capture;
	u32 costs_ns[PROBE_KINDS];
	struct probe_links calibration;
	struct probe_sets *sets;
	struct attachments *attachments;
	struct summaries *summaries;
	struct slow_spans slow;
	struct guard_context guarding;
	struct table processes; /* struct probed_process, by process id. */
	struct searched_files searched;
	struct late_probes late;
	bool has_command;
	bool ready;
	bool start_checked;
	bool needs_sweep;
};

static struct span_source *spans_of(struct source *source)
{
	return (struct span_source *)source;
}

/* What any of the phases asks of BPF. */
struct needs {
	bool cycles;
	bool attributes;
	bool slow_calls;
};

static struct needs needs_of(const struct phase_specs *specs)
{
	struct needs needs = {};

	vec_each(spec, specs) {
		needs.cycles |= spec->is_cycle;
		needs.attributes |= !phase_is_plain(spec);
		needs.slow_calls |= spec->slow_ns != 0;
	}
	return needs;
}

static bool is_guarded(const struct span_source *spans)
{
	return spans->settings.budget > 0;
}

static void spans_configure(struct source *source, struct phasetrace_bpf *bpf)
{
	struct span_source *spans = spans_of(source);
	const struct needs needs = needs_of(spans->settings.phases);
	bool guarded = is_guarded(spans);
	const struct {
		struct bpf_map *map;
		u32 entries;
	} sizes[] = {
		{ bpf->maps.first_sites, FIRST_SITES },
		{ bpf->maps.sites, MAX_SITES },
		{ bpf->maps.attachments, MAX_ATTACHMENTS },
		{ bpf->maps.open_spans, MAX_OPEN_SPANS },
		{ bpf->maps.pair_depths, needs.attributes ? MAX_CONTEXTS : 1 },
		{ bpf->maps.goroutines, MAX_CONTEXTS },
		{ bpf->maps.goroutines_front, FRONT_SLOTS },
		{ bpf->maps.open_spans_front, FRONT_SLOTS },
		{ bpf->maps.totals, MAX_TOTALS },
		{ bpf->maps.totals_front, FRONT_SLOTS },
		{ bpf->maps.labels, needs.attributes ? MAX_LABELS : 1 },
		{ bpf->maps.label_keys, needs.attributes ? MAX_LABELS : 1 },
		{ bpf->maps.nests, MAX_NESTS },
		{ bpf->maps.nest_keys, MAX_NESTS },
		{ bpf->maps.open_cycles, needs.cycles ? MAX_ATTACHMENTS : 1 },
		{ bpf->maps.merged_spans, needs.cycles ? MAX_MERGED_SPANS : 1 },
		{ bpf->maps.probe_costs, guarded ? MAX_COSTS : 1 },
		{ bpf->maps.cost_alarms, guarded ? MAX_PROCESSES : 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bpf_map__set_max_entries(sizes[i].map, sizes[i].entries);
	bpf_enable(bpf->progs.on_lone_site);
	if (needs.slow_calls) {
		bpf_enable(bpf->progs.on_slow_sites);
		stacks_configure(bpf);
	} else if (!spans->has_command) {
		/* A command is held for a late load. Others would run on with a trampoline that has
		 * to go. */
		bpf_enable(bpf->progs.on_sites);
	}
	bpf->rodata->has_spans = true;
	bpf->rodata->has_cycles = needs.cycles;
	bpf->rodata->has_attributes = needs.attributes;
	bpf->rodata->has_guard = guarded;
	bpf->rodata->least_sent_ns = spans->settings.send_every_span ? 0
				     : spans->settings.explains	     ? LEAST_EXPLAINED_NS
								     : UINT64_MAX;
}

static bool spans_start(struct source *source, struct capture *capture, struct error *err)
{
	struct span_source *spans = spans_of(source);

	spans->capture = capture;
	spans->sets = probe_sets_new(capture, spans->settings.phases, spans->costs_ns);
	spans->summaries = summaries_new(capture);
	spans->guarding = (struct guard_context){ capture, spans->sets, spans->settings.budget };
	spans->attachments = attachments_new(capture, spans->sets, err);
	return spans->attachments &&
	       probe_costs_measure(capture, spans->costs_ns, &spans->calibration, err);
}

static bool all_found(const struct span_source *spans)
{
	for (size_t i = 0; i < spans->settings.phases->count; i++)
		if (!probe_sets_found(spans->sets, i))
			return false;
	return true;
}

/* False if a phase is not there, and never can be. */
static bool check_start(struct span_source *spans, struct error *err)
{
	enum phase_search result =
		phases_check(spans->settings.phases, spans->sets, &spans->searched, err);
	const struct target *target = capture_target(spans->capture);

	spans->start_checked = true;
	if (result != PHASES_FOUND && target->pids.count && !spans->searched.count)
		return error_set(
			err, 0,
			"the target has no code to probe: it has exited, or is a kernel thread");
	if (result == PHASE_MISSING && !target->every_process)
		return false;
	/* It is the rule for a script, so the verdict on a command waits for its end. */
	if (result != PHASES_FOUND && !target->command && spans->settings.on_waiting)
		spans->settings.on_waiting(err);
	return true;
}

static void count_late(struct late_probes *late, const struct process *process)
{
	u64 unprobed_ns = clock_now_ns() - process->changed_ns;

	late->count++;
	late->total_ns += unprobed_ns;
	late->worst_ns = MAX(late->worst_ns, unprobed_ns);
}

static void spans_process_changed(struct source *source, struct process *process)
{
	struct span_source *spans = spans_of(source);
	struct error err;

	if (process->pid == (u32)getpid() || process->awaits_libraries || process->exited ||
	    process->hold == HOLD_EXIT || capture_has_stopped(spans->capture))
		return;

	struct probed_process *probed = table_put(&spans->processes, &process->id);

	if (!probed->process && is_guarded(spans))
		guard_begin(&probed->guard, &spans->guarding, process);
	probed->process = process;
	if (attachments_update(spans->attachments, process, &probed->wishes) && spans->ready &&
	    !process->kept)
		count_late(&spans->late, process);
	if (!all_found(spans))
		searched_files_add(&spans->searched, process);
	if (process->hold != HOLD_NONE && !spans->start_checked && !check_start(spans, &err))
		capture_cancel(spans->capture, &err);
}

static bool spans_ready(struct source *source, struct error *err)
{
	struct span_source *spans = spans_of(source);

	spans->ready = true;
	return capture_command_pid(spans->capture) || check_start(spans, err);
}

static void review_cost(struct span_source *spans, struct probed_process *probed)
{
	if (guard_review(&probed->guard, &spans->guarding, probed->process, &probed->wishes))
		attachments_update(spans->attachments, probed->process, &probed->wishes);
}

static void spans_record(struct source *source, struct thread *thread,
			 const struct record_header *record, size_t size)
{
	struct span_source *spans = spans_of(source);

	if (record->kind != RECORD_TOO_DEEP && record->kind != RECORD_OVER_BUDGET) {
		span_record_emit(spans->capture, spans->summaries, thread, record);
		slow_spans_record(&spans->slow, spans->capture, thread, record);
		return;
	}

	struct probed_process *probed =
		thread ? table_find(&spans->processes, &thread->process->id) : nullptr;

	if (probed && record->kind == RECORD_OVER_BUDGET) {
		review_cost(spans, probed);
	} else if (probed && !probed->wishes.no_trampoline) {
		probed->wishes.no_trampoline = true;
		attachments_update(spans->attachments, probed->process, &probed->wishes);
	}
}

static void spans_tick(struct source *source, u64 now_ns)
{
	struct span_source *spans = spans_of(source);

	table_each(struct probed_process, probed, &spans->processes)
		if (probed->wishes.hot_list)
			review_cost(spans, probed);
}

static void spans_collect(struct source *source, u64 now_ns)
{
	struct span_source *spans = spans_of(source);
	bool stopped = capture_has_stopped(spans->capture);

	summaries_collect(spans->summaries, now_ns);
	merged_spans_emit(spans->capture, 0);
	slow_spans_flush(&spans->slow, spans->capture, stopped ? UINT64_MAX : now_ns - NS_PER_S);
	if (spans->needs_sweep || stopped)
		summaries_sweep(spans->summaries, stopped, now_ns);
	spans->needs_sweep = false;
	if (all_found(spans))
		searched_files_free(&spans->searched);
}

static void spans_process_exited(struct source *source, struct process *process)
{
	struct span_source *spans = spans_of(source);
	struct probed_process *probed = table_find(&spans->processes, &process->id);

	if (!probed)
		return;
	spans->needs_sweep |= attachments_remove(spans->attachments, process) || is_guarded(spans);
	guard_end(&probed->guard, &spans->guarding, process, &probed->wishes);
	table_remove(&spans->processes, &process->id);
}

static void spans_object_gone(struct source *source, struct object *object)
{
	attachments_forget_object(spans_of(source)->attachments, object);
}

static void spans_stop(struct source *source)
{
	struct span_source *spans = spans_of(source);

	attachments_remove_all(spans->attachments);
	probes_remove(capture_attacher(spans->capture), &spans->calibration);
	table_each(struct probed_process, probed, &spans->processes)
		guard_end(&probed->guard, &spans->guarding, probed->process, &probed->wishes);
	table_free(&spans->processes);
}

static void note_shortfalls(struct span_source *spans)
{
	const struct phasetrace_bpf *bpf = capture_bpf(spans->capture);
	struct stream *stream = capture_stream(spans->capture);
	const struct late_probes *late = &spans->late;

	if (late->count)
		stream_note(
			stream,
			"%llu new processes or libraries ran unprobed for %.1f ms in all, and %.1f ms at most.",
			late->count, (double)late->total_ns / NS_PER_MS,
			(double)late->worst_ns / NS_PER_MS);
	if (bpf->bss->unlabelled_spans)
		stream_note(
			stream,
			"%llu spans count under their phase's own name, past the limit of %d names and groups.",
			bpf->bss->unlabelled_spans, MAX_LABELS);
	if (bpf->bss->unnested_spans)
		stream_note(
			stream,
			"Some spans stand at the top of the tree, past its limit of %d branches. Their counts and times are whole.",
			MAX_NESTS);
}

static bool spans_finish(struct source *source, struct error *err)
{
	struct span_source *spans = spans_of(source);

	nests_finish(capture_nests(spans->capture));
	note_shortfalls(spans);
	return !spans->start_checked || phases_check(spans->settings.phases, spans->sets,
						     &spans->searched, err) == PHASES_FOUND;
}

static void spans_free(struct source *source)
{
	struct span_source *spans = spans_of(source);

	searched_files_free(&spans->searched);
	if (spans->capture)
		probes_remove(capture_attacher(spans->capture), &spans->calibration);
	attachments_free(spans->attachments);
	summaries_free(spans->summaries);
	probe_sets_free(spans->sets);
	table_free(&spans->processes);
	vec_free(&spans->slow);
	free(spans);
}

struct source *span_source_new(const struct span_settings *settings, const struct target *target)
{
	struct span_source *spans = xmalloc(sizeof(*spans));
	const struct needs needs = needs_of(settings->phases);
	bool sends_spans =
		settings->send_every_span || settings->explains || needs.cycles || needs.slow_calls;

	*spans = (struct span_source){
		.source = {
			.needs_holds = true,
			.buffer_bytes = sends_spans ? SPAN_BUFFER_BYTES : LEAST_BUFFER_BYTES,
			.configure = spans_configure,
			.start = spans_start,
			.process_changed = spans_process_changed,
			.ready = spans_ready,
			.record = spans_record,
			.tick = spans_tick,
			.collect = spans_collect,
			.process_exited = spans_process_exited,
			.process_gone = spans_process_exited,
			.object_gone = spans_object_gone,
			.stop = spans_stop,
			.finish = spans_finish,
			.free = spans_free,
		},
		.settings = *settings,
		.processes = TABLE(u32, struct probed_process),
		.has_command = target->command,
	};
	if (settings->budget == BUDGET_DEFAULT && !target->command)
		spans->settings.budget = USUAL_BUDGET;
	return &spans->source;
}
