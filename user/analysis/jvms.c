#include "analysis/jvms.h"

enum {
	KEPT_TIME,
	KEPT_THREAD,
	KEPT_FIELDS
};

static bool is_jvm_event(enum event_kind kind)
{
#define JVM_CASE(number, KIND, name) case EVENT_##KIND:
	switch (kind) {
		JVM_EVENT_KINDS(JVM_CASE)
		return true;
	default:
		return false;
	}
}

static u32 process_of(const struct jvms *jvms, u32 thread)
{
	return catalog_thread(jvms->catalog, thread)->process;
}

/* Termination is the others waiting, and the totals only repeat it. */
static bool can_be_unbalanced(const struct cycle_row *row)
{
	return !(row->flags & (ROW_SERIAL | ROW_COUNT | ROW_INSTANT)) && row->spread.count > 1 &&
	       row->kind != ROW_KIND_SPLIT && !strstr(row->name, "Termination") &&
	       !text_starts(row->name, "GC Worker ");
}

static void on_cycle(void *self, const struct cycle *cycle)
{
	struct jvms *jvms = self;
	u32 process = process_of(jvms, cycle->thread);
	struct jvm_summary *jvm = index_find(&jvms->by_process, &jvms->list, &process);

	if (!jvm || !(cycle->flags & CYCLE_FROM_RUNTIME))
		return;
	if (cycle->number == jvm->worst_pause.cycle) {
		cycle_free(&jvm->worst_cycle);
		jvm->worst_cycle = cycle_copy(cycle);
	}
	vec_each(row, &cycle->rows)
		if (can_be_unbalanced(row))
			tallies_time(&jvm->imbalances, (struct tally_key){ (uintptr_t)row->name },
				     row->spread.max - row->spread.sum / row->spread.count);
}

void jvms_init(struct jvms *jvms, struct cycles *cycles)
{
	*jvms = (struct jvms){
		.catalog = cycles->catalog,
		.by_process = INDEX(u32),
		.keep_all = cycles->options.keep_all,
	};
	vec_push(&cycles->listeners, (struct cycle_listener){ on_cycle, jvms });
}

static void add_pause(struct jvm_summary *jvm, const struct event *event)
{
	const struct event_gc_pause *pause = &event->gc_pause;

	distribution_add(&jvm->pause_durations, pause->duration_ns);
	tallies_time(&jvm->pauses, (struct tally_key){ pause->name }, pause->duration_ns);
	jvm->last_ns = MAX(jvm->last_ns, event->time_ns + pause->duration_ns);
	if (pause->duration_ns > jvm->worst_pause.duration_ns)
		jvm->worst_pause = *pause;
}

static void add_safepoint(struct jvm_summary *jvm, const struct event *event)
{
	const struct event_safepoint *safepoint = &event->safepoint;
	u64 duration_ns = safepoint->reach_ns + safepoint->inside_ns;

	tallies_time(&jvm->safepoints, (struct tally_key){ safepoint->operation }, duration_ns);
	leaders_add(&jvm->slowest_safepoints, event, duration_ns);
	jvm->longest_reach_ns = MAX(jvm->longest_reach_ns, safepoint->reach_ns);
	jvm->last_ns = MAX(jvm->last_ns, event->time_ns + duration_ns);
}

static void add_compilation(struct jvm_summary *jvm, const struct event *event)
{
	const struct event_compilation *compilation = &event->compilation;

	tallies_time(&jvm->compilations, (struct tally_key){ compilation->compiler },
		     compilation->duration_ns);
	tallies_time(&jvm->compiler_threads, (struct tally_key){ event->thread },
		     compilation->duration_ns);
	jvm->compilations_failed += !compilation->succeeded;
	leaders_add(&jvm->costliest_compilations, event, compilation->duration_ns);
}

static void add_deoptimisation(struct jvm_summary *jvm, const struct catalog *catalog,
			       const struct event_deoptimisation *trap)
{
	const struct def_frame *method = catalog_frame(catalog, trap->method);

	tallies_count(&jvm->deoptimisations, (struct tally_key){ trap->reason, trap->method });
	tallies_count(&jvm->deoptimised,
		      (struct tally_key){ method->function, method->descriptor });
}

