/* Each event as one line of JSON, with the fields of schema.h and every reference resolved. */
#include "output/format.h"
#include "output/json/report.h"
#include "output/names.h"
#include "util/bytes.h"

/* When the spellings of definitions outgrow this, they are worked out anew. */
constexpr int MAX_SPELLINGS_SIZE = 192 << 20;
constexpr int MAX_DIGITS = 20;

/* Where a definition's JSON stands among the spellings. */
struct piece {
	u32 start, size;
};

struct new_frame {
	u32 stack;
	struct piece name;
};

struct json_lines {
	const struct catalog *catalog;
	struct run run;
	struct bytes out;
	struct bytes spellings;
	VEC(struct piece) pieces[TYPE_LIMIT]; /* By id. */
	VEC(struct piece) thread_keys;
	struct piece keys[EVENT_LIMIT][SCHEMA_MAX_FIELDS];
	/* The JSON writer fills this stream with the next spelling. */
	FILE *scratch;
	char *scratch_text;
	size_t scratch_size;
};

static struct piece piece_since(const struct json_lines *lines, size_t start)
{
	return (struct piece){ start, lines->spellings.count - start };
}

static void put_piece(struct json_lines *lines, struct bytes *to, struct piece piece)
{
	/* First, because `to` may be the spellings themselves. */
	bytes_room(to, piece.size);
	bytes_put(to, lines->spellings.items + piece.start, piece.size);
}

static struct piece keep_scratch(struct json_lines *lines)
{
	size_t start = lines->spellings.count;

	fflush(lines->scratch);
	bytes_put(&lines->spellings, lines->scratch_text, lines->scratch_size);
	fseek(lines->scratch, 0, SEEK_SET);
	return piece_since(lines, start);
}

/* For values and keys that go inside a line. */
static struct json scratch_writer(const struct json_lines *lines)
{
	return (struct json){ .file = lines->scratch, .depth = 1, .one_line_depth = 1 };
}

static void json_definition(struct json *json, const struct catalog *catalog, enum field_type type,
			    u32 id)
{
	if (type == TYPE_STRING) {
		json_string(json, nullptr, name_or_unknown(catalog, id));
	} else if (type == TYPE_PHASE) {
		json_string(json, nullptr,
			    catalog_string(catalog, catalog_phase(catalog, id)->name));
	} else if (type == TYPE_NEST) {
		json_nest(json, catalog, id);
	} else if (type == TYPE_FRAME) {
		const struct def_frame *frame = catalog_frame(catalog, id);

		json_object(json, nullptr);
		json_frame_keys(json, catalog, id);
		json_string_if(json, "descriptor", catalog_string(catalog, frame->descriptor));
		json_optional(json, "bci", frame->bci);
		json_end(json);
	} else if (type == TYPE_THREAD) {
		json_object(json, nullptr);
		json_thread_keys(json, catalog, id);
		json_end(json);
	} else {
		json_number(json, nullptr, catalog_process(catalog, id)->pid);
	}
}

static struct piece piece_of(struct json_lines *lines, enum field_type type, u32 id);

static struct piece function_piece(struct json_lines *lines, u32 stack)
{
	u32 frame = catalog_stack(lines->catalog, stack)->frame;

	return piece_of(lines, TYPE_STRING, catalog_frame(lines->catalog, frame)->function);
}

/* The leaf first, so that a caller's spelling is the tail of its callee's and takes no room. */
static void spell_stack(struct json_lines *lines, u32 leaf)
{
	scoped_vec VEC(struct new_frame) frames = {};
	u32 stack = leaf;

	for (; stack && !vec_at(&lines->pieces[TYPE_STACK], stack)->size;
	     stack = catalog_stack(lines->catalog, stack)->caller)
		vec_push(&frames, (struct new_frame){ stack, function_piece(lines, stack) });

	struct piece *pieces = lines->pieces[TYPE_STACK].items;

	vec_each(frame, &frames) {
		pieces[frame->stack].start = lines->spellings.count;
		put_piece(lines, &lines->spellings, frame->name);
		if (stack || frame != vec_last(&frames))
			bytes_put_byte(&lines->spellings, ',');
	}
	put_piece(lines, &lines->spellings, pieces[stack]);
	vec_each(frame, &frames)
		pieces[frame->stack] = piece_since(lines, pieces[frame->stack].start);
}

