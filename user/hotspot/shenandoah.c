/*
 * Shenandoah's table of a cycle, from ShenandoahPhaseTimings. To it we add the time that each
 * worker spends in the termination protocol, which the JVM does not measure.
 */
#include "hotspot/collections.h"
#include "hotspot/parts.h"

#define TABLES "Shenandoah worker tables"
#define TERMINATION "termination times"
#define PHASE_NAMES "_ZN22ShenandoahPhaseTimings12_phase_namesE"
#define OFFER "_ZN14TaskTerminator17offer_terminationEP20TerminatorTerminator"
#define MARK_LOOP "_ZN14ShenandoahMark9mark_loopEjP14TaskTerminatorP28ShenandoahReferenceProcessor"
#define MARK_LOOP_END "b15StringDedupModePN11StringDedup8RequestsE"
/* The object begins with the worker count. A time in seconds for each phase follows. */
constexpr int FIRST_PHASE_WORD = 1;
constexpr int INDENT = 2;

static_assert(FIRST_PHASE_WORD + VM_MAX_TABLE <= JVM_MAX_WORDS, "BPF could not copy the times");

struct worker {
	u64 id; /* OPTIONAL */
	u64 offered_ns;
	u32 phase;
};

struct waits_key {
	u32 phase;
	u32 worker;
};

struct waits {
	u64 sum_ns;
	u64 count;
};

struct shenandoah {
	struct jvm *jvm;
	VEC(const char *) names; /* Indented by their depth. */
	struct table workers;	 /* By thread. */
	struct table waits;	 /* Of the cycle in progress. */
	u64 first_wait_ns;
};

static void on_mark_loop(void *self, const struct hit *hit)
{
	struct shenandoah *shenandoah = self;
	struct worker *worker = table_put(&shenandoah->workers, &hit->thread);

	*worker = (struct worker){ hit->values[0] < JVM_MAX_WORDS ? present(hit->values[0]) : 0 };
}

static void on_offer(void *self, const struct hit *hit)
{
	struct shenandoah *shenandoah = self;
	struct worker *worker = table_find(&shenandoah->workers, &hit->thread);

	if (worker && worker->id && hit->values[0] < shenandoah->names.count) {
		worker->offered_ns = hit->time_ns;
		worker->phase = hit->values[0];
	}
}

static void on_offer_return(void *self, const struct hit *hit)
{
	struct shenandoah *shenandoah = self;
	struct worker *worker = table_find(&shenandoah->workers, &hit->thread);

	if (!worker || !worker->offered_ns)
		return;

	struct waits_key key = { worker->phase, present_value(worker->id) };
	struct waits *waits = table_put(&shenandoah->waits, &key);

	waits->sum_ns += hit->time_ns - worker->offered_ns;
	waits->count++;
	shenandoah->first_wait_ns = shenandoah->first_wait_ns ?: worker->offered_ns;
	worker->offered_ns = 0;
}

/* The table ends the cycle that the waits belong to, also one whose start we did not see. */
static void on_table_sent(void *self, const struct hit *hit)
{
	struct shenandoah *shenandoah = self;

	table_free(&shenandoah->waits);
	shenandoah->first_wait_ns = 0;
}

static void emit_termination(struct shenandoah *shenandoah, struct row_sink *sink, u32 phase,
			     u8 depth, size_t workers)
{
	u64 sums[JVM_MAX_WORDS], counts[JVM_MAX_WORDS];

	for (u32 i = 0; i < workers; i++) {
		const struct waits *waits =
			table_find(&shenandoah->waits, &(struct waits_key){ phase, i });

		sums[i] = waits ? present(waits->sum_ns) : 0;
		counts[i] = waits ? present(waits->count) : 0;
	}
	row_emit(sink, "Termination", (struct row_place){ depth, 1 }, sums, workers);
	row_emit(sink, "Termination Attempts", (struct row_place){ depth + 1, 1, ROW_COUNT },
		 counts, workers);
}

/* An array's title is the end of its phase's name. JDK 25 has some strays, which it never uses. */
static bool is_valid(const struct shenandoah *shenandoah, const struct worker_array *array)
{
	return array && array->slot < shenandoah->names.count && array->title &&
	       strstr(shenandoah->names.items[array->slot], array->title);
}

