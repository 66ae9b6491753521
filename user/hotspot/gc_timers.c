/*
 * Every collector tells a GCTimer when its collections, pauses and phases begin and end, for JFR,
 * whether or not that runs. The times are the JVM's own, so that no probe's cost is in them.
 */
#include "hotspot/collections.h"
#include "hotspot/parts.h"
#include "hotspot/x86_switch.h"

#define TICKS "RK11TimeInstantI30CompositeCounterRepresentation29CompositeElapsedCounterSourceE"
#define FEATURE "garbage collections"
constexpr int MAX_CAUSES = 64;
constexpr int MAX_TIMERS = 16;

enum {
	TIMER,
	TIME,
	NAME
};
enum {
	TRACER,
	CAUSE = TIME + 1,
	TRACER_CLASS,
	NEXT_ID
};

/* What a thread has announced of the collection that it is about to begin. */
struct announced {
	u64 timer;
	bool is_pause;
	u64 id; /* OPTIONAL */
};

static const struct tracer {
	const char *class;
	const char *name;
	bool has_times;
} tracers[] = {
	{ "G1NewTracer", "Pause Young", true },
	{ "G1OldTracer", "Concurrent Cycle" },
	{ "ShenandoahTracer", "Concurrent Cycle", true },
	{ "CMSTracer", "Concurrent Cycle" },
	{ "DefNewTracer", "Pause Young" },
	{ "ParNewTracer", "Pause Young" },
	{ "ParallelScavengeTracer", "Pause Young" },
	{ "G1FullGCTracer", "Pause Full" },
	{ "SerialOldTracer", "Pause Full" },
	{ "ParallelOldTracer", "Pause Full" },
	{ "ZMinorTracer", "Minor Collection" },
	{ "ZMajorTracer", "Major Collection" },
	{ nullptr, "Garbage Collection" },
};

struct gc_timers {
	struct jvm *jvm;
	struct table announced; /* By thread. */
	/* By timer. JDK 8 can still run a pause of a concurrent cycle that it has aborted. */
	struct table last_ids;
	u64 vtables[ARRAY_SIZE(tracers)];
	u32 causes[MAX_CAUSES];
	u64 origin_ns;
	bool expects_id; /* Of the next pause with a table. */
	bool has_seen_id;
};

/* A probe fires after the JVM has read its clock, so the least difference is the truest. */
static u64 learn_origin(struct gc_timers *timers, const struct hit *hit)
{
	u64 origin_ns = hit->time_ns - hit->values[TIME];

	if (!timers->origin_ns || (s64)(origin_ns - timers->origin_ns) < 0)
		timers->origin_ns = origin_ns;
	return timers->origin_ns;
}

static u64 time_in(const struct collection *collection, const struct hit *hit)
{
	/* One function of JDK 8 is given no time. */
	return hit->unreadable & 1 << TIME ? hit->time_ns
					   : collection->origin_ns + hit->values[TIME];
}

static void on_new_id(void *self, const struct hit *hit)
{
	struct gc_timers *timers = self;
	struct announced *announced = table_put(&timers->announced, &hit->thread);

	announced->id = present(hit->values[0]);
}

static void announce_timer(struct gc_timers *timers, const struct hit *hit, bool is_pause)
{
	struct announced *announced = table_put(&timers->announced, &hit->thread);

	/* STWGCTimer calls its base class, where that is not inlined. */
	announced->is_pause =
		is_pause || (announced->is_pause && announced->timer == hit->values[TIMER]);
	announced->timer = hit->values[TIMER];
	learn_origin(timers, hit);
}

static void on_stw_timer_start(void *self, const struct hit *hit)
{
	announce_timer(self, hit, true);
}

static void on_timer_start(void *self, const struct hit *hit)
{
	announce_timer(self, hit, false);
}

static const struct tracer *find_tracer(const struct gc_timers *timers, u64 vtable)
{
	size_t i = 0;

	while (tracers[i].class && (!vtable || timers->vtables[i] != vtable))
		i++;
	return &tracers[i];
}

/*
 * The record of its id may be lost, or the probes may have gone in just after that was taken. A
 * report would then make one up, which is another pause's.
 */
static bool lost_its_id(struct gc_timers *timers, const struct collection *collection)
{
	if (!collection->is_pause || !collection->has_times)
		return false;

	bool is_lost = timers->expects_id && !collection->id;

	/* A build may have inlined every call of the probed function. */
	timers->has_seen_id |= collection->id != 0;
	timers->expects_id = timers->has_seen_id;
	return is_lost;
}

