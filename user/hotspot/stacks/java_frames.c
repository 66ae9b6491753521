#include "hotspot/stacks/java_frames.h"

#include "hotspot/stacks/compiled_code.h"
#include "hotspot/stacks/stubs.h"
#include "util/hash.h"

constexpr int KNOWN_STACKS = 8192;
constexpr int METHODS_PER_COLLECT = 256;
constexpr int MAX_KNOWN_STUBS = 64 * 1024;
#define COMPILER_ENTRY "CompileBroker::invoke_compiler_on_method"

static_assert((u64)WALK_IN_JAVA == STATE_IN_JAVA && (u64)WALK_IN_NATIVE == STATE_IN_NATIVE &&
		      (u64)WALK_IN_VM == STATE_IN_VM &&
		      (u64)WALK_APPROXIMATE == SAMPLE_APPROXIMATE &&
		      (u64)WALK_SAFEPOINT_PENDING == SAMPLE_SAFEPOINT_PENDING &&
		      (u64)WALK_VM_WORKER == SAMPLE_VM_WORKER,
	      "BPF and the schema disagree");

/* Most samples repeat the outer frames of earlier ones. */
struct known_stack {
	u64 word, data;
	u32 caller, generation, stack;
};

struct java_frames {
	struct vm *vm;
	const struct hotspot_layout *layout;
	struct catalog *catalog;
	struct methods *methods;
	struct compiled_code *compiled;
	struct table stubs; /* Frames, by pc. */
	struct known_stack known[KNOWN_STACKS];
};

struct java_frames *java_frames_new(struct vm *vm, const struct hotspot_layout *layout,
				    struct stream *stream, u32 main_thread)
{
	struct java_frames *frames = xcalloc(1, sizeof(*frames));

	frames->vm = vm;
	frames->layout = layout;
	frames->catalog = stream->catalog;
	frames->methods = methods_new(vm, &layout->method, stream, main_thread);
	frames->compiled =
		compiled_code_new(vm, &layout->blob, frames->methods, stream, main_thread);
	frames->stubs = TABLE(u64, u32);
	return frames;
}

void java_frames_free(struct java_frames *frames)
{
	if (!frames)
		return;
	compiled_code_free(frames->compiled);
	methods_free(frames->methods);
	table_free(&frames->stubs);
	free(frames);
}

void java_frames_meet(struct java_frames *frames, const struct record_java_method *record)
{
	struct record_java_method copy = *record;
	const char *names[METHOD_PARTS];

	if (!record->identity)
		return;
	for (int part = 0; part < METHOD_PARTS; part++) {
		method_text_to_utf8(copy.names[part]);
		names[part] = copy.names[part];
	}
	methods_meet(frames->methods, (struct method_key){ record->method, record->identity },
		     names);
	if (record->blob)
		compiled_code_meet(frames->compiled, record);
}

static u32 named_frame(struct java_frames *frames, enum frame_kind kind, const char *name)
{
	return catalog_add_frame(
		frames->catalog,
		&(struct def_frame){ kind, catalog_add_string(frames->catalog, name) });
}

static u32 stack_on(struct java_frames *frames, u32 caller, u32 frame)
{
	frame = frame ?: named_frame(frames, FRAME_MARKER, "[unloaded Java code]");
	return catalog_add_stack(frames->catalog, &(struct def_stack){ caller, frame });
}

static u32 stub_frame(struct java_frames *frames, u64 pc, union java_frame frame)
{
	u32 *known = table_put(&frames->stubs, &pc);

	if (!*known)
		*known = named_frame(frames, FRAME_JAVA_STUB,
				     stub_name(frames->vm, frames->layout, pc - frame.place, pc)
					     ?: "[stub]");
	return *known;
}

static u32 method_frame(struct java_frames *frames, u64 method, union java_frame frame,
			enum frame_kind kind, u32 bci)
{
	return methods_frame(frames->methods, (struct method_key){ method, frame.identity }, kind,
			     bci);
}

static u32 add_new(struct java_frames *frames, u32 caller, u64 address, union java_frame frame)
{
	switch (frame.type) {
	case JAVA_INTERPRETED:
		return stack_on(
			frames, caller,
			method_frame(frames, address, frame, FRAME_JAVA_INTERPRETED, frame.place));
	case JAVA_STUB:
		return stack_on(frames, caller, stub_frame(frames, address, frame));
	case JAVA_FROZEN_GAP:
		return stack_on(frames, caller,
				named_frame(frames, FRAME_MARKER, "[frozen frames]"));
	case JAVA_DEOPTIMISING_GAP:
		return stack_on(frames, caller,
				named_frame(frames, FRAME_MARKER, "[deoptimising]"));
	case JAVA_UNLOADED:
		return stack_on(frames, caller, 0);
	case JAVA_VIRTUAL_THREAD:
	case JAVA_COLLECTING:
	case JAVA_COMPILING:
		return caller;
	default:
		return compiled_code_add_frames(frames->compiled, caller, address, frame)
			       ?: stack_on(frames, caller, 0);
	}
}