static void emit_times(void *self, struct row_sink *sink, const struct collection *collection,
		       const struct times *times)
{
	struct shenandoah *shenandoah = self;
	bool has_arrays = times->arrays.count && is_valid(shenandoah, times->arrays.items);
	size_t workers = MIN((u32)times->object.items[0], JVM_MAX_WORDS);

	if (!has_arrays)
		jvm_note_unavailable(sink->jvm, TABLES, "its arrays of times do not validate");
	for (u32 phase = 0; phase < shenandoah->names.count; phase++) {
		const char *name = shenandoah->names.items[phase];
		double seconds = times_double(times, FIRST_PHASE_WORD + phase);
		const struct worker_array *array;
		u8 depth = strspn(name, " ") / INDENT;
		struct row_place place = { depth, MIN(depth, 1) };

		if (!(seconds > 0))
			continue;
		array = has_arrays ? times_array_at(times, phase) : nullptr;
		if (is_valid(shenandoah, array))
			row_emit_array(sink, times, array, name, place);
		else
			row_emit_serial(sink, name, place, times_present_ns(seconds));
		/* Waits from before the cycle are those of one that sent no table. */
		if (shenandoah->first_wait_ns >= collection->start_ns)
			emit_termination(shenandoah, sink, phase, depth + 1, workers);
	}
}

static bool times_match(void *self, const struct collection *collection, const struct times *times)
{
	return times->object.count > FIRST_PHASE_WORD;
}

static void forget(void *self)
{
	struct shenandoah *shenandoah = self;

	table_free(&shenandoah->workers);
	table_free(&shenandoah->waits);
}

static void clear(void *self)
{
	forget(self);
	vec_free(&((struct shenandoah *)self)->names);
}

static bool read_names(struct shenandoah *shenandoah)
{
	struct vm *vm = shenandoah->jvm->vm;
	size_t count = vm_table_length(vm, PHASE_NAMES);

	for (size_t i = 0; i < count; i++) {
		const char *name = vm_table_text(vm, PHASE_NAMES, i);

		if (!name)
			return false;
		vec_push(&shenandoah->names, name);
	}
	return count;
}

static void watch_termination(struct shenandoah *shenandoah)
{
	struct jvm *jvm = shenandoah->jvm;
	u64 phase = jvm_symbol(jvm, "_ZN24ShenandoahTimingsTracker14_current_phaseE");
	struct probe probes[] = {
		{ MARK_LOOP MARK_LOOP_END, on_mark_loop, { { operand_argument(1, sizeof(u32)) } } },
		{ OFFER, on_offer, { { operand_global(phase, sizeof(u32)) } } },
		{ OFFER, on_offer_return, .place = AT_EXIT },
	};

	if (!jvm_symbol(jvm, probes[0].name))
		probes[0].name = MARK_LOOP "24ShenandoahGenerationType" MARK_LOOP_END;
	if (!phase || !jvm_add_probes(jvm, TERMINATION, shenandoah, probes, ARRAY_SIZE(probes)))
		jvm_note_no_symbols(jvm, TERMINATION);
}

void shenandoah_watch(struct jvm *jvm)
{
	struct shenandoah *shenandoah = jvm_add_part(jvm, sizeof(*shenandoah), forget, clear);
	struct probe flush = { "_ZN22ShenandoahPhaseTimings21flush_cycle_to_globalEv",
			       on_table_sent,
			       { { pointer_argument(0) } },
			       .times_actions = JVM_NOTE_TIMES | JVM_SEND_TIMES };

	shenandoah->jvm = jvm;
	shenandoah->workers = TABLE(u32, struct worker);
	shenandoah->waits = TABLE(struct waits_key, struct waits);
	if (!read_names(shenandoah) || !jvm_add_probes(jvm, TABLES, shenandoah, &flush, 1)) {
		jvm_note_no_symbols(jvm, TABLES);
		return;
	}

	u32 phases = shenandoah->names.count;

	jvm->times_layout.words = FIRST_PHASE_WORD + phases;
	jvm->times_layout.arrays_offset = jvm->times_layout.words * sizeof(u64) +
					  phases * jvm->release->shenandoah_history_bytes;
	jvm->times_layout.array_slots = phases;
	collections_set_reader(jvm->collections,
			       (struct times_reader){ times_match, emit_times, shenandoah });
	watch_termination(shenandoah);
}
