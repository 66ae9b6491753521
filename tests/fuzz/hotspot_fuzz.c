/*
 * A JVM whose memory lies. The input first damages a small, well-formed one, and is then the
 * records that its probes send.
 */
#include "analysis/analysis.h"
#include "hotspot/g1_table.h"
#include "util/hash.h"

#define BASE 0x7f0000000000ULL
#define MEMORY_BYTES 16384
#define MAX_DAMAGE 16
#define SYMBOL_BYTES 32

struct made_up {
	u8 bytes[MEMORY_BYTES];
	size_t used;
	struct table symbols; /* By the hash of the name. */
	bool stripped;
	VEC(u64) titles;
};

struct input {
	const u8 *at, *end;
};

static u64 next(struct input *input, size_t size)
{
	u64 value = 0;

	size = MIN(size, (size_t)(input->end - input->at));
	memcpy(&value, input->at, size);
	input->at += size;
	return value;
}

static u64 put(struct made_up *jvm, const void *bytes, size_t size)
{
	u64 address = BASE + jvm->used;

	memcpy(jvm->bytes + jvm->used, bytes, size);
	jvm->used += roundup(size, sizeof(u64));
	return address;
}

static u64 put_text(struct made_up *jvm, const char *text)
{
	return put(jvm, text, strlen(text) + 1);
}

static u64 put_word(struct made_up *jvm, u64 word)
{
	return put(jvm, &word, sizeof(word));
}

static void export_word(struct made_up *jvm, const char *table, const char *suffix, u64 word)
{
	scoped_free char *name = concat("gHotSpotVM", table, suffix, NULL);

	*(u64 *)table_put(&jvm->symbols, &(u64){ hash_bytes(name, strlen(name)) }) =
		put_word(jvm, word);
}

/* Every table has these columns. */
struct entry {
	u64 name, second_name, is_static, number;
};

static void export_table(struct made_up *jvm, const char *table, const struct entry *entries,
			 size_t count)
{
	static const char *const columns[][2] = {
		{ "EntryTypeNameOffset", "EntryNameOffset" },
		{ "EntryFieldNameOffset", "EntrySuperclassNameOffset" },
		{ "EntryIsStaticOffset", "EntryIsStaticOffset" },
		{ "EntryOffsetOffset", "EntryAddressOffset" },
	};
	u64 address = put(jvm, entries, count * sizeof(*entries));

	put(jvm, &(struct entry){}, sizeof(struct entry));
	export_word(jvm, table, "s", address);
	export_word(jvm, table, "EntryArrayStride", sizeof(struct entry));
	export_word(jvm, table, "EntrySizeOffset", offsetof(struct entry, number));
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		for (size_t j = 0; j < ARRAY_SIZE(columns[i]); j++)
			export_word(jvm, table, columns[i][j], i * sizeof(u64));
}

static void describe(struct made_up *jvm, const char *release, const char *collector)
{
	static const char *const members[][2] = {
		{ "JVMFlag", "_name" },
		{ "JVMFlag", "_addr" },
		{ "Method", "_constMethod" },
		{ "ConstMethod", "_constants" },
		{ "ConstMethod", "_name_index" },
		{ "ConstMethod", "_signature_index" },
		{ "ConstantPool", "_pool_holder" },
		{ "Klass", "_name" },
		{ "Symbol", "_length" },
		{ "Symbol", "_body" },
		{ "CompileTask", "_compile_id" },
		{ "CompileTask", "_method" },
		{ "CompileTask", "_osr_bci" },
		{ "CompileTask", "_comp_level" },
		{ "ciEnv", "_task" },
		{ "JavaThread", "_saved_exception_pc" },
	};
	u64 flag[] = { put_text(jvm, collector), put_word(jvm, true) };
	const struct {
		const char *type, *name;
		u64 value;
	} statics[] = {
		{ "Abstract_VM_Version", "_s_vm_release", put_text(jvm, release) },
		{ "Abstract_VM_Version", "_vm_security_version" },
		{ "JVMFlag", "flags", put(jvm, flag, sizeof(flag)) },
		{ "JVMFlag", "numFlags", 1 },
		{ "Universe", "_collectedHeap", BASE },
	};
	const struct entry types[] = { { put_text(jvm, "JVMFlag"), .number = sizeof(flag) },
				       { put_text(jvm, "ConstantPool"), .number = 8 },
				       { put_text(jvm, "CompileTask"), .number = 64 } };
	scoped_vec VEC(struct entry) fields = {};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		vec_push(&fields, (struct entry){ put_text(jvm, members[i][0]),
						  put_text(jvm, members[i][1]), false, i % 2 * 8 });
	for (size_t i = 0; i < ARRAY_SIZE(statics); i++)
		vec_push(&fields, (struct entry){ put_text(jvm, statics[i].type),
						  put_text(jvm, statics[i].name), true,
						  put_word(jvm, statics[i].value) });
	export_table(jvm, "Struct", fields.items, fields.count);
	export_table(jvm, "Type", types, ARRAY_SIZE(types));
	for (size_t i = 0; i < 2; i++) {
		export_table(jvm, i ? "IntConstant" : "LongConstant", types, 1);
		export_word(jvm, i ? "IntConstant" : "LongConstant", "EntryValueOffset", 0);
	}
}

