#include "serve/metrics.h"

#include "analysis/cycles.h"
#include "analysis/phases.h"
#include "analysis/profile.h"
#include "histogram.h"
#include "process/proc_fs.h"
#include "serve/metric_names.h"
#include "serve/series.h"
#include "util/clock.h"
#include "util/saturating.h"

constexpr u64 IMBALANCE_PERIOD_NS = 10 * NS_PER_S;
constexpr u64 IDLE_SERIES_NS = 15 * 60 * NS_PER_S;

#define METRIC_ID(id, ...) id,
#define METRIC_SPEC(id, name, type, help, ...) { name, METRIC_##type, help, { __VA_ARGS__ } },

enum metric {
	METRICS(METRIC_ID) METRIC_COUNT
};
static const struct family_spec specs[] = { METRICS(METRIC_SPEC) };

struct worker_key {
	struct labels labels;
	struct worker worker;
};

struct metrics {
	const struct catalog *catalog;
	struct family families[METRIC_COUNT];
	struct cycles cycles;
	struct table worker_ns; /* By struct worker_key, in this period. */
	u64 now_ns, period_start_ns;
};

#define series_of(metrics, metric, ...)                                              \
	family_get(&(metrics)->families[metric], (struct labels){ { __VA_ARGS__ } }, \
		   (metrics)->now_ns)

static double seconds(double ns)
{
	return ns / NS_PER_S;
}

static const char *text_of(const struct metrics *metrics, u32 string)
{
	return name_or_unknown(metrics->catalog, string);
}

/* By name, since pids would make a new series of every restart. */
static const char *process_of(const struct metrics *metrics, u32 thread)
{
	return text_of(metrics, thread_process(metrics->catalog, thread)->name);
}

static void observe(struct series *series, u64 ns)
{
	series_observe(series, ns, 1);
	series->value += seconds(ns);
}

static void on_cycle(void *self, const struct cycle *cycle)
{
	struct metrics *metrics = self;
	const char *name = text_of(metrics, cycle->name),
		   *process = process_of(metrics, cycle->thread);

	observe(series_of(metrics, CYCLE_DURATION, name, process), cycle->duration_ns);
	vec_each(row, &cycle->rows)
		if (row->kind == ROW_KIND_PHASE && !row->flags && row->detail <= 1 &&
		    row->spread.count > 1)
			series_of(metrics, CYCLE_IMBALANCE, name, row->name, process)->value +=
				seconds(row->spread.max - spread_average(&row->spread));
}

static void on_summary(struct metrics *metrics, const struct event *event)
{
	const struct event_summary *summary = &event->summary;
	u32 phase_id = catalog_nest(metrics->catalog, summary->nest)->phase;
	const char *phase = text_of(metrics, nest_name(metrics->catalog, summary->nest));
	const char *process = process_of(metrics, event->thread);
	struct series *durations = series_of(metrics, PHASE_DURATION, phase, process);
	struct worker_key key = { { { phase, process } },
				  worker_key(worker_of(metrics->catalog, event->thread,
						       summary->worker)) };

	for (u32 i = 0; i + 1 < event->value_count; i += 2)
		series_observe(durations,
			       histogram_bucket_floor(event->values[i]) +
				       histogram_bucket_width(event->values[i]) / 2,
			       event->values[i + 1]);
	durations->value += seconds(summary->sum_ns);
	series_of(metrics, PHASE_UNFINISHED, phase, process)->value += summary->unfinished;
	if (catalog_phase(metrics->catalog, phase_id)->items_name)
		series_of(metrics, PHASE_ITEMS, phase, process)->value += summary->items;
	series_of(metrics, PROBE_COST)->value += seconds(summary->probe_ns);
	*(u64 *)table_put(&metrics->worker_ns, &key) += summary->sum_ns;
}

static void on_split(struct metrics *metrics, const struct event *event)
{
	const char *phase = text_of(metrics, nest_name(metrics->catalog, event->split.nest));
	const char *process = process_of(metrics, event->thread);
	struct time_split split = {};

	split_add(&split, event);
	series_of(metrics, PHASE_STATE, phase, process, "running")->value +=
		seconds(split_running_ns(&split));
	series_of(metrics, PHASE_STATE, phase, process, "runqueue")->value +=
		seconds(split.waited_ns[WAIT_RUNQUEUE]);
	series_of(metrics, PHASE_STATE, phase, process, "throttled")->value +=
		seconds(split.waited_ns[WAIT_THROTTLED]);
	series_of(metrics, PHASE_STATE, phase, process, "blocked")->value +=
		seconds(split_blocked_ns(&split));
}

