#include "hotspot/stacks/methods.h"

#include "hotspot/stacks/compressed.h"
#include "hotspot/stacks/method_counters.h"
#include "util/clock.h"

static u64 method_read(const void *image, u64 address, size_t size)
{
	return image_number(image, address, size);
}

#include "hotspot_method_identity.h"

constexpr int MAX_KNOWN_METHODS = 128 * 1024;
constexpr int MAX_LINE_TABLE_BYTES = 64 * 1024;
constexpr int ACCESS_NATIVE = 0x100;
constexpr int HAS_LINE_TABLE = 1;
constexpr int LONG_LINE_STEP = 0xff;
constexpr int SHORT_STEP_LINE_BITS = 3;

struct line_start {
	u16 bci;
	u16 line;
};

struct method {
	struct method_key key;
	u32 function, descriptor, file; /* No function: it could not be read. */
	bool is_native;
	bool is_gone;
	VEC(struct line_start) lines;
	struct event_method_counters counters; /* As last emitted. */
};

struct methods {
	struct vm *vm;
	struct stream *stream;
	u32 main_thread;
	struct method_layout layout;
	struct counter_layout counter_layout;
	s32 access_flags;
	s32 constant_flags, constant_words, bytecode_size, bytecodes;
	s32 file_in_pool, file_in_class; /* One of them is -1. */

	VEC(struct method) known;
	struct table positions; /* By struct method_key, counting from 1. */
	size_t next_counted;
};

struct methods *methods_new(struct vm *vm, const struct method_layout *layout,
			    struct stream *stream, u32 main_thread)
{
	struct methods *methods = xmalloc(sizeof(*methods));

	*methods = (struct methods){
		.vm = vm,
		.stream = stream,
		.main_thread = main_thread,
		.layout = *layout,
		.counter_layout = counter_layout_read(vm),
		.access_flags = vm_offset(vm, "Method", "_access_flags"),
		.constant_flags = MAX(vm_offset(vm, "ConstMethod", "_flags"),
				      vm_offset(vm, "ConstMethod", "_flags._flags")),
		.constant_words = vm_offset(vm, "ConstMethod", "_constMethod_size"),
		.bytecode_size = vm_offset(vm, "ConstMethod", "_code_size"),
		.bytecodes = vmstructs_size(vm->structs, "ConstMethod"),
		.file_in_pool = vm_offset(vm, "ConstantPool", "_source_file_name_index"),
		.file_in_class = vm_offset(vm, "InstanceKlass", "_source_file_name_index"),
		.positions = TABLE(struct method_key, u32),
	};
	return methods;
}

static void forget_all(struct methods *methods)
{
	vec_each(method, &methods->known)
		vec_free(&method->lines);
	vec_free(&methods->known);
	table_free(&methods->positions);
}

void methods_free(struct methods *methods)
{
	if (methods)
		forget_all(methods);
	free(methods);
}

void methods_trim(struct methods *methods)
{
	if (methods->known.count > MAX_KNOWN_METHODS)
		forget_all(methods);
}

struct method_key methods_key(const struct methods *methods, u64 address)
{
	return (struct method_key){ address, method_identity(&methods->vm->image, &methods->layout,
							     address) };
}

static bool is_loaded(const struct methods *methods, struct method_key key)
{
	return key.identity && methods_key(methods, key.address).identity == key.identity;
}

static u32 read_file_name(const struct methods *methods, u64 constant)
{
	const struct image *image = &methods->vm->image;
	const struct method_layout *layout = &methods->layout;
	u64 pool = image_word(image, constant + layout->constants);
	u64 field = methods->file_in_pool >= 0 ? pool + methods->file_in_pool
					       : image_word(image, pool + layout->pool_holder) +
							 methods->file_in_class;
	u64 index = image_number(image, field, sizeof(u16));
	u64 symbol = image_word(image, pool + layout->pool_entries + index * sizeof(u64)) & ~1ULL;
	scoped_free char *name = index ? method_symbol_text(methods->vm, layout, symbol) : nullptr;

	return catalog_add_string(methods->stream->catalog, name);
}

