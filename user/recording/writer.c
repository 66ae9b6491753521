/* Encodes events, and the definitions that they need, as records. */
#include "recording/chunks.h"
#include "recording/layout.h"
#include "recording/recording.h"
#include "util/bytes.h"

constexpr int CHUNK_TARGET_BYTES = 256 << 10;

struct recording_writer {
	const struct catalog *catalog;
	struct chunk_writer *chunks;
	struct bytes records;
	VEC(u32) file_ids[TYPE_LIMIT]; /* By catalog id. 0 until the definition is written. */
	u32 written[TYPE_LIMIT];
	u64 time_ns;
	bool has_events, failed;
	struct error failure;
};

static void put_number(struct recording_writer *writer, u64 number)
{
	bytes_put_base128(&writer->records, number);
}

static void put_field(struct recording_writer *writer, enum field_type type, u64 value)
{
	if (type >= TYPE_STRING && value) {
		u32 id = writer->file_ids[type].items[value];

		value = id == writer->written[type] ? REFERENCE_LATEST : id + REFERENCE_LATEST;
	}
	put_number(writer, value);
}

static void put_fields(struct recording_writer *writer, const struct kind_schema *schema,
		       const u64 *fields, bool has_values)
{
	u32 count = schema->field_count;

	while (count && !fields[count - 1])
		count--;
	put_number(writer, count * 2 + (has_values ? SHAPE_HAS_VALUES : 0));
	for (u32 i = 0; i < count; i++)
		put_field(writer, schema->fields[i].type, fields[i]);
}

static void define(struct recording_writer *writer, enum field_type kind, u32 id);

static void define_references(struct recording_writer *writer, const struct kind_schema *schema,
			      const u64 *fields)
{
	for (u32 i = 0; i < schema->field_count; i++)
		if (schema->fields[i].type >= TYPE_STRING)
			define(writer, schema->fields[i].type, fields[i]);
}

static void define(struct recording_writer *writer, enum field_type kind, u32 id)
{
	if (!id || *vec_at(&writer->file_ids[kind], id))
		return;
	if (kind == TYPE_STRING) {
		const char *text = catalog_string(writer->catalog, id);
		size_t size = strlen(text);

		put_number(writer, kind);
		put_number(writer, size);
		bytes_put(&writer->records, text, size);
	} else {
		const u64 *fields = catalog_fields(writer->catalog, kind, id);

		define_references(writer, schema_of(kind), fields);
		put_number(writer, kind);
		put_fields(writer, schema_of(kind), fields, false);
	}
	writer->file_ids[kind].items[id] = ++writer->written[kind];
}

static void write_chunk(struct recording_writer *writer)
{
	if (writer->records.count && !writer->failed)
		writer->failed = !chunk_write(writer->chunks, writer->records.items,
					      writer->records.count, &writer->failure);
	writer->records.count = 0;
}

static void consume(void *self, const struct event *event)
{
	struct recording_writer *writer = self;
	const struct kind_schema *schema = schema_of(event->kind);
	u64 delta = event->time_ns - writer->time_ns;

	if (writer->failed)
		return;
	define(writer, TYPE_THREAD, event->thread);
	define_references(writer, schema, event->fields);
	put_number(writer, event->kind);
	put_field(writer, TYPE_THREAD, event->thread);
	put_number(writer, (s64)delta < 0 ? ~(delta << 1) : delta << 1);
	put_fields(writer, schema, event->fields, event->value_count);
	if (event->value_count)
		put_number(writer, event->value_count);
	for (u32 i = 0; i < event->value_count; i++)
		put_number(writer, event->values[i]);
	writer->time_ns = event->time_ns;
	writer->has_events = true;
	/* However early the file is cut, it then says what it was of. */
	if (writer->records.count >= CHUNK_TARGET_BYTES || event->kind == EVENT_CAPTURE_BEGIN)
		write_chunk(writer);
}

struct recording_writer *recording_create(const char *path, struct stream *stream,
					  struct error *err)
{
	struct chunk_writer *chunks = chunk_writer_open(path, err);

	if (!chunks)
		return nullptr;

	struct recording_writer *writer = xcalloc(1, sizeof(*writer));

	writer->catalog = stream->catalog;
	writer->chunks = chunks;
	stream_add_sink(stream, (struct sink){ consume, writer });
	return writer;
}

bool recording_flush(struct recording_writer *writer, struct error *err)
{
	write_chunk(writer);
	if (writer->failed)
		*err = writer->failure;
	return !writer->failed;
}

bool recording_close(struct recording_writer *writer, struct error *err)
{
	if (!writer)
		return true;
	if (writer->has_events)
		put_number(writer, RECORD_END);

	bool flushed = recording_flush(writer, err);
	bool closed = chunk_writer_close(writer->chunks, flushed ? err : &writer->failure);

	for (int kind = 0; kind < TYPE_LIMIT; kind++)
		vec_free(&writer->file_ids[kind]);
	vec_free(&writer->records);
	free(writer);
	return flushed && closed;
}
