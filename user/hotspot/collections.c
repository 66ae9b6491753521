#include "hotspot/collections.h"

#include "util/saturating.h"

/* Above the numbers that BPF gives the cycles of a user's phase. */
constexpr u64 FIRST_CYCLE = 1ULL << 32;
/* A collector has a few timers, and a collection some dozens of phases. */
constexpr int MAX_OPEN = 16;
constexpr int MAX_PHASES = 4096;

struct collections {
	struct jvm *jvm;
	VEC(struct collection) open;
	struct collection awaiting_times; /* It has ended, if it has a cycle. */
	struct times times;
	struct times_reader reader;
	u64 cycles;
};

static u32 phase_named(struct jvm *jvm, u32 name)
{
	return catalog_add_phase(jvm->stream->catalog,
				 &(struct def_phase){ .name = name, .flags = PHASE_IS_CYCLE });
}

static void emit_pause(struct jvm *jvm, const struct collection *collection, u32 name, u64 start_ns,
		       u64 duration_ns)
{
	struct event event = { EVENT_GC_PAUSE, collection->thread, start_ns };

	event.gc_pause = (struct event_gc_pause){ collection->cycle, collection->id, name,
						  collection->cause, duration_ns };
	stream_emit(jvm->stream, &event);
}

static void emit_phases(struct row_sink *sink, const struct collection *collection)
{
	vec_each(phase, &collection->phases)
		if (!phase->is_open)
			row_emit_serial(sink,
					catalog_string(sink->jvm->stream->catalog, phase->name),
					(struct row_place){ phase->depth, MIN(phase->depth, 2) },
					present(phase->duration_ns));
}

/* Shenandoah can give up on being concurrent, and do all of a collection in one pause. */
static u32 final_name(const struct collection *collection)
{
	const struct gc_phase *first = collection->phases.items;

	if (!collection->has_times || !collection->phases.count || !first->is_pause)
		return collection->name;
	vec_each(phase, &collection->phases)
		if (phase != first && !phase->depth)
			return collection->name;
	return first->name;
}

/* Emits its rows and its end, and leaves it empty. `times` may be nullptr. */
static void conclude(struct collections *collections, struct collection *collection,
		     const struct times *times)
{
	struct jvm *jvm = collections->jvm;
	struct row_sink sink = { jvm,
				 { EVENT_CYCLE_ROW, collection->thread, collection->end_ns,
				   .cycle_row.cycle = collection->cycle } };
	struct event end = { EVENT_CYCLE_END, collection->thread, collection->end_ns };

	if (collection->cycle) {
		if (collection->is_pause)
			emit_pause(jvm, collection, collection->name, collection->start_ns,
				   collection->end_ns - collection->start_ns);
		if (times)
			collections->reader.emit(collections->reader.self, &sink, collection,
						 times);
		else
			emit_phases(&sink, collection);
		end.cycle_end =
			(struct event_cycle_end){ collection->cycle,
						  phase_named(jvm, final_name(collection)) };
		stream_emit(jvm->stream, &end);
	}
	vec_free(&collection->phases);
	*collection = (struct collection){};
}

static void abandon(struct collections *collections, struct collection *collection)
{
	vec_free(&collection->phases);
	vec_remove(&collections->open, collection);
}

static void forget(void *self)
{
	struct collections *collections = self;

	conclude(collections, &collections->awaiting_times, nullptr);
	vec_each(collection, &collections->open)
		vec_free(&collection->phases);
	collections->open.count = 0;
	times_clear(&collections->times);
}

static void clear(void *self)
{
	struct collections *collections = self;

	vec_each(collection, &collections->open)
		vec_free(&collection->phases);
	vec_free(&collections->awaiting_times.phases);
	vec_free(&collections->open);
	times_free(&collections->times);
}

struct collections *collections_new(struct jvm *jvm)
{
	struct collections *collections = jvm_add_part(jvm, sizeof(*collections), forget, clear);

	collections->jvm = jvm;
	return collections;
}

void collections_set_reader(struct collections *collections, struct times_reader reader)
{
	struct jvm *jvm = collections->jvm;

	collections->reader = reader;
	jvm->times_layout.title_word = jvm->release->title_word;
	jvm->times_layout.items_word = jvm->release->items_word;
	jvm->times_layout.item_slots = jvm->release->item_slots;
}

