/* The memory and symbols of a small, well-formed JVM, which a fuzzer's input then damages. */
#pragma once

#include "hotspot/g1_table.h"
#include "util/hash.h"

#define BASE 0x7f0000000000ULL
#define MEMORY_BYTES 16384
#define HEAP (BASE + MEMORY_BYTES / 2) /* From here on, the memory is the harness's to fill. */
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

static inline u64 next(struct input *input, size_t size)
{
	u64 value = 0;

	size = MIN(size, (size_t)(input->end - input->at));
	memcpy(&value, input->at, size);
	input->at += size;
	return value;
}

static inline u64 put(struct made_up *jvm, const void *bytes, size_t size)
{
	u64 address = BASE + jvm->used;

	memcpy(jvm->bytes + jvm->used, bytes, size);
	jvm->used += roundup(size, sizeof(u64));
	return address;
}

static inline u64 put_text(struct made_up *jvm, const char *text)
{
	return put(jvm, text, strlen(text) + 1);
}

static inline u64 put_word(struct made_up *jvm, u64 word)
{
	return put(jvm, &word, sizeof(word));
}

static inline void export_word(struct made_up *jvm, const char *table, const char *suffix, u64 word)
{
	scoped_free char *name = concat("gHotSpotVM", table, suffix, nullptr);

	*(u64 *)table_put(&jvm->symbols, &(u64){ hash_bytes(name, strlen(name)) }) =
		put_word(jvm, word);
}

/* Every table has these columns. */
struct entry {
	u64 name, second_name, is_static, number;
};

static inline void export_table(struct made_up *jvm, const char *table, const struct entry *entries,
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

static const struct member {
	const char *type, *name;
	u64 offset;
} members[] = {
	{ "JVMFlag", "_name", 0 },
	{ "JVMFlag", "_addr", 8 },
	{ "Method", "_constMethod", 0 },
	{ "Method", "_access_flags", 16 },
	{ "Method", "_method_counters", 24 },
	{ "Method", "_method_data", 32 },
	{ "Method", "_code", 40 },
	{ "ConstMethod", "_name_index", 0 },
	{ "ConstMethod", "_signature_index", 2 },
	{ "ConstMethod", "_constants", 8 },
	{ "ConstMethod", "_flags", 16 },
	{ "ConstMethod", "_constMethod_size", 24 },
	{ "ConstMethod", "_code_size", 32 },
	{ "ConstantPool", "_pool_holder", 0 },
	{ "ConstantPool", "_source_file_name_index", 40 },
	{ "Klass", "_name", 8 },
	{ "Symbol", "_length", 0 },
	{ "Symbol", "_body", 8 },
	{ "CompileTask", "_compile_id", 0 },
	{ "CompileTask", "_method", 8 },
	{ "CompileTask", "_osr_bci", 0 },
	{ "CompileTask", "_comp_level", 8 },
	{ "ciEnv", "_task", 0 },
	{ "nmethod", "_scopes_pcs_offset", 16 },
	{ "nmethod", "_scopes_data_offset", 24 },
	{ "nmethod", "_dependencies_offset", 32 },
	{ "nmethod", "_metadata_offset", 40 },
	{ "JavaThread", "_saved_exception_pc", 8 },
	{ "JavaThread", "_osthread", 16 },
	{ "JavaThread", "_threadObj", 24 },
	{ "JavaThread", "_next", 32 },
	{ "OSThread", "_thread_id", 40 },
};

static inline void describe(struct made_up *jvm, const char *release, const char *collector)
{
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
		{ "Threads", "_thread_list", HEAP },
	};
	const struct entry types[] = { { put_text(jvm, "JVMFlag"), .number = sizeof(flag) },
				       { put_text(jvm, "ConstantPool"), .number = 8 },
				       { put_text(jvm, "CompileTask"), .number = 64 },
				       { put_text(jvm, "ConstMethod"), .number = 48 } };
	scoped_vec VEC(struct entry) fields = {};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		vec_push(&fields, (struct entry){ put_text(jvm, members[i].type),
						  put_text(jvm, members[i].name), false,
						  members[i].offset });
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

static inline size_t read_memory(const void *context, u64 address, void *buffer, size_t size)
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
static inline u64 find_symbol(const void *context, const char *name, u64 *size)
{
	const struct made_up *jvm = context;
	const u64 *exported = table_find(&jvm->symbols, &(u64){ hash_bytes(name, strlen(name)) });

	*size = SYMBOL_BYTES;
	if (exported)
		return *exported;
	return jvm->stripped ? 0 : *vec_last(&jvm->titles);
}

/* The places of some in `titles`. */
enum {
	TITLE_START,
	TITLE_TOTAL = 2,
	TITLE_SOFT = 4
};

static inline void make_up(struct made_up *jvm, struct input *input)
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

static inline void made_up_free(struct made_up *jvm)
{
	table_free(&jvm->symbols);
	vec_free(&jvm->titles);
}