static void summarise(struct jvm_summary *jvm, const struct catalog *catalog,
		      const struct event *event)
{
	const struct event_compiler_phase *phase = &event->compiler_phase;

	switch (event->kind) {
	case EVENT_JVM:
		jvm->about = event->jvm;
		break;
	case EVENT_JVM_END:
		jvm->compilations_unfinished += event->jvm_end.unfinished_compilations;
		break;
	case EVENT_GC_PAUSE:
		add_pause(jvm, event);
		break;
	case EVENT_SAFEPOINT:
		add_safepoint(jvm, event);
		break;
	case EVENT_COMPILATION:
		add_compilation(jvm, event);
		break;
	case EVENT_COMPILATION_FAILURE:
		tallies_count(&jvm->failures,
			      (struct tally_key){ event->compilation_failure.reason });
		break;
	case EVENT_DEOPTIMISATION:
		add_deoptimisation(jvm, catalog, &event->deoptimisation);
		break;
	case EVENT_COMPILER_PHASE:
		tallies_time(&jvm->compiler_phases,
			     (struct tally_key){ phase->name, phase->compiler, phase->level },
			     phase->duration_ns);
		break;
	case EVENT_INLINING:
		tallies_count(&jvm->inlining, (struct tally_key){ event->inlining.message,
								  event->inlining.succeeded });
		break;
	default:
		break;
	}
}

void jvms_keep(struct jvms *jvms, const struct event *event)
{
	size_t fields = schema_of(event->kind)->field_count;
	u64 *kept = vec_extend(&jvms->kept[event->kind], KEPT_FIELDS + fields);

	kept[KEPT_TIME] = event->time_ns;
	kept[KEPT_THREAD] = event->thread;
	memcpy(kept + KEPT_FIELDS, event->fields, fields * sizeof(u64));
}

bool jvms_event(const struct jvms *jvms, enum event_kind kind, size_t index, struct event *event)
{
	size_t fields = schema_of(kind)->field_count, first = index * (KEPT_FIELDS + fields);

	if (first >= jvms->kept[kind].count)
		return false;

	const u64 *kept = jvms->kept[kind].items + first;

	*event = (struct event){ kind, kept[KEPT_THREAD], kept[KEPT_TIME] };
	memcpy(event->fields, kept + KEPT_FIELDS, fields * sizeof(u64));
	return true;
}

void jvms_consume(struct jvms *jvms, const struct event *event)
{
	if (!is_jvm_event(event->kind))
		return;

	u32 process = process_of(jvms, event->thread);
	struct jvm_summary *jvm = index_put(&jvms->by_process, &jvms->list, &process);

	/* Not the earliest time: a compilation can have begun long before we watched. */
	if (!jvm->thread) {
		jvm->thread = event->thread;
		jvm->first_ns = event->time_ns;
	}
	jvm->last_ns = MAX(jvm->last_ns, event->time_ns);
	summarise(jvm, jvms->catalog, event);
	if (jvms->keep_all)
		jvms_keep(jvms, event);
}

static void each_tallies(struct jvm_summary *jvm, void (*visit)(struct tallies *tallies))
{
	struct tallies *all[] = { &jvm->pauses,		 &jvm->imbalances,
				  &jvm->safepoints,	 &jvm->compilations,
				  &jvm->failures,	 &jvm->deoptimisations,
				  &jvm->compiler_phases, &jvm->compiler_threads,
				  &jvm->inlining,	 &jvm->deoptimised };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		visit(all[i]);
}

void jvms_finish(struct jvms *jvms)
{
	vec_each(jvm, &jvms->list)
		each_tallies(jvm, tallies_finish);
}

void jvms_free(struct jvms *jvms)
{
	vec_each(jvm, &jvms->list) {
		each_tallies(jvm, tallies_free);
		distribution_free(&jvm->pause_durations);
		cycle_free(&jvm->worst_cycle);
		vec_free(&jvm->slowest_safepoints);
		vec_free(&jvm->costliest_compilations);
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(jvms->kept); kind++)
		vec_free(&jvms->kept[kind]);
	vec_free(&jvms->list);
	table_free(&jvms->by_process);
}
