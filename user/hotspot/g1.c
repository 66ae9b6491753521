/* What G1 adds to its young pauses: their kind, their table, and the thread of each worker. */
#include "hotspot/collections.h"
#include "hotspot/g1_table.h"
#include "hotspot/parts.h"

#define TABLES "G1 worker tables"
#define PAUSE_NAME "Pause Young"

struct g1 {
	struct jvm *jvm;
	/*
	 * The thread that last evacuated under each worker id, which changes from pause to pause.
	 */
	struct {
		u32 thread;
		u64 time_ns;
	} workers[JVM_MAX_WORDS];
};

static void name_pause(struct jvm *jvm, u32 thread, const char *kind)
{
	struct collection *collection = collections_pause_on(jvm->collections, thread);

	if (collection && kind && collection->name == jvm_string(jvm, PAUSE_NAME)) {
		scoped_free char *name = concat(PAUSE_NAME " ", kind, nullptr);

		collection->name = jvm_string(jvm, name);
	}
}

static void on_kind(void *self, const struct hit *hit)
{
	struct jvm *jvm = ((struct g1 *)self)->jvm;

	if (hit->values[0] < jvm->release->g1_kind_count)
		name_pause(jvm, hit->thread, jvm->release->g1_kinds[hit->values[0]]);
}

static void on_kind_text(void *self, const struct hit *hit)
{
	name_pause(((struct g1 *)self)->jvm, hit->thread, hit_text(hit, 0));
}

static void on_worker(void *self, const struct hit *hit)
{
	struct g1 *g1 = self;

	if (hit->values[0] < ARRAY_SIZE(g1->workers)) {
		g1->workers[hit->values[0]].thread = hit->thread;
		g1->workers[hit->values[0]].time_ns = hit->time_ns;
	}
}

static void emit_workers(struct g1 *g1, const struct collection *collection,
			 const struct times *times)
{
	const struct worker_array *starts = g1_array(times, G1_WORKER_START);
	const struct worker_array *ends = g1_array(times, G1_WORKER_END);

	for (size_t i = 0; starts && ends && i < times->workers; i++) {
		u64 start = times_present_ns(times_worker_seconds(times, starts, i));
		u64 end = times_present_ns(times_worker_seconds(times, ends, i));
		struct event event = { EVENT_GC_WORKER, g1->workers[i].thread,
				       collection->origin_ns + present_value(start),
				       .gc_worker = { collection->cycle, i, end - start } };

		if (start && end >= start && g1->workers[i].time_ns >= collection->start_ns)
			stream_emit(g1->jvm->stream, &event);
	}
}

static bool times_match(void *self, const struct collection *collection, const struct times *times)
{
	u64 length = times_present_ns(times_double(times, G1_PAUSE_WORD) / MS_PER_S);
	u64 start_ns = length ? collection->origin_ns + times->object.items[G1_START_WORD] : 0;

	if (length && start_ns <= collection->end_ns &&
	    start_ns + present_value(length) >= collection->start_ns)
		return true;
	jvm_note_unavailable(((struct g1 *)self)->jvm, TABLES, "their times are not the pause's");
	return false;
}

static void emit_times(void *self, struct row_sink *sink, const struct collection *collection,
		       const struct times *times)
{
	emit_workers(self, collection, times);
	g1_table_emit(sink, times);
}

/* Adds the first of the alternatives that libjvm has. */
static bool add_either(struct g1 *g1, const char *feature, struct probe probe, const char *other)
{
	if (!jvm_symbol(g1->jvm, probe.name))
		probe.name = other;
	return jvm_add_probes(g1->jvm, feature, g1, &probe, 1);
}

static void watch_kinds(struct g1 *g1)
{
	struct probe by_value = { "_ZN11G1NewTracer21report_young_gc_pauseE13G1GCPauseType",
				  on_kind,
				  { { operand_argument(1, sizeof(u32)) } },
				  AT_ENTRY_OR_CALLS };
	/* JDK 11 tells only its log's title that a pause prepares the mixed ones. */
	struct probe by_text = { "_ZN12FormatBufferILm256EE6appendEPKcz",
				 on_kind_text,
				 { { pointer_argument(1), COPY_STRING } },
				 .filter = operand_field(pointer_argument(1), 0, sizeof(char)),
				 .wanted = '(' };

	if (g1->jvm->release->g1_kinds)
		add_either(g1, "kinds of G1 pause", by_value,
			   "_ZN11G1NewTracer14report_yc_typeE8G1YCType");
	else
		jvm_add_probes(g1->jvm, "kinds of G1 pause", g1, &by_text, 1);
}

static void watch_times(struct g1 *g1)
{
	struct probe note = { "_ZN14G1GCPhaseTimes5printEb",
			      nullptr,
			      { { pointer_argument(0) } },
			      .times_actions = JVM_NOTE_TIMES };
	/* Each is called once the application's threads have been released. */
	struct probe send = { "_ZN14RuntimeService20record_safepoint_endEl",
			      .times_actions = JVM_SEND_TIMES };
	struct probe worker = { "_ZN25G1EvacuateRegionsBaseTask4workEj",
				on_worker,
				{ { operand_argument(1, sizeof(u32)) } } };
	struct jvm *jvm = g1->jvm;

	if (!add_either(g1, TABLES, note, "_ZN14G1GCPhaseTimes5printEv") ||
	    !add_either(g1, TABLES, send, "_ZN15G1CollectedHeap25safepoint_synchronize_endEv")) {
		jvm_note_no_symbols(jvm, TABLES);
		return;
	}
	add_either(g1, "threads of G1 workers", worker, "_ZN9G1ParTask4workEj");
	jvm->times_layout.words = jvm->times_layout.array_slots = G1_TIMES_WORDS;
	collections_set_reader(jvm->collections,
			       (struct times_reader){ times_match, emit_times, g1 });
}

void g1_watch(struct jvm *jvm)
{
	struct g1 *g1 = jvm_add_part(jvm, sizeof(*g1), nullptr, nullptr);

	g1->jvm = jvm;
	watch_kinds(g1);
	if (jvm->release->item_slots)
		watch_times(g1);
	else
		jvm_note_unavailable(jvm, TABLES, "it fills them in only for its own log");
}
