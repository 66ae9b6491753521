#include "hotspot/stacks/compiled_code.h"

#include "hotspot/stacks/compressed.h"
#include "hotspot/stacks/walk_layout.h"
#include "util/clock.h"

constexpr int MAX_KNOWN_PLACES = 256 * 1024;
constexpr int MAX_INLINING_DEPTH = 128;
constexpr int MAX_PC_TABLE_BYTES = 4 << 20;
constexpr int SCOPE_NUMBERS = 3;

/* HotSpot's PcDesc. */
struct pc_description {
	s32 pc_offset;
	u32 scope; /* 0 for none. */
	u32 unused[2];
};

/* An nmethod, as it was when we first saw it. */
struct nmethod {
	u64 blob;
	u32 compile_id;
	enum frame_kind kind;
	struct method_key method; /* All zeroes if it had gone by then. */
	u64 code;
	u64 pcs, pcs_end;
	u64 scopes;
	u64 metadata;
};

struct nmethod_key {
	u64 blob, compile_id;
};

struct inlined_key {
	struct nmethod_key owner;
	u64 index;
};

struct place_key {
	u64 pc, frame;
};

/* In `frames`, innermost first. */
struct frame_run {
	u32 first, count;
};

struct compiled_code {
	struct vm *vm;
	const struct blob_layout *layout;
	struct methods *methods;
	struct stream *stream;
	u32 main_thread;
	struct table nmethods, inlined, places;
	VEC(u32) frames;
};

struct compiled_code *compiled_code_new(struct vm *vm, const struct blob_layout *layout,
					struct methods *methods, struct stream *stream,
					u32 main_thread)
{
	struct compiled_code *code = xmalloc(sizeof(*code));

	*code = (struct compiled_code){
		vm,
		layout,
		methods,
		stream,
		main_thread,
		.nmethods = TABLE(struct nmethod_key, struct nmethod),
		.inlined = TABLE(struct inlined_key, struct method_key),
		.places = TABLE(struct place_key, struct frame_run),
	};
	return code;
}

static void forget_all(struct compiled_code *code)
{
	table_free(&code->nmethods);
	table_free(&code->inlined);
	table_free(&code->places);
	vec_free(&code->frames);
}

void compiled_code_free(struct compiled_code *code)
{
	if (code)
		forget_all(code);
	free(code);
}

void compiled_code_trim(struct compiled_code *code)
{
	if (code->places.count > MAX_KNOWN_PLACES)
		forget_all(code);
}

/*
 * Whatever was read through it before this says yes was its own. Until JDK 20 it outlasts the
 * classes that it refers to, and only loses its Method when one of them is unloaded.
 */
static bool is_alive(const struct compiled_code *code, const struct nmethod *nmethod)
{
	const struct blob_layout *layout = code->layout;
	u64 used = nmethod->blob - layout->block_header_bytes + layout->block_used;

	return image_word(&code->vm->image, nmethod->blob + layout->method) &&
	       image_number(&code->vm->image, nmethod->blob + layout->compile_id, sizeof(u32)) ==
		       nmethod->compile_id &&
	       image_number(&code->vm->image, used, sizeof(bool)) == true;
}

static u64 header(const struct compiled_code *code, u64 blob, const char *name, size_t size)
{
	s32 offset = vm_offset(code->vm, "nmethod", name);

	return offset < 0 ? 0 : image_number(&code->vm->image, blob + offset, size);
}

static u64 locate(const struct compiled_code *code, u64 base, u64 blob, struct code_field field)
{
	return (field.size == sizeof(u64) ? 0 : base) +
	       image_number(&code->vm->image, blob + field.offset, field.size);
}

/* From JDK 23 on, the tables move out of the blob. */
static void find_tables(const struct compiled_code *code, struct nmethod *nmethod)
{
	u64 blob = nmethod->blob;
	u64 immutable = header(code, blob, "_immutable_data", sizeof(u64));
	u64 mutable = header(code, blob, "_mutable_data", sizeof(u64));
	u64 base = immutable ?: blob;

	nmethod->pcs = base + header(code, blob, "_scopes_pcs_offset", sizeof(u32));
	nmethod->scopes =
		locate(code, base, blob,
		       code_field_read(code->vm, "_scopes_data_begin", "_scopes_data_offset"));
	nmethod->pcs_end = immutable
				   ? nmethod->scopes
				   : blob + header(code, blob, "_dependencies_offset", sizeof(u32));
	if (mutable)
		nmethod->metadata = mutable + header(code, blob, "_relocation_size", sizeof(u32));
	else if (immutable)
		nmethod->metadata = blob + header(code, blob, "_data_offset", sizeof(u32)) +
				    header(code, blob, "_metadata_offset", sizeof(u16));
	else
		nmethod->metadata = blob + header(code, blob, "_metadata_offset", sizeof(u32));
}

static enum frame_kind kind_of_tier(u64 tier)
{
	return tier == TIER_C2 ? FRAME_JAVA_C2 : FRAME_JAVA_C1;
}