static size_t read_memory(const void *context, u64 address, void *buffer, size_t size)
{
	const struct made_up *jvm = context;
	u64 offset = address - BASE;

	if (offset >= MEMORY_BYTES)
		return 0;
	size = MIN(size, MEMORY_BYTES - offset);
	memcpy(buffer, jvm->bytes + offset, size);
	return size;
}

/* Any other symbol is the array of titles, which serves as names, and as code. */
static u64 find_symbol(const void *context, const char *name, u64 *size)
{
	const struct made_up *jvm = context;
	const u64 *exported = table_find(&jvm->symbols, &(u64){ hash_bytes(name, strlen(name)) });

	*size = SYMBOL_BYTES;
	if (exported)
		return *exported;
	return jvm->stripped ? 0 : *vec_last(&jvm->titles);
}

static void make_up(struct made_up *jvm, struct input *input)
{
	static const char *const releases[] = { "8", "11", "17", "21", "25", "26" };
	static const char *const collectors[] = { "UseG1GC", "UseShenandoahGC", "UseZGC" };
	static const char *const titles[] = { G1_WORKER_START,	       G1_WORKER_END,
					      "GC Worker Total (ms):", "Ext Root Scanning (ms):",
					      "SoftRef (ms):",	       "  Indented" };
	const char *release = releases[next(input, 1) % ARRAY_SIZE(releases)];

	jvm->symbols = TABLE(u64, u64);
	describe(jvm, release, collectors[next(input, 1) % ARRAY_SIZE(collectors)]);
	jvm->stripped = next(input, 1) & 1;
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		vec_push(&jvm->titles, put_text(jvm, titles[i]));
	vec_push(&jvm->titles, put(jvm, jvm->titles.items, jvm->titles.count * sizeof(u64)));
	for (size_t left = next(input, 1) % MAX_DAMAGE; left; left--) {
		size_t offset = next(input, 2) % jvm->used;

		jvm->bytes[offset] = next(input, 1);
	}
}

/* Mostly small, so that keys and indexes meet. */
static u64 next_value(const struct made_up *jvm, struct input *input)
{
	u8 choice = next(input, 1);

	if (choice == UINT8_MAX)
		return next(input, sizeof(u64));
	return choice > INT8_MAX ? jvm->titles.items[choice % jvm->titles.count] : choice;
}

static void send_record(struct jvm *watched, const struct made_up *jvm, struct input *input,
			u64 time_ns)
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
	u64 time_ns = 1000;

	stream_add_sink(stream, (struct sink){ analysis_consume, analysis });
	jvm_begin(watched, time_ns);
	method_read_frame(vm, &watched->method_layout, BASE + next(input, 2), catalog,
			  &(struct def_frame){});
	while (input->at < input->end)
		send_record(watched, jvm, input, ++time_ns);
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
	table_free(&jvm->symbols);
	vec_free(&jvm->titles);
	return 0;
}