static void read_lines(const struct methods *methods, u64 constant, struct method *method)
{
	const struct image *image = &methods->vm->image;
	u64 start = methods->bytecodes + method->counters.bytecode_bytes;
	u64 end = image_number(image, constant + methods->constant_words, 4) * sizeof(u64);
	size_t size = end > start ? MIN(end - start, MAX_LINE_TABLE_BYTES) : 0;
	scoped_free u8 *bytes = xmalloc(size);
	struct compressed table = compressed_open(methods->vm, bytes, size);
	struct line_start place = {};

	if (!(image_number(image, constant + methods->constant_flags, 1) & HAS_LINE_TABLE) ||
	    !image_read(image, constant + start, bytes, size))
		return;
	for (u8 step; (step = compressed_byte(&table));) {
		bool is_long = step == LONG_LINE_STEP;

		place.bci += is_long ? compressed_signed(&table) : step >> SHORT_STEP_LINE_BITS;
		place.line +=
			is_long ? compressed_signed(&table) : step % (1U << SHORT_STEP_LINE_BITS);
		vec_push(&method->lines, place);
	}
}

static void emit_counters(struct methods *methods, struct method *method, bool only_changes)
{
	struct event event = { EVENT_METHOD_COUNTERS, methods->main_thread, clock_now_ns(),
			       .method_counters = method->counters };

	method_counters_read(methods->vm, &methods->counter_layout, method->key.address,
			     &event.method_counters);
	if (only_changes &&
	    memcmp(&event.method_counters, &method->counters, sizeof(method->counters)) == 0)
		return;
	method->is_gone = !is_loaded(methods, method->key);
	if (method->is_gone)
		return;
	method->counters = event.method_counters;
	stream_emit(methods->stream, &event);
}

static void read_method(struct methods *methods, struct method *method)
{
	const struct image *image = &methods->vm->image;
	struct catalog *catalog = methods->stream->catalog;
	u64 address = method->key.address;
	u64 constant = image_word(image, address + methods->layout.const_method);
	struct def_frame frame = {};

	method->is_gone = true;
	if (!method_read_frame(methods->vm, &methods->layout, address, catalog, &frame))
		return;
	method->counters.method = catalog_add_frame(catalog, &frame);
	method->counters.bytecode_bytes = image_number(image, constant + methods->bytecode_size, 2);
	method->is_native = image_number(image, address + methods->access_flags, 2) & ACCESS_NATIVE;
	method->file = read_file_name(methods, constant);
	read_lines(methods, constant, method);
	/* This also makes sure that all of the above was read from the right Method. */
	emit_counters(methods, method, false);
	if (method->is_gone)
		return;
	method->function = frame.function;
	method->descriptor = frame.descriptor;
}

/* The table is in no order. Like the JVM, we take an exact match first, else the last nearest. */
static u32 line_at(const struct method *method, u32 bci)
{
	struct line_start best = {};

	vec_each(start, &method->lines) {
		if (start->bci == bci)
			return start->line;
		if (start->bci < bci && start->bci >= best.bci)
			best = *start;
	}
	return best.line;
}

static struct method *find_or_read(struct methods *methods, struct method_key key)
{
	u32 *position = table_put(&methods->positions, &key);

	if (!*position) {
		vec_push(&methods->known, { key });
		*position = methods->known.count;
		read_method(methods, vec_last(&methods->known));
	}
	return &methods->known.items[*position - 1];
}

void methods_meet(struct methods *methods, struct method_key key,
		  const char *const names[METHOD_PARTS])
{
	struct method *method = find_or_read(methods, key);
	struct def_frame frame = {};

	if (method->function || !method_name_frame(methods->stream->catalog, names, &frame))
		return;
	vec_free(&method->lines);
	*method = (struct method){ key, frame.function, frame.descriptor, .is_gone = true };
}

bool methods_has_met(const struct methods *methods, struct method_key key)
{
	return table_find(&methods->positions, &key);
}

u32 methods_frame(struct methods *methods, struct method_key key, enum frame_kind kind, u32 bci)
{
	const struct method *method = find_or_read(methods, key);
	bool has_place = bci != NO_BCI && !method->is_native;
	struct def_frame frame = {
		.kind = method->is_native ? FRAME_JAVA_NATIVE : kind,
		.function = method->function,
		.descriptor = method->descriptor,
		.file = method->file,
		.line = has_place ? line_at(method, bci) : 0,
		.bci = has_place ? present(bci) : 0,
	};

	return method->function ? catalog_add_frame(methods->stream->catalog, &frame) : 0;
}

void methods_emit_counters(struct methods *methods, size_t count)
{
	for (count = MIN(count, methods->known.count); count; count--) {
		struct method *method =
			&methods->known.items[methods->next_counted++ % methods->known.count];

		if (!method->is_gone)
			emit_counters(methods, method, true);
	}
}