static void on_start(void *self, const struct hit *hit)
{
	struct gc_timers *timers = self;
	struct jvm *jvm = timers->jvm;
	struct announced *announced = table_put(&timers->announced, &hit->thread);
	const struct tracer *tracer = find_tracer(timers, hit->values[TRACER_CLASS]);
	u64 cause = hit->values[CAUSE];
	struct collection collection = {
		.key = announced->timer,
		.other_key = hit->values[TRACER],
		.thread = hit->thread,
		.id = hit->unreadable & 1 << NEXT_ID ? announced->id
						     : present(hit->values[NEXT_ID]),
		.name = jvm_string(jvm, tracer->name),
		.cause = cause < MAX_CAUSES ? timers->causes[cause] : 0,
		.is_pause = announced->is_pause,
		.has_times = tracer->has_times,
		.origin_ns = learn_origin(timers, hit),
	};

	collection.start_ns = time_in(&collection, hit);
	if (lost_its_id(timers, &collection))
		collection.name = 0;
	if (collection.key)
		collections_add(jvm->collections, collection);
	if (!collection.is_pause && timers->last_ids.count < MAX_TIMERS)
		*(u64 *)table_put(&timers->last_ids, &collection.key) = collection.id;
	*announced = (struct announced){};
}

static void on_end(void *self, const struct hit *hit)
{
	struct collections *collections = ((struct gc_timers *)self)->jvm->collections;
	struct collection *collection = collections_find(collections, hit->values[TRACER]);

	if (collection)
		collections_end(collections, collection, time_in(collection, hit));
}

static void on_pause_start(void *self, const struct hit *hit)
{
	struct gc_timers *timers = self;
	struct jvm *jvm = timers->jvm;
	struct collection *collection = collections_find(jvm->collections, hit->values[TIMER]);
	const struct announced *announced = table_find(&timers->announced, &hit->thread);

	/* A collection that is one pause also registers that as a phase. */
	if (collection ? collection->is_pause : announced && announced->timer == hit->values[TIMER])
		return;
	if (!collection) {
		struct collection unseen = { hit->values[TIMER], .thread = hit->thread };
		const u64 *id = table_find(&timers->last_ids, &unseen.key);

		unseen.id = id ? *id : 0;
		unseen.origin_ns = hit->unreadable & 1 << TIME ? 0 : learn_origin(timers, hit);
		collection = collections_add(jvm->collections, unseen);
	}
	collection_begin_phase(collection, jvm_string(jvm, hit_text(hit, NAME)), true,
			       time_in(collection, hit));
}

/* Until JDK 11, G1 registers these as ordinary phases. */
static bool names_pause(const char *name)
{
	static const char *const pauses[] = { "Pause Remark", "Pause Cleanup", "GC remark",
					      "GC cleanup" };

	for (size_t i = 0; name && i < ARRAY_SIZE(pauses); i++)
		if (text_equal(name, pauses[i]))
			return true;
	return false;
}

static void on_phase_start(void *self, const struct hit *hit)
{
	struct jvm *jvm = ((struct gc_timers *)self)->jvm;
	struct collection *collection = collections_find(jvm->collections, hit->values[TIMER]);

	if (names_pause(hit_text(hit, NAME)))
		on_pause_start(self, hit);
	else if (collection)
		collection_begin_phase(collection, jvm_string(jvm, hit_text(hit, NAME)), false,
				       time_in(collection, hit));
}

static void on_phase_end(void *self, const struct hit *hit)
{
	struct collections *collections = ((struct gc_timers *)self)->jvm->collections;
	struct collection *collection = collections_find(collections, hit->values[TIMER]);

	if (collection)
		collections_end_phase(collections, collection, time_in(collection, hit));
}

static void forget(void *self)
{
	struct gc_timers *timers = self;

	table_free(&timers->announced);
	table_free(&timers->last_ids);
}

static void read_causes(struct gc_timers *timers)
{
	struct jvm *jvm = timers->jvm;
	u64 to_string = jvm_symbol(jvm, "_ZN7GCCause9to_stringENS_5CauseE"), text;

	if (!switch_evaluate(&jvm->vm->image, to_string, 0, &text))
		jvm_note_unavailable(jvm, "GC causes", "the function that names them is unusual");
	for (u32 cause = 0; cause < MAX_CAUSES; cause++) {
		const char *name = switch_evaluate(&jvm->vm->image, to_string, cause, &text)
					   ? vm_text(jvm->vm, text)
					   : nullptr;

		if (name && !text_equal(name, "No GC"))
			timers->causes[cause] = jvm_string(jvm, name);
	}
}

static struct probe timer_probe(const char *name, void (*handle)(void *, const struct hit *))
{
	return (struct probe){ name,
			       handle,
			       { [TIMER] = { pointer_argument(0) },
				 [TIME] = { word_at_argument(1) } } };
}

/* These functions are too short to have an instruction that the kernel emulates. */
static struct probe end_probe(const char *name, void (*handle)(void *, const struct hit *))
{
	struct probe probe = timer_probe(name, handle);