void collections_add_words(struct collections *collections, const struct record_jvm_words *record,
			   size_t size)
{
	struct collection *collection = &collections->awaiting_times;
	const struct times_reader *reader = &collections->reader;
	struct times *times = &collections->times;

	if (!times_add(times, collections->jvm->vm, record, size))
		return;
	if (collection->cycle)
		conclude(collections, collection,
			 reader->matches(reader->self, collection, times) ? times : nullptr);
	times_clear(times);
}

struct collection *collections_find(struct collections *collections, u64 key)
{
	vec_each(collection, &collections->open)
		if (collection->key == key || (key && collection->other_key == key))
			return collection;
	return nullptr;
}

struct collection *collections_pause_on(struct collections *collections, u32 thread)
{
	vec_each(collection, &collections->open)
		if (collection->is_pause && collection->thread == thread)
			return collection;
	return nullptr;
}

struct collection *collections_add(struct collections *collections, struct collection collection)
{
	struct collection *earlier = collections_find(collections, collection.key);
	struct jvm *jvm = collections->jvm;

	if (!earlier && collections->open.count == MAX_OPEN)
		earlier = collections->open.items;
	if (earlier)
		abandon(collections, earlier);
	if (collection.name) {
		struct event event = { EVENT_CYCLE_BEGIN, collection.thread, collection.start_ns };

		collection.cycle = FIRST_CYCLE + collections->cycles++;
		event.cycle_begin = (struct event_cycle_begin){
			.cycle = collection.cycle,
			.phase = phase_named(jvm, collection.name),
			.id = collection.id,
			.cause = collection.cause,
			.flags = CYCLE_FROM_RUNTIME | (collection.is_pause ? CYCLE_IS_PAUSE : 0),
		};
		stream_emit(jvm->stream, &event);
	}
	vec_push(&collections->open, collection);
	return vec_last(&collections->open);
}

void collections_end(struct collections *collections, struct collection *collection, u64 end_ns)
{
	struct collection ended = *collection;

	vec_remove(&collections->open, collection);
	ended.end_ns = MAX(end_ns, ended.start_ns);
	if (!ended.has_times || !collections->reader.emit) {
		conclude(collections, &ended, nullptr);
		return;
	}
	conclude(collections, &collections->awaiting_times, nullptr);
	collections->awaiting_times = ended;
}

static struct gc_phase *innermost_phase(const struct collection *collection)
{
	for (size_t i = collection->phases.count; i--;)
		if (collection->phases.items[i].is_open)
			return &collection->phases.items[i];
	return nullptr;
}

static u32 open_phases(struct catalog *catalog, const struct collection *collection)
{
	u32 nest = 0;

	vec_each(phase, &collection->phases) {
		if (!phase->is_open)
			continue;

		u32 id = catalog_add_phase(catalog, &(struct def_phase){ phase->name });

		nest = catalog_add_nest(catalog, &(struct def_nest){ nest, id });
	}
	return nest;
}

void collections_place_sample(struct collections *collections, struct event_sample *sample)
{
	if (!sample->gc_id && !(sample->flags & SAMPLE_VM_WORKER))
		return;
	vec_each(collection, &collections->open) {
		/*
		 * The threads of JDK 8 do not know what they work for, but in a pause it is that.
		 */
		if (sample->gc_id && collection->id ? collection->id != sample->gc_id
						    : !collection->is_pause)
			continue;
		sample->gc_id = sample->gc_id ?: collection->id;
		sample->cycle = collection->cycle;
		sample->nest =
			sample->nest ?: open_phases(collections->jvm->stream->catalog, collection);
	}
}

void collection_begin_phase(struct collection *collection, u32 name, bool is_pause, u64 start_ns)
{
	if (collection->phases.count == MAX_PHASES)
		collection->phases.count = 0;

	const struct gc_phase *outer = innermost_phase(collection);

	vec_push(&collection->phases,
		 (struct gc_phase){ name, outer ? outer->depth + 1 : 0, is_pause, true, start_ns });
}

void collections_end_phase(struct collections *collections, struct collection *collection,
			   u64 end_ns)
{
	struct gc_phase *phase = innermost_phase(collection);

	if (!phase)
		return;
	phase->is_open = false;
	phase->duration_ns = saturating_sub(end_ns, phase->start_ns);
	if (phase->is_pause)
		emit_pause(collections->jvm, collection, phase->name, phase->start_ns,
			   phase->duration_ns);
}
