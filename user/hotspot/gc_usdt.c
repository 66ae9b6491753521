/*
 * Pauses of a JVM without symbols, from its USDT points. G1's table is still there to be copied,
 * once a search of its memory has found it.
 */
#include "hotspot/collections.h"
#include "hotspot/g1_table.h"
#include "hotspot/parts.h"
#include "util/clock.h"

#define FEATURE "garbage collections"
constexpr int THE_PAUSE = 1; /* As a collection's key. */
/* G1CollectedHeap points at G1Policy, and that at G1GCPhaseTimes. Neither field is exported. */
constexpr int MAX_OBJECT_WORDS = 256;
constexpr int FIRST_ARRAY_WORD = 3;
constexpr int START_ARRAY_SLOTS = 3;
constexpr int MAX_SEARCHES = 8;

struct gc_usdt {
	struct jvm *jvm;
	u32 operation;
	u32 searches;
	u64 last_start; /* Of the young pause that the table was last known to hold. */
};

static bool is_times(struct jvm *jvm, u64 address, u32 workers)
{
	const struct image *image = &jvm->vm->image;
	u64 words[FIRST_ARRAY_WORD + START_ARRAY_SLOTS];
	char title[sizeof(G1_WORKER_START)];

	if (!image_read(image, address, words, sizeof(words)) || (u32)words[0] != workers)
		return false;
	for (size_t i = FIRST_ARRAY_WORD; i < ARRAY_SIZE(words); i++) {
		u64 text = image_word(image, words[i] + jvm->release->title_word * sizeof(u64));

		if (image_text(image, text, title, sizeof(title)) &&
		    text_equal(title, G1_WORKER_START))
			return true;
	}
	return false;
}

static u64 search(struct jvm *jvm, u64 address, u32 workers, int levels)
{
	const struct image *image = &jvm->vm->image;
	u64 words[MAX_OBJECT_WORDS], found = 0;

	if (!levels)
		return is_times(jvm, address, workers) ? address : 0;

	size_t count = image->read(image->context, address, words, sizeof(words)) / sizeof(u64);

	for (size_t i = 0; i < count && !found; i++)
		if (words[i] > UINT32_MAX && words[i] % sizeof(u64) == 0)
			found = search(jvm, words[i], workers, levels - 1);
	return found;
}

/* Since JDK 17 the object is made by the first pause. */
static void find_times(struct gc_usdt *usdt)
{
	struct jvm *jvm = usdt->jvm;
	u64 *object = &jvm->times_layout.object;

	if (!jvm->times_layout.words || *object || usdt->searches++ >= MAX_SEARCHES)
		return;
	*object = search(jvm, vm_static_word(jvm->vm, "Universe", "_collectedHeap"),
			 vm_flag(jvm->vm, "ParallelGCThreads", sizeof(u32)), 2);
	usdt->last_start = image_word(&jvm->vm->image, *object + G1_START_WORD * sizeof(u64));
}

static void on_operation(void *self, const struct hit *hit)
{
	struct gc_usdt *usdt = self;

	usdt->operation = jvm_string(usdt->jvm, hit_text(hit, 0));
}

static void on_begin(void *self, const struct hit *hit)
{
	struct gc_usdt *usdt = self;
	struct collection collection = {
		.key = THE_PAUSE,
		.thread = hit->thread,
		.name = jvm_string(usdt->jvm, "Pause"),
		.cause = usdt->operation,
		.is_pause = true,
		.has_times = true,
		.start_ns = hit->time_ns,
	};

	if (!collections_find(usdt->jvm->collections, THE_PAUSE))
		collections_add(usdt->jvm->collections, collection);
}

static void on_end(void *self, const struct hit *hit)
{
	struct gc_usdt *usdt = self;
	struct jvm *jvm = usdt->jvm;
	struct collection *collection = collections_find(jvm->collections, THE_PAUSE);

	if (collection)
		collections_end(jvm->collections, collection, hit->time_ns);
	if (jvm->times_layout.words && !jvm->times_layout.object)
		jvm_note_unavailable(jvm, "tables of G1's first pauses",
				     "without symbols, they have to be searched for after one");
	find_times(usdt);
}

/* Other kinds of pause leave the last young one's times in place. */
static bool times_match(void *self, const struct collection *collection, const struct times *times)
{
	struct gc_usdt *usdt = self;
	u64 earlier = usdt->last_start;

	if (times->object.count <= G1_PAUSE_WORD)
		return false;
	usdt->last_start = times->object.items[G1_START_WORD];
	return earlier != UINT64_MAX && usdt->last_start != earlier &&
	       times_double(times, G1_PAUSE_WORD) * NS_PER_MS <=
		       collection->end_ns - collection->start_ns;
}

static void emit_times(void *self, struct row_sink *sink, const struct collection *collection,
		       const struct times *times)
{
	g1_table_emit(sink, times);
}

static void forget(void *self)
{
	((struct gc_usdt *)self)->last_start = UINT64_MAX;
}

void gc_usdt_watch(struct jvm *jvm)
{
	struct gc_usdt *usdt = jvm_add_part(jvm, sizeof(*usdt), forget, nullptr);
	bool has_times = jvm->collector == COLLECTOR_G1 && jvm->release->item_slots;
	const struct probe probes[] = {
		{ "vmops__begin", on_operation, { usdt_text(1) }, AT_USDT },
		{ "gc__begin", on_begin, {}, AT_USDT, JVM_SEND_TIMES },
		{ "gc__end", on_end, {}, AT_USDT, has_times ? JVM_NOTE_TIMES : 0 },
		{ "safepoint__end", nullptr, {}, AT_USDT, JVM_SEND_TIMES },
	};

	usdt->jvm = jvm;
	jvm_add_probes(jvm, FEATURE, usdt, probes, ARRAY_SIZE(probes));
	jvm_note_no_symbols(jvm, "GC ids, causes, named phases or concurrent cycles");
	if (!has_times)
		return;
	jvm->times_layout.words = jvm->times_layout.array_slots = G1_TIMES_WORDS;
	collections_set_reader(jvm->collections,
			       (struct times_reader){ times_match, emit_times, usdt });
	find_times(usdt);
}