u32 java_frames_add(struct java_frames *frames, u32 caller, const u64 *word)
{
	u64 data = word[-1];
	struct known_stack *known =
		&frames->known[hash_mix(hash_mix(*word, caller), data) % KNOWN_STACKS];
	u32 generation = catalog_stack_generation(frames->catalog);

	if (known->word != *word || known->data != data || known->caller != caller ||
	    known->generation != generation)
		*known = (struct known_stack){ *word, data, caller, generation,
					       add_new(frames, caller, frame_word_address(*word),
						       (union java_frame){ data }) };
	return known->stack;
}

/* Puts a frame just above the newest one of a function. Without one, nothing changes. */
static u32 insert_above(struct java_frames *frames, u32 stack, u32 function, u32 inserted)
{
	scoped_vec VEC(u32) callees = {};
	u32 base = stack;

	for (; base; base = catalog_stack(frames->catalog, base)->caller) {
		u32 frame = catalog_stack(frames->catalog, base)->frame;

		if (catalog_frame(frames->catalog, frame)->function == function)
			break;
		vec_push(&callees, frame);
	}
	if (!base)
		return stack;
	vec_push(&callees, inserted);
	while (callees.count)
		base = stack_on(frames, base, callees.items[--callees.count]);
	return base;
}

static void name_compilation(struct java_frames *frames, u32 method,
			     struct resolved_stack *resolved)
{
	struct catalog *catalog = frames->catalog;
	scoped_free char *label =
		xasprintf("[compiling %s]",
			  catalog_string(catalog, catalog_frame(catalog, method)->function));

	resolved->compiling = method;
	resolved->stack =
		insert_above(frames, resolved->stack, catalog_add_string(catalog, COMPILER_ENTRY),
			     named_frame(frames, FRAME_MARKER, label));
}

void java_frames_annotate(struct java_frames *frames, const struct record_stack *record,
			  struct resolved_stack *resolved)
{
	const u64 *first = nullptr;

	each_user_frame(word, record)
		first = word;
	if (!first || frame_word_kind(*first) != CODE_HOTSPOT)
		return;

	union java_frame remark = { first[-1] };
	u64 subject = frame_word_address(*first);
	u32 method = remark.type == JAVA_COMPILING
			     ? method_frame(frames, subject, remark, FRAME_JAVA_INTERPRETED, NO_BCI)
			     : 0;

	if (method)
		name_compilation(frames, method, resolved);
	if (remark.type == JAVA_VIRTUAL_THREAD)
		resolved->virtual_thread = subject;
	if (remark.type == JAVA_COLLECTING)
		resolved->gc_id = present(subject);
}

static bool is_stranger(const struct java_frames *frames, u64 address, union java_frame frame)
{
	switch (frame.type) {
	case JAVA_INTERPRETED:
		return !methods_has_met(frames->methods,
					(struct method_key){ address, frame.identity });
	case JAVA_COMPILED:
	case JAVA_COMPILED_LEAF:
	case JAVA_COMPILED_EDGE:
	case JAVA_DEOPTIMISED:
		return !compiled_code_has_met(frames->compiled, address, frame);
	default:
		return false;
	}
}

void java_frames_disown_strangers(struct java_frames *frames, struct record_stack *record,
				  u32 first)
{
	each_user_frame(word, record) {
		u32 position = word - record->words;

		if (position >= first && frame_word_kind(*word) == CODE_HOTSPOT &&
		    is_stranger(frames, frame_word_address(*word), (union java_frame){ word[-1] }))
			record->words[position - 1] = java_frame_data(JAVA_UNLOADED, 0, 0);
	}
}

void java_frames_collect(struct java_frames *frames, bool is_final)
{
	methods_emit_counters(frames->methods, is_final ? SIZE_MAX : METHODS_PER_COLLECT);
	methods_trim(frames->methods);
	compiled_code_trim(frames->compiled);
	if (frames->stubs.count > MAX_KNOWN_STUBS)
		table_free(&frames->stubs);
}
