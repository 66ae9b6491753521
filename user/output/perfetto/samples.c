/* Samples, and the stacks, frames and files that they refer to. */
#include "output/perfetto/trace.h"

/* Field numbers of InternedData, PerfSample and their parts. */
enum {
	INTERNED_FUNCTION = 5,
	INTERNED_FRAME = 6,
	INTERNED_CALLSTACK = 7,
	INTERNED_PATH = 17,
	INTERNED_MAPPING = 19,

	ENTRY_ID = 1,
	ENTRY_TEXT = 2,
	MAPPING_PATH = 7,
	FRAME_FUNCTION = 2,
	FRAME_MAPPING = 3,
	CALLSTACK_FRAME = 2,

	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK = 4,
	SAMPLE_MODE = 5,
};

enum {
	MODE_KERNEL = 1,
	MODE_USER = 2,
};

static void put_text_entry(struct bytes *out, u32 field, u32 id, const char *text)
{
	size_t entry = proto_begin(out, field);

	proto_number(out, ENTRY_ID, id);
	proto_string(out, ENTRY_TEXT, text);
	proto_end(out, entry);
}

static u32 intern_function(struct trace *trace, u32 name)
{
	u32 known = intern_count(&trace->functions);
	u32 id = intern(&trace->functions, &name, sizeof(name));

	if (id > known)
		put_text_entry(&trace->out, INTERNED_FUNCTION, id,
			       names_or_unknown(&trace->names, name));
	return id;
}

/* Every frame needs a mapping, even one that is in no file. */
static u32 intern_mapping(struct trace *trace, u32 object)
{
	u32 known = intern_count(&trace->mappings);
	u32 id = intern(&trace->mappings, &object, sizeof(object));

	if (id > known) {
		const char *path = names_or_unknown(&trace->names, object);

		/* The reader puts a slash before each part of a path. */
		put_text_entry(&trace->out, INTERNED_PATH, id, path + (*path == '/'));

		size_t mapping = proto_begin(&trace->out, INTERNED_MAPPING);

		proto_number(&trace->out, ENTRY_ID, id);
		proto_number(&trace->out, MAPPING_PATH, id);
		proto_end(&trace->out, mapping);
	}
	return id;
}

static u32 intern_frame(struct trace *trace, u32 frame_id)
{
	u32 *known = vec_at(&trace->frames, frame_id);

	if (*known)
		return *known;

	const struct def_frame *frame = catalog_frame(trace->catalog, frame_id);
	u32 function = intern_function(trace, frame->function);
	u32 mapping = intern_mapping(trace, frame->object);
	size_t entry = proto_begin(&trace->out, INTERNED_FRAME);

	*known = ++trace->frame_count;
	proto_number(&trace->out, ENTRY_ID, *known);
	proto_number(&trace->out, FRAME_FUNCTION, function);
	proto_number(&trace->out, FRAME_MAPPING, mapping);
	proto_end(&trace->out, entry);
	return *known;
}

/* A sample without a stack gets one unknown frame. */
static void intern_callstack(struct trace *trace, u32 leaf)
{
	scoped_vec VEC(u32) frames = {};
	struct bytes *out = &trace->out;
	size_t data = proto_begin(out, PACKET_INTERNED_DATA);
	u32 stack = leaf;

	do {
		const struct def_stack *top = catalog_stack(trace->catalog, stack);

		vec_push(&frames, intern_frame(trace, top->frame));
		stack = top->caller;
	} while (stack);

	size_t callstack = proto_begin(out, INTERNED_CALLSTACK);

	trace->callstacks.items[leaf] = ++trace->callstack_count;
	proto_number(out, ENTRY_ID, trace->callstack_count);
	for (size_t i = frames.count; i > 0; i--)
		proto_number(out, CALLSTACK_FRAME, frames.items[i - 1]);
	proto_end(out, callstack);
	proto_end(out, data);
}

void trace_sample(struct trace *trace, const struct event *event)
{
	struct bytes *out = &trace->out;

	trace_thread(trace, event->thread);

	size_t packet = trace_packet(trace);

	proto_number(out, PACKET_TIMESTAMP, event->time_ns);
	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	if (!*vec_at(&trace->callstacks, event->sample.stack))
		intern_callstack(trace, event->sample.stack);

	size_t sample = proto_begin(out, PACKET_PERF_SAMPLE);

	proto_number(out, SAMPLE_CPU, event->sample.cpu);
	proto_number(out, SAMPLE_PID, thread_process(trace->catalog, event->thread)->pid);
	proto_number(out, SAMPLE_TID, catalog_thread(trace->catalog, event->thread)->tid);
	proto_number(out, SAMPLE_CALLSTACK, trace->callstacks.items[event->sample.stack]);
	proto_number(out, SAMPLE_MODE,
		     event->sample.state == STATE_KERNEL ? MODE_KERNEL : MODE_USER);
	proto_end(out, sample);
	proto_end(out, packet);
}

void trace_samples_free(struct trace *trace)
{
	interner_free(&trace->functions);
	interner_free(&trace->mappings);
	vec_free(&trace->frames);
	vec_free(&trace->callstacks);
}
