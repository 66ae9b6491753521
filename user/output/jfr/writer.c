#include "output/jfr/writer.h"

#include <endian.h>

#include "output/jfr/encoding.h"
#include "util/clock.h"

/* Every chunk repeats the stacks that it uses, so large ones make a smaller file. */
constexpr int CHUNK_TARGET_SIZE = 96 << 20;
constexpr int JFR_MAJOR_VERSION = 2;
constexpr int COMPRESSED_INTEGERS = 1;
constexpr int METADATA_ID = 1;
constexpr int CHECKPOINT_IS_FLUSH = 1;

struct chunk_header {
	char magic[sizeof("FLR")];
	__be16 major_version, minor_version;
	__be64 size, checkpoint_offset, metadata_offset;
	__be64 start_wall_ns, duration_ns;
	__be64 start_ticks, ticks_per_second;
	__be32 features;
} __attribute__((packed));

static const union jfr_value *put_fields(struct bytes *out, const struct jfr_field *field,
					 const union jfr_value *value)
{
	for (; field->name; field++) {
		if (field->type == JFR_STRING)
			jfr_put_string(out, value++->text);
		else if (field->type == JFR_CALLEE_METHOD)
			value = put_fields(out, jfr_classes[field->type].fields, value);
		else if (field->type == JFR_BOOLEAN)
			bytes_put_byte(out, value++->number != 0);
		else
			jfr_put_number(out, value++->number);
	}
	return value;
}

void jfr_write_event(struct jfr_writer *writer, enum jfr_type type, u64 time_ns,
		     const union jfr_value *values)
{
	const struct jfr_field *fields = jfr_classes[type].fields + 1;
	s64 ticks = run_streamed_offset_ns(writer->run, time_ns);
	u64 duration = fields->unit == JFR_TICKS ? values->number : 0;
	size_t event = jfr_begin_event(&writer->chunk, type, ticks);

	put_fields(&writer->chunk, fields, values);
	jfr_end_event(&writer->chunk, event);
	writer->start_ticks = MIN(writer->start_ticks, ticks);
	writer->end_ticks = MAX(writer->end_ticks, (s64)(ticks + duration));
}

bool jfr_chunk_is_full(const struct jfr_writer *writer)
{
	return writer->chunk.count + jfr_pools_size(writer->pools) >= CHUNK_TARGET_SIZE;
}

static u64 file_offset(const struct jfr_writer *writer)
{
	return sizeof(struct chunk_header) + writer->chunk.count;
}

static void put_checkpoint(struct jfr_writer *writer)
{
	const u64 duration = 0, none_before = 0;
	size_t event = jfr_begin_event(&writer->chunk, JFR_CHECKPOINT, writer->end_ticks);

	jfr_put_number(&writer->chunk, duration);
	jfr_put_number(&writer->chunk, none_before);
	bytes_put_byte(&writer->chunk, CHECKPOINT_IS_FLUSH);
	jfr_put_pools(writer->pools, &writer->chunk);
	jfr_end_event(&writer->chunk, event);
}

static void put_metadata(struct jfr_writer *writer)
{
	const u64 duration = 0;
	size_t event = jfr_begin_event(&writer->chunk, JFR_METADATA, writer->end_ticks);

	jfr_put_number(&writer->chunk, duration);
	jfr_put_number(&writer->chunk, METADATA_ID);
	jfr_put_metadata(&writer->chunk);
	jfr_end_event(&writer->chunk, event);
}

void jfr_end_chunk(struct jfr_writer *writer)
{
	const struct run *run = writer->run;
	u64 origin_wall_ns = run->captures.count ? run->captures.items[0].begin.wall_ns : 0;
	struct chunk_header header = {
		.magic = "FLR",
		.major_version = htobe16(JFR_MAJOR_VERSION),
		.start_wall_ns = htobe64(origin_wall_ns + writer->start_ticks),
		.duration_ns = htobe64((u64)writer->end_ticks - writer->start_ticks),
		.start_ticks = htobe64(writer->start_ticks),
		.ticks_per_second = htobe64(NS_PER_S),
		.features = htobe32(COMPRESSED_INTEGERS),
	};

	header.metadata_offset = htobe64(file_offset(writer));
	put_metadata(writer);
	header.checkpoint_offset = htobe64(file_offset(writer));
	put_checkpoint(writer);
	header.size = htobe64(file_offset(writer));
	fwrite(&header, sizeof(header), 1, writer->file);
	bytes_flush(&writer->chunk, writer->file);
	writer->start_ticks = writer->end_ticks;
}