/* That of a stack lacks the brackets. */
static struct piece piece_of(struct json_lines *lines, enum field_type type, u32 id)
{
	if (vec_at(&lines->pieces[type], id)->size)
		return lines->pieces[type].items[id];
	if (type == TYPE_STACK) {
		spell_stack(lines, id);
	} else {
		struct json json = scratch_writer(lines);

		json_definition(&json, lines->catalog, type, id);
		lines->pieces[type].items[id] = keep_scratch(lines);
	}
	return lines->pieces[type].items[id];
}

static struct piece thread_keys(struct json_lines *lines, u32 thread)
{
	struct piece *piece = vec_at(&lines->thread_keys, thread);

	if (!piece->size) {
		const struct def_process *process = thread_process(lines->catalog, thread);
		struct json json = scratch_writer(lines);

		json_string_if(&json, "process", catalog_string(lines->catalog, process->name));
		json_thread_keys(&json, lines->catalog, thread);
		*piece = keep_scratch(lines);
	}
	return *piece;
}

static struct piece field_key(struct json_lines *lines, enum event_kind kind, u32 field,
			      const char *name)
{
	struct piece *piece = &lines->keys[kind][field];

	if (!piece->size) {
		/* Every line has a "kind" already. */
		if (text_equal(name, "kind"))
			fprintf(lines->scratch, ",\"%s_kind\":", schema_of(kind)->name);
		else
			fprintf(lines->scratch, ",\"%s\":", name);
		*piece = keep_scratch(lines);
	}
	return *piece;
}

static void forget_spellings(struct json_lines *lines)
{
	lines->spellings.count = 0;
	for (int type = 0; type < TYPE_LIMIT; type++)
		vec_free(&lines->pieces[type]);
	vec_free(&lines->thread_keys);
	memset(lines->keys, 0, sizeof(lines->keys));
}

static void put_number(struct bytes *out, u64 number)
{
	u8 digits[2 * MAX_DIGITS] = {};
	size_t first = MAX_DIGITS;

	do
		digits[--first] = '0' + number % 10;
	while (number /= 10);
	/* A copy of fixed size needs no call. */
	memcpy(bytes_room(out, MAX_DIGITS), digits + first, MAX_DIGITS);
	out->count += MAX_DIGITS - first;
}

static void put_signed(struct bytes *out, s64 number)
{
	if (number < 0)
		bytes_put_byte(out, '-');
	put_number(out, number < 0 ? -(u64)number : (u64)number);
}

static void put_value(struct json_lines *lines, enum field_type type, u64 value)
{
	struct bytes *out = &lines->out;

	if (type == TYPE_NUMBER) {
		put_number(out, value);
	} else if (!value) {
		bytes_put_text(out, "null");
	} else if (type == TYPE_OPTIONAL) {
		put_number(out, present_value(value));
	} else if (type == TYPE_STACK) {
		bytes_put_byte(out, '[');
		put_piece(lines, out, piece_of(lines, type, value));
		bytes_put_byte(out, ']');
	} else {
		put_piece(lines, out, piece_of(lines, type, value));
	}
}

/* The fields that hold enums, which read better as words. */
#define FIELD_AT(kind, field) (offsetof(struct event_##kind, field) / sizeof(u64))
static const char *(*const words[EVENT_LIMIT][SCHEMA_MAX_FIELDS])(u64 value) = {
	[EVENT_SAMPLE][FIELD_AT(sample, state)] = sample_state_name,
	[EVENT_SAMPLE][FIELD_AT(sample, end)] = stack_end_name,
	[EVENT_SLOW_CALL][FIELD_AT(slow_call, end)] = stack_end_name,
	[EVENT_SAFEPOINT_LATENCY][FIELD_AT(safepoint_latency, state)] = sample_state_name,
	[EVENT_SAFEPOINT_LATENCY][FIELD_AT(safepoint_latency, end)] = stack_end_name,
	[EVENT_WAIT][FIELD_AT(wait, kind)] = wait_kind_name,
	[EVENT_WAIT][FIELD_AT(wait, end)] = stack_end_name,
};

