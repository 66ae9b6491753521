/* A JVM whose memory lies. The input first damages it, and is then the records of its probes. */
#include "analysis/analysis.h"
#include "made_up_jvm.h"

/* Mostly small, so that keys and indexes meet. */
static u64 next_value(const struct made_up *jvm, struct input *input)
{
	u8 choice = next(input, 1);

	if (choice == UINT8_MAX)
		return next(input, sizeof(u64));
	return choice > INT8_MAX ? jvm->titles.items[choice % jvm->titles.count] : choice;
}

static void add_array(struct jvm *watched, struct times *times, u64 title, u32 slot)
{
	struct {
		struct record_jvm_words array;
		u64 workers[2];
	} record = { .array = { .title = title, .slot = slot } };

	times_add(times, watched->vm, &record.array, sizeof(record));
}

/* The arrays without which G1's table does not take the rest for its release's layout. */
static void add_landmarks(struct jvm *watched, struct times *times, const struct made_up *jvm)
{
	const enum g1_field *field = watched->release->g1_serial;
	const u64 *titles = jvm->titles.items;
	u32 slot = G1_PAUSE_WORD + 1;

	if (!field)
		return;
	add_array(watched, times, titles[TITLE_START], slot++);
	add_array(watched, times, titles[TITLE_TOTAL], slot++);
	while (*field++)
		slot++;
	for (field = watched->release->g1_references; *field; field++, slot++)
		if (*field >= G1_RECONSIDER_SOFT_ARRAY)
			add_array(watched, times, titles[TITLE_SOFT], slot);
	add_array(watched, times, titles[TITLE_TOTAL], slot);
}

/* Through the records alone, a whole pause with its times is too rare to reach the table. */
static void tabulate(struct jvm *watched, struct times *times,
		     const struct record_jvm_words *record, size_t size)
{
	if (!times_add(times, watched->vm, record, size))
		return;
	g1_table_emit(&(struct row_sink){ watched, { EVENT_CYCLE_ROW } }, times);
	times_clear(times);
}

static void send_record(struct jvm *watched, struct times *times, const struct made_up *jvm,
			struct input *input, u64 time_ns)
{
	union {
		struct record_jvm_hit hit;
		struct record_jvm_words words;
		u8 bytes[JVM_MAX_COPIES];
	} record = {};
	u8 choice = next(input, 1);
	size_t size = choice & 1 ? sizeof(record.hit) : sizeof(record.words);

	if (choice & 1) {
		record.hit.jvm.header.kind = RECORD_JVM_HIT;
		record.hit.probe = next(input, 1);
		record.hit.unreadable = next(input, 1);
		for (size_t i = 0; i < JVM_VALUES; i++) {
			record.hit.values[i] = next_value(jvm, input);
			record.hit.copied_bytes[i] = next(input, 1);
		}
		for (size_t left = next(input, 1); left; left--)
			record.bytes[size++] = next(input, 1);
	} else {
		record.words.jvm.header.kind = choice & 2 ? RECORD_JVM_ARRAY : RECORD_JVM_TIMES;
		record.words.title = next_value(jvm, input);
		record.words.slot = next(input, 1);
		record.words.is_items = choice & 4;
		for (size_t left = next(input, 1); left; left--, size += sizeof(u64))
			memcpy(record.bytes + size, &(u64){ next_value(jvm, input) }, sizeof(u64));
		tabulate(watched, times, &record.words, size);
	}
	record.hit.jvm.header.time_ns = time_ns;
	record.hit.jvm.losses = choice == UINT8_MAX ? time_ns : 0;
	jvm_record(watched, watched->main_thread, &record.hit.jvm.header, size);
}

static void watch(struct vm *vm, const struct made_up *jvm, struct input *input)
{
	struct stream *stream = stream_new();
	struct catalog *catalog = stream->catalog;
	struct analysis *analysis =
		analysis_new(catalog, (struct cycle_options){ .keep_all = true });
	u32 process = catalog_add_process(catalog, &(struct def_process){ .pid = 1 });
	u32 thread = catalog_add_thread(catalog, &(struct def_thread){ process, 1 });
	struct jvm *watched = jvm_new(vm, &(struct jvm_settings){ true, true }, stream, thread);
	scoped(times_free) struct times times = {};
	u64 time_ns = 1000;

	stream_add_sink(stream, (struct sink){ analysis_consume, analysis });
	jvm_begin(watched, time_ns);
	method_read_frame(vm, &watched->method_layout, BASE + next(input, 2), catalog,
			  &(struct def_frame){});
	add_landmarks(watched, &times, jvm);
	while (input->at < input->end)
		send_record(watched, &times, jvm, input, ++time_ns);
	jvm_stop(watched, time_ns);
	jvm_finish(watched);
	jvm_free(watched);
	analysis_finish(analysis);
	analysis_free(analysis);
	stream_free(stream);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	scoped_free struct made_up *jvm = xcalloc(1, sizeof(*jvm));
	struct input input = { bytes, bytes + size };

	make_up(jvm, &input);

	struct vm *vm = vm_open((struct image){ read_memory, find_symbol, jvm });

	if (vm)
		watch(vm, jvm, &input);
	made_up_free(jvm);
	return 0;
}