static void on_jvm_event(struct metrics *metrics, const struct event *event, const char *process)
{
	switch (event->kind) {
	case EVENT_JVM:
	case EVENT_JVM_END:
		series_of(metrics, JVMS)->value += event->kind == EVENT_JVM ? 1 : -1;
		break;
	case EVENT_GC_PAUSE:
		observe(series_of(metrics, GC_PAUSE, text_of(metrics, event->gc_pause.name),
				  process),
			event->gc_pause.duration_ns);
		break;
	case EVENT_SAFEPOINT:
		observe(series_of(metrics, SAFEPOINT_REACH, process), event->safepoint.reach_ns);
		break;
	case EVENT_COMPILATION:
		series_of(metrics, COMPILATIONS, text_of(metrics, event->compilation.compiler),
			  process)
			->value++;
		break;
	case EVENT_DEOPTIMISATION:
		series_of(metrics, DEOPTIMISATIONS, text_of(metrics, event->deoptimisation.reason),
			  process)
			->value++;
		break;
	default:
		break;
	}
}

static void consume(void *self, const struct event *event)
{
	struct metrics *metrics = self;
	const char *process = process_of(metrics, event->thread);

	cycles_consume(&metrics->cycles, event);
	switch (event->kind) {
	case EVENT_SAMPLE:
		series_of(metrics, SAMPLES, process)->value++;
		series_of(metrics, STACKS_INCOMPLETE)->value += event->sample.end != STACK_COMPLETE;
		break;
	case EVENT_SUMMARY:
		on_summary(metrics, event);
		break;
	case EVENT_SPLIT:
		on_split(metrics, event);
		break;
	case EVENT_COVERAGE:
		series_of(metrics, PHASE_UNPROBED,
			  text_of(metrics,
				  catalog_phase(metrics->catalog, event->coverage.phase)->name),
			  process)
			->value += seconds(event->coverage.unprobed_ns);
		break;
	case EVENT_LOSS:
		series_of(metrics, SAMPLES_LOST)->value += event->loss.samples;
		series_of(metrics, EVENTS_LOST)->value += event->loss.events;
		break;
	default:
		on_jvm_event(metrics, event, process);
	}
}

struct metrics *metrics_new(struct stream *stream)
{
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));

	metrics->catalog = stream->catalog;
	metrics->worker_ns = TABLE(struct worker_key, u64);
	metrics->now_ns = metrics->period_start_ns = clock_now_ns();
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		family_init(&metrics->families[metric], &specs[metric]);
		/* A rate needs the 0 that comes before the first loss. */
		if (!specs[metric].labels[0])
			series_of(metrics, metric);
	}
	cycles_init(&metrics->cycles, stream->catalog,
		    (struct cycle_options){ .promptly = true, .listeners_only = true });
	vec_push(&metrics->cycles.listeners, (struct cycle_listener){ on_cycle, metrics });
	stream_add_sink(stream, (struct sink){ consume, metrics });
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		family_free(&metrics->families[metric]);
	cycles_free(&metrics->cycles);
	table_free(&metrics->worker_ns);
	free(metrics);
}

static void update_imbalance(struct metrics *metrics)
{
	struct table spreads = TABLE(struct labels, struct spread);

	table_each(u64, ns, &metrics->worker_ns) {
		const struct worker_key *key = table_key(&metrics->worker_ns, ns);

		spread_add(table_put(&spreads, &key->labels), *ns);
	}
	table_each(struct spread, spread, &spreads)
		if (spread->sum)
			family_get(&metrics->families[PHASE_IMBALANCE],
				   *(const struct labels *)table_key(&spreads, spread),
				   metrics->now_ns)
				->value = spread->max / spread_average(spread);
	table_free(&spreads);
}

void metrics_tick(struct metrics *metrics, u64 now_ns)
{
	metrics->now_ns = now_ns;
	cycles_consume(&metrics->cycles, &(struct event){ EVENT_TICK, .time_ns = now_ns });
	if (now_ns - metrics->period_start_ns < IMBALANCE_PERIOD_NS)
		return;
	update_imbalance(metrics);
	table_free(&metrics->worker_ns);
	metrics->period_start_ns = now_ns;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		family_expire(&metrics->families[metric], saturating_sub(now_ns, IDLE_SERIES_NS));
}

void metrics_count_recording(struct metrics *metrics, bool written)
{
	series_of(metrics, written ? RECORDINGS : RECORDING_FAILURES)->value++;
}

void metrics_write(struct metrics *metrics, FILE *out)
{
	scoped_free char *resident_kb = proc_status(getpid(), "VmRSS");

	if (!metrics->families[PHASE_IMBALANCE].series.count)
		update_imbalance(metrics);
	series_of(metrics, OWN_CPU)->value = seconds(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID));
	series_of(metrics, OWN_MEMORY)->value = strtod(resident_kb ?: "", nullptr) * 1024;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		family_write(&metrics->families[metric], out);
}