	probe.place = AT_ENTRY_OR_CALLS;
	return probe;
}

static struct probe named_probe(const char *name, void (*handle)(void *, const struct hit *))
{
	struct probe probe = timer_probe(name, handle);

	probe.values[NAME] = (struct probe_value){ pointer_argument(1), COPY_STRING };
	probe.values[TIME].operand = word_at_argument(2);
	return probe;
}

static struct probe untimed(struct probe probe)
{
	probe.values[TIME] = (struct probe_value){};
	return probe;
}

/* Releases differ in which class has these. */
static void watch_phases(struct gc_timers *timers)
{
	struct probe pairs[][2] = {
		{ named_probe("_ZN7GCTimer23register_gc_phase_startEPKc" TICKS, on_phase_start),
		  end_probe("_ZN7GCTimer21register_gc_phase_endE" TICKS, on_phase_end) },
		{ named_probe("_ZN17ConcurrentGCTimer28register_gc_concurrent_startEPKc" TICKS,
			      on_phase_start),
		  timer_probe("_ZN17ConcurrentGCTimer26register_gc_concurrent_endE" TICKS,
			      on_phase_end) },
	};
	const struct probe pauses[][2] = {
		{ named_probe("_ZN17ConcurrentGCTimer23register_gc_pause_startEPKc" TICKS,
			      on_pause_start),
		  end_probe("_ZN17ConcurrentGCTimer21register_gc_pause_endE" TICKS, on_phase_end) },
		{ untimed(named_probe("_ZN17ConcurrentGCTimer23register_gc_pause_startEPKc",
				      on_pause_start)),
		  untimed(timer_probe("_ZN17ConcurrentGCTimer21register_gc_pause_endEv",
				      on_phase_end)) },
		{ named_probe("_ZN7GCTimer23register_gc_pause_startEPKc" TICKS, on_pause_start),
		  end_probe("_ZN7GCTimer21register_gc_pause_endE" TICKS, on_phase_end) },
	};

	/* G1's own table has reference processing, which would be most of the hits in a pause. */
	for (size_t i = 0; i < ARRAY_SIZE(pairs[0]) && timers->jvm->collector == COLLECTOR_G1;
	     i++) {
		pairs[0][i].place = AT_ENTRY_OR_CALLS;
		pairs[0][i].idle_callers = "RefProc";
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		jvm_add_probes(timers->jvm, FEATURE, timers, pairs[i], ARRAY_SIZE(pairs[i]));
	for (size_t i = 0; i < ARRAY_SIZE(pauses); i++)
		if (jvm_add_probes(timers->jvm, FEATURE, timers, pauses[i], ARRAY_SIZE(pauses[i])))
			return;
	jvm_note_no_symbols(timers->jvm, "pauses of concurrent cycles");
}

bool gc_timers_watch(struct jvm *jvm)
{
	struct gc_timers *timers = jvm_add_part(jvm, sizeof(*timers), forget, forget);
	struct operand next_id = operand_global(jvm_symbol(jvm, "_ZN4GCId8_next_idE"), sizeof(u32));
	struct probe probes[] = {
		{ "_ZN8GCTracer15report_gc_startEN7GCCause5CauseE" TICKS,
		  on_start,
		  { [TRACER] = { pointer_argument(0) },
		    [TRACER_CLASS] = { word_at_argument(0) },
		    [TIME] = { word_at_argument(2) },
		    [CAUSE] = { operand_argument(1, sizeof(u32)) } },
		  AT_ENTRY_OR_CALLS },
		end_probe("_ZN8GCTracer13report_gc_endE" TICKS "P14TimePartitions", on_end),
		timer_probe("_ZN10STWGCTimer17register_gc_startE" TICKS, on_stw_timer_start),
		timer_probe("_ZN7GCTimer17register_gc_startE" TICKS, on_timer_start),
	};
	/* G1's times must be sent before a second pause in one safepoint overwrites them. */
	struct probe new_id = {
		"_ZN8GCIdMarkC1Ev", on_new_id, { { next_id } }, .times_actions = JVM_SEND_TIMES
	};

	*timers = (struct gc_timers){ jvm, TABLE(u32, struct announced), TABLE(u64, u64) };
	/* JDK 8 takes the id when it reports the start. */
	if (!jvm_symbol(jvm, new_id.name))
		probes[0].values[NEXT_ID].operand = next_id;
	if (!jvm_add_probes(jvm, FEATURE, timers, probes, ARRAY_SIZE(probes)))
		return false;
	timers->expects_id = jvm_add_probes(jvm, FEATURE, timers, &new_id, 1);
	watch_phases(timers);
	read_causes(timers);
	for (size_t i = 0; tracers[i].class; i++)
		timers->vtables[i] = image_vtable(&jvm->vm->image, tracers[i].class);
	return true;
}
