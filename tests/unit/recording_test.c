/* Random events of every kind come back from a recording as they went in. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "recording/recording.h"

#include <cmocka.h>

#define MAX_VALUES 5
#define SEEDS 10

/* Spells events out with their definitions, because ids differ between two catalogs. */
struct transcript {
	struct stream *stream;
	FILE *file;
	char *text;
	size_t size;
};

static void spell_fields(struct transcript *transcript, u64 kind, const u64 *fields);

static void spell(struct transcript *transcript, enum field_type type, u64 value)
{
	const struct catalog *catalog = transcript->stream->catalog;

	if (type < TYPE_STRING || !value)
		fprintf(transcript->file, " %llu", value);
	else if (type == TYPE_STRING)
		fprintf(transcript->file, " '%s'", catalog_string(catalog, value));
	else
		spell_fields(transcript, type, catalog_fields(catalog, type, value));
}

static void spell_fields(struct transcript *transcript, u64 kind, const u64 *fields)
{
	const struct kind_schema *schema = schema_of(kind);

	fprintf(transcript->file, " %s(", schema->name);
	for (u32 i = 0; i < schema->field_count; i++)
		spell(transcript, schema->fields[i].type, fields[i]);
	fputs(")", transcript->file);
}

static void transcribe(void *self, const struct event *event)
{
	spell(self, TYPE_NUMBER, event->time_ns);
	spell(self, TYPE_THREAD, event->thread);
	spell_fields(self, event->kind, event->fields);
	for (u32 i = 0; i < event->value_count; i++)
		spell(self, TYPE_NUMBER, event->values[i]);
}

static void transcript_begin(struct transcript *transcript)
{
	transcript->stream = stream_new();
	transcript->file = open_memstream(&transcript->text, &transcript->size);
	stream_add_sink(transcript->stream, (struct sink){ transcribe, transcript });
}

static char *transcript_end(struct transcript *transcript)
{
	fclose(transcript->file);
	stream_free(transcript->stream);
	return transcript->text;
}

static u64 random_number(void)
{
	return ((u64)mrand48() << 32 ^ (u32)mrand48()) >> lrand48() % 64;
}

static void random_fields(struct catalog *catalog, u64 kind, u64 *fields);

static u64 random_value(struct catalog *catalog, enum field_type type)
{
	u64 fields[SCHEMA_MAX_FIELDS] = {};

	if (lrand48() % 3 == 0)
		return 0;
	if (type < TYPE_STRING)
		return random_number();
	if (lrand48() % 2)
		return lrand48() % (catalog_count(catalog, type) + 1);
	if (type == TYPE_STRING) {
		fields[0] = random_number();
		return catalog_add_string(catalog, (const char *)fields);
	}
	random_fields(catalog, type, fields);
	return catalog_add(catalog, type, fields);
}

static void random_fields(struct catalog *catalog, u64 kind, u64 *fields)
{
	for (u32 i = 0; i < schema_of(kind)->field_count; i++)
		fields[i] = random_value(catalog, schema_of(kind)->fields[i].type);
}

static void emit_random_event(struct stream *stream)
{
	u64 values[MAX_VALUES];
	struct event event = {
		.thread = random_value(stream->catalog, TYPE_THREAD),
		.time_ns = random_number(),
		.values = values,
		.value_count = lrand48() % MAX_VALUES,
	};

	while (!schema_of(event.kind))
		event.kind = TYPE_LIMIT + lrand48() % (EVENT_LIMIT - (long)TYPE_LIMIT);
	random_fields(stream->catalog, event.kind, event.fields);
	for (u32 i = 0; i < MAX_VALUES; i++)
		values[i] = random_number();
	stream_emit(stream, &event);
}

static char *path_of(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

/* Returns the transcript of what it wrote. */
static char *record_random_events(const char *path, int count, int per_flush)
{
	struct transcript live;
	struct error err;

	transcript_begin(&live);

	struct recording_writer *writer = recording_create(path, live.stream, &err);

	assert_non_null(writer);
	for (int i = 1; i <= count; i++) {
		emit_random_event(live.stream);
		if (i % per_flush == 0)
			assert_true(recording_flush(writer, &err));
	}
	assert_true(recording_close(writer, &err));
	return transcript_end(&live);
}

static char *replay(const char *path, enum recording_state *state)
{
	struct transcript replayed;

	transcript_begin(&replayed);
	*state = recording_replay(path, replayed.stream, &(struct error){});
	return transcript_end(&replayed);
}

static void replay_equals_what_was_recorded(void **unused)
{
	scoped_fd fd = memfd_create("recording", 0);
	scoped_free char *path = path_of(fd);

	/* The sizes reach past one chunk, and shrink again to overwrite a longer file. */
	for (int seed = 0; seed < SEEDS; seed++) {
		enum recording_state state;

		srand48(seed);

		scoped_free char *live = record_random_events(path, seed == 1 ? 30000 : 500, 9999);
		scoped_free char *replayed = replay(path, &state);

		assert_int_equal(state, RECORDING_WHOLE);
		assert_true(text_equal(live, replayed));
	}
}

static void no_changed_bit_goes_unnoticed(void **unused)
{
	scoped_fd fd = memfd_create("recording", 0);
	scoped_free char *path = path_of(fd);
	u8 byte;

	srand48(0);
	free(record_random_events(path, 20, 5));
	for (off_t at = 0; pread(fd, &byte, 1, at) == 1; at++) {
		enum recording_state state;

		assert_int_equal(pwrite(fd, &(u8){ byte ^ 1 << at % 8 }, 1, at), 1);
		free(replay(path, &state));
		assert_in_range(state, RECORDING_DAMAGED, RECORDING_UNREADABLE);
		assert_int_equal(pwrite(fd, &byte, 1, at), 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(replay_equals_what_was_recorded),
		cmocka_unit_test(no_changed_bit_goes_unnoticed),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
