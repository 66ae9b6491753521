/* Decodes records into events. The file may hold any bytes at all. */
#include <errno.h>

#include "recording/chunks.h"
#include "recording/layout.h"
#include "recording/recording.h"
#include "util/bytes.h"
#include "util/clock.h"

struct definition {
	u32 id;	   /* In the catalog. */
	u32 depth; /* Of a stack or a nest. */
};

struct reader {
	struct stream *stream;
	const u8 *at, *end;
	bool damaged, ended;
	VEC(struct definition) definitions[TYPE_LIMIT]; /* By file id, less one. */
	VEC(u64) values;
	u64 events, time_ns, first_ns, latest_ns;
};

static inline u64 get_number(struct reader *reader)
{
	u64 number = 0;

	for (u32 shift = 0; reader->at < reader->end && shift < 64; shift += BASE128_BITS) {
		u8 byte = *reader->at++;

		number |= (u64)(byte & ~BASE128_MORE) << shift;
		if (!(byte & BASE128_MORE))
			return number;
	}
	reader->damaged = true;
	return 0;
}

/* The number of things that follow, each of which takes a byte or more. */
static u64 checked_count(struct reader *reader, u64 count, u64 limit)
{
	if (count <= MIN(limit, (u64)(reader->end - reader->at)))
		return count;
	reader->damaged = true;
	return 0;
}

static inline struct definition get_reference(struct reader *reader, enum field_type kind)
{
	u64 reference = get_number(reader), count = reader->definitions[kind].count;
	u64 id = reference == REFERENCE_LATEST ? count : reference - REFERENCE_LATEST;

	if (reference == REFERENCE_NONE)
		return (struct definition){};
	if (id && id <= count)
		return reader->definitions[kind].items[id - 1];
	reader->damaged = true;
	return (struct definition){};
}

/* Reads a record's fields and values. Returns the depth of its parent, if it has one. */
static u32 get_body(struct reader *reader, u64 kind, u64 *fields)
{
	const struct kind_schema *schema = schema_of(kind);
	u64 shape = get_number(reader);
	u64 count = checked_count(reader, shape / 2, CHUNK_MAX_BYTES);
	u64 known = schema ? MIN(count, schema->field_count) : 0;
	u32 depth = 0;

	for (u64 i = 0; i < known; i++) {
		enum field_type type = schema->fields[i].type;

		if (type < TYPE_STRING) {
			fields[i] = get_number(reader);
			continue;
		}

		struct definition definition = get_reference(reader, type);

		fields[i] = definition.id;
		if ((u64)type == kind)
			depth = definition.depth;
	}
	for (u64 i = known; i < count; i++)
		get_number(reader);

	reader->values.count = 0;
	if (shape & SHAPE_HAS_VALUES)
		for (count = checked_count(reader, get_number(reader), RECORDING_MAX_VALUES); count;
		     count--)
			vec_push(&reader->values, get_number(reader));
	return depth;
}

static void read_string(struct reader *reader)
{
	size_t size = checked_count(reader, get_number(reader), CHUNK_MAX_BYTES);
	scoped_free char *text = xmemdup(reader->at, size, size + 1);
	struct definition string = { catalog_add_string(reader->stream->catalog, text) };

	reader->at += size;
	vec_push(&reader->definitions[TYPE_STRING], string);
}

static void read_definition(struct reader *reader, enum field_type kind)
{
	u64 fields[SCHEMA_MAX_FIELDS] = {};
	struct definition definition = { .depth = get_body(reader, kind, fields) + 1 };

	if (definition.depth > (kind == TYPE_NEST ? MAX_NEST_DEPTH : MAX_STACK_DEPTH))
		reader->damaged = true;
	if (reader->damaged || !schema_of(kind))
		return;
	definition.id = catalog_add(reader->stream->catalog, kind, fields);
	vec_push(&reader->definitions[kind], definition);
}

static void read_event(struct reader *reader, u64 kind)
{
	struct event event = { .kind = kind, .thread = get_reference(reader, TYPE_THREAD).id };
	u64 zigzag = get_number(reader);

	reader->time_ns += zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
	get_body(reader, kind, event.fields);
	if (reader->damaged || !schema_of(kind))
		return;
	event.time_ns = reader->time_ns;
	event.values = reader->values.items;
	event.value_count = reader->values.count;
	if (!reader->events++)
		reader->first_ns = event.time_ns;
	reader->latest_ns = MAX(reader->latest_ns, event.time_ns);
	stream_emit(reader->stream, &event);
}

static void read_records(struct reader *reader, const struct chunk *chunk)
{
	reader->at = chunk->bytes;
	reader->end = chunk->bytes + chunk->size;
	while (reader->at < reader->end && !reader->damaged && !reader->ended) {
		u64 kind = get_number(reader);

		if (kind == RECORD_END)
			reader->ended = !reader->damaged;
		else if (kind == TYPE_STRING)
			read_string(reader);
		else if (kind < TYPE_LIMIT)
			read_definition(reader, kind);
		else
			read_event(reader, kind);
	}
}

static enum recording_state conclude(const struct reader *reader, const char *name, u64 offset,
				     struct error *err)
{
	double seconds = (double)(reader->latest_ns - reader->first_ns) / NS_PER_S;

	if (reader->ended && !reader->damaged)
		return RECORDING_WHOLE;
	if (!reader->events) {
		error_set(err, 0, "%s is %s before its first event", name,
			  reader->damaged ? "damaged" : "cut short");
		error_advise(err, "copy or record it again");
		return RECORDING_UNREADABLE;
	}
	if (reader->damaged)
		error_set(err, 0, "%s is damaged at byte %llu, after %.1f s of events", name,
			  offset, seconds);
	else
		error_set(err, 0, "%s is cut short after %.1f s of events", name, seconds);

	scoped_free char *note = xasprintf("%s: the rest is missing from this report", err->what);

	stream_emit(reader->stream,
		    &(struct event){
			    .kind = EVENT_NOTE,
			    .time_ns = reader->latest_ns,
			    .note.text = catalog_add_string(reader->stream->catalog, note),
		    });
	return reader->damaged ? RECORDING_DAMAGED : RECORDING_CUT_SHORT;
}

static enum recording_state read_file(FILE *file, const char *name, struct stream *stream,
				      struct error *err)
{
	struct chunk_reader *chunks = chunk_reader_open(file, name, err);
	struct reader reader = { .stream = stream };
	enum chunk_status status = CHUNK_READ;
	struct chunk chunk = {};

	if (!chunks)
		return RECORDING_UNREADABLE;
	while (!reader.damaged && !reader.ended &&
	       (status = chunk_read(chunks, &chunk)) == CHUNK_READ)
		read_records(&reader, &chunk);
	/* Bytes after the end would be dropped in silence, as when two files are joined. */
	reader.damaged |= status == CHUNK_DAMAGED || (reader.ended && getc(file) != EOF);

	chunk_reader_close(chunks);
	for (int kind = 0; kind < TYPE_LIMIT; kind++)
		vec_free(&reader.definitions[kind]);
	vec_free(&reader.values);
	if (ferror(file)) {
		error_set(err, EIO, "cannot read %s", name);
		return RECORDING_UNREADABLE;
	}
	return conclude(&reader, name, chunk.offset, err);
}

enum recording_state recording_replay(const char *path, struct stream *stream, struct error *err)
{
	if (text_equal(path, "-"))
		return read_file(stdin, "standard input", stream, err);

	scoped_file *file = fopen(path, "re");

	if (!file) {
		error_set(err, errno, "cannot read %s", path);
		return RECORDING_UNREADABLE;
	}
	return read_file(file, path, stream, err);
}