static void put_word(struct bytes *out, const char *word)
{
	bytes_put_byte(out, '"');
	bytes_put_text(out, word);
	bytes_put_byte(out, '"');
}

static void put_fields(struct json_lines *lines, const struct kind_schema *schema,
		       const struct event *event)
{
	for (u32 i = 0; i < schema->field_count; i++) {
		put_piece(lines, &lines->out,
			  field_key(lines, event->kind, i, schema->fields[i].name));
		if (words[event->kind][i])
			put_word(&lines->out, words[event->kind][i](event->fields[i]));
		else
			put_value(lines, schema->fields[i].type, event->fields[i]);
	}
}

static void put_values(struct json_lines *lines, const struct event *event)
{
	enum field_type type = event->kind == EVENT_CYCLE_ROW ? TYPE_OPTIONAL : TYPE_NUMBER;

	for (u32 i = 0; i < event->value_count; i++) {
		bytes_put_text(&lines->out, i ? "," : ",\"values\":[");
		put_value(lines, type, event->values[i]);
	}
	if (event->value_count)
		bytes_put_byte(&lines->out, ']');
}

static void consume(struct output *output, const struct event *event)
{
	const struct kind_schema *schema = schema_of(event->kind);
	struct json_lines *lines = output->state;
	struct bytes *out = &lines->out;

	run_consume(&lines->run, event);
	if (lines->spellings.count > MAX_SPELLINGS_SIZE)
		forget_spellings(lines);
	if (event->kind == EVENT_THREAD_NAME)
		vec_at(&lines->thread_keys, event->thread)->size = 0;
	bytes_put_text(out, "{\"kind\":");
	put_word(out, schema->name);
	bytes_put_text(out, ",\"time_ns\":");
	put_signed(out, run_streamed_offset_ns(&lines->run, event->time_ns));
	bytes_put_byte(out, ',');
	put_piece(lines, out, thread_keys(lines, event->thread));
	put_fields(lines, schema, event);
	put_values(lines, event);
	bytes_put_text(out, "}\n");
	if (out->count >= BYTES_FLUSH_SIZE)
		bytes_flush(out, output->file);
}

static void begin(struct output *output)
{
	struct json_lines *lines = xcalloc(1, sizeof(*lines));

	lines->catalog = output->catalog;
	run_init(&lines->run, output->catalog);
	lines->scratch = open_memstream(&lines->scratch_text, &lines->scratch_size);
	if (!lines->scratch)
		xmalloc_failed(BUFSIZ);
	output->state = lines;
}

static void flush(struct output *output)
{
	struct json_lines *lines = output->state;

	bytes_flush(&lines->out, output->file);
}

static void finish(struct output *output)
{
	const struct json_lines *lines = output->state;
	struct json json = { .file = output->file };

	flush(output);
	json_object_line(&json, nullptr);
	json_string(&json, "kind", "quality");
	json_number(&json, "samples", lines->run.samples);
	json_number(&json, "samples_lost", lines->run.samples_lost);
	json_number(&json, "stacks_complete", lines->run.stack_ends[STACK_COMPLETE]);
	json_number(&json, "events_lost", lines->run.events_lost);
	json_end(&json);
}

static void release(struct output *output)
{
	struct json_lines *lines = output->state;

	forget_spellings(lines);
	fclose(lines->scratch);
	free(lines->scratch_text);
	vec_free(&lines->spellings);
	vec_free(&lines->out);
	run_free(&lines->run);
	free(lines);
}

const struct format json_lines_format = {
	.name = "jsonl",
	.extensions = { ".jsonl", ".ndjson" },
	.timeline = true,
	.begin = begin,
	.consume = consume,
	.flush = flush,
	.finish = finish,
	.release = release,
};