static void read_nmethod(struct compiled_code *code, struct nmethod *nmethod)
{
	u64 blob = nmethod->blob;
	struct method_key method = methods_key(
		code->methods, image_word(&code->vm->image, blob + code->layout->method));
	struct event event = { EVENT_COMPILED_METHOD, code->main_thread, clock_now_ns() };

	event.compiled_method.tier = image_number(&code->vm->image, blob + code->layout->tier, 1);
	nmethod->kind = kind_of_tier(event.compiled_method.tier);
	nmethod->code = locate(code, blob, blob, code->layout->code);
	event.compiled_method.instruction_bytes =
		blob + image_number(&code->vm->image, blob + code->layout->stubs, sizeof(u32)) -
		nmethod->code;
	find_tables(code, nmethod);
	if (!is_alive(code, nmethod))
		return;
	nmethod->method = method;
	event.compiled_method.method = methods_frame(code->methods, method, nmethod->kind, NO_BCI);
	if (event.compiled_method.method)
		stream_emit(code->stream, &event);
}

/* A return address has an entry of its own. Any other instruction goes by the next that has. */
static u32 find_scope(const struct compiled_code *code, const struct nmethod *nmethod, u64 pc,
		      bool is_exact)
{
	size_t size = MIN(nmethod->pcs_end - nmethod->pcs, MAX_PC_TABLE_BYTES);
	scoped_free struct pc_description *table = xmalloc(size);
	s64 offset = pc - nmethod->code;

	if (!image_read(&code->vm->image, nmethod->pcs, table, size))
		return 0;
	for (size_t i = 0; i < size / sizeof(*table); i++)
		if (table[i].pc_offset >= offset && table[i].scope)
			return !is_exact || table[i].pc_offset == offset ? table[i].scope : 0;
	return 0;
}

static struct method_key inlined_method(struct compiled_code *code, const struct nmethod *nmethod,
					u64 index)
{
	struct inlined_key key = { { nmethod->blob, nmethod->compile_id }, index };
	struct method_key *method = table_put(&code->inlined, &key);
	u64 slot = nmethod->metadata + (index - 1) * sizeof(u64);

	if (!method->address)
		*method = methods_key(code->methods, image_word(&code->vm->image, slot));
	return *method;
}

/* Appends the frames of a scope and of those around it. False if any cannot be read. */
static bool decode_scopes(struct compiled_code *code, const struct nmethod *nmethod, u32 scope,
			  enum frame_kind kind)
{
	const struct image *image = &code->vm->image;

	for (int depth = 0; scope && depth < MAX_INLINING_DEPTH; depth++) {
		u8 bytes[SCOPE_NUMBERS * UNSIGNED5_BYTES];
		size_t size =
			image->read(image->context, nmethod->scopes + scope, bytes, sizeof(bytes));
		struct compressed stream = compressed_open(code->vm, bytes, size);

		scope = compressed_unsigned(&stream);

		u32 index = compressed_unsigned(&stream);
		/* It counts from -1, which is the lock of a synchronized method. */
		u32 bci = (compressed_unsigned(&stream) ?: 1) - 1;
		u32 frame = methods_frame(code->methods,
					  scope ? inlined_method(code, nmethod, index)
						: nmethod->method,
					  scope ? FRAME_JAVA_INLINED : kind, bci);

		if (!frame)
			return false;
		vec_push(&code->frames, frame);
		if (!scope)
			return is_alive(code, nmethod);
	}
	return false;
}

static struct nmethod *find_or_read(struct compiled_code *code, struct nmethod_key key)
{
	struct nmethod *nmethod = table_put(&code->nmethods, &key);

	if (!nmethod->blob) {
		*nmethod = (struct nmethod){ key.blob, key.compile_id };
		read_nmethod(code, nmethod);
	}
	return nmethod;
}

void compiled_code_meet(struct compiled_code *code, const struct record_java_method *record)
{
	struct nmethod_key key = { record->blob, record->compile_id };
	struct nmethod *nmethod = find_or_read(code, key);

	nmethod->kind = kind_of_tier(record->tier);
	nmethod->method = (struct method_key){ record->method, record->identity };
}

static struct nmethod_key key_of_frame(u64 pc, union java_frame frame)
{
	return (struct nmethod_key){ pc - frame.place, frame.identity };
}

bool compiled_code_has_met(const struct compiled_code *code, u64 pc, union java_frame frame)
{
	struct nmethod_key key = key_of_frame(pc, frame);

	return table_find(&code->nmethods, &key);
}

static struct frame_run read_place(struct compiled_code *code, u64 pc, union java_frame frame)
{
	const struct nmethod *nmethod = find_or_read(code, key_of_frame(pc, frame));
	u32 first = code->frames.count, scope = 0;
	enum frame_kind kind =
		frame.type == JAVA_DEOPTIMISED ? FRAME_JAVA_DEOPTIMISED : nmethod->kind;
	u32 whole = methods_frame(code->methods, nmethod->method, kind, NO_BCI);

	if (!whole)
		return (struct frame_run){ first, 0 };
	if (frame.type != JAVA_COMPILED_EDGE && is_alive(code, nmethod))
		scope = find_scope(code, nmethod, pc, frame.type == JAVA_DEOPTIMISED);
	if (!decode_scopes(code, nmethod, scope, kind)) {
		code->frames.count = first;
		vec_push(&code->frames, whole);
	}
	return (struct frame_run){ first, code->frames.count - first };
}

u32 compiled_code_add_frames(struct compiled_code *code, u32 caller, u64 pc, union java_frame frame)
{
	struct frame_run *run = table_put(&code->places, &(struct place_key){ pc, frame.word });

	if (!run->count)
		*run = read_place(code, pc, frame);
	for (u32 i = run->count; i-- > 0;)
		caller = catalog_add_stack(
			code->stream->catalog,
			&(struct def_stack){ caller, code->frames.items[run->first + i] });
	return run->count ? caller : 0;
}
