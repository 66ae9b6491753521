/* A gzipped pprof profile, written in one pass so that the file may be any stream. */
#include <zlib.h>

#include "output/format.h"
#include "output/names.h"
#include "output/protobuf.h"
#include "util/clock.h"
#include "util/intern.h"

/* Field numbers of pprof's profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,

	VALUE_TYPE = 1,
	VALUE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

constexpr int GZIP_WINDOW_BITS = MAX_WBITS + 16;
constexpr int GZIP_MEMORY_LEVEL = 8;
constexpr int GZIP_BLOCK_SIZE = 64 << 10;

/* A stack, with ids that are the same in a live run and in its replay. */
struct link {
	u32 caller, location;
};

struct pprof {
	FILE *file;
	const struct catalog *catalog;
	z_stream gzip;
	struct bytes out;
	struct names names;
	struct interner strings, functions, mappings, locations;
	VEC(struct link) links;	  /* By stack. */
	VEC(struct bytes) labels; /* By thread, encoded. */
};

static void compress_output(struct pprof *pprof, int flush)
{
	u8 block[GZIP_BLOCK_SIZE];

	pprof->gzip.next_in = pprof->out.items;
	pprof->gzip.avail_in = pprof->out.count;
	do {
		pprof->gzip.next_out = block;
		pprof->gzip.avail_out = sizeof(block);
		deflate(&pprof->gzip, flush);
		fwrite(block, 1, sizeof(block) - pprof->gzip.avail_out, pprof->file);
	} while (!pprof->gzip.avail_out);
	pprof->out.count = 0;
}

static u32 string_index(struct pprof *pprof, const char *text)
{
	return *text ? intern(&pprof->strings, text, strlen(text)) : 0;
}

static u32 name_index(struct pprof *pprof, u32 string)
{
	return string_index(pprof, names_text(&pprof->names, string));
}

static void write_strings(struct pprof *pprof)
{
	proto_string(&pprof->out, PROFILE_STRING, "");
	for (u32 id = 1; id <= intern_count(&pprof->strings); id++)
		proto_string(&pprof->out, PROFILE_STRING, intern_bytes(&pprof->strings, id));
}

static u32 mapping_id(struct pprof *pprof, u32 object)
{
	u32 known = intern_count(&pprof->mappings);
	u32 id = intern(&pprof->mappings, &object, sizeof(object));

	if (id > known) {
		size_t mapping = proto_begin(&pprof->out, PROFILE_MAPPING);

		proto_number(&pprof->out, MAPPING_ID, id);
		proto_number(&pprof->out, MAPPING_FILE, name_index(pprof, object));
		proto_number(&pprof->out, MAPPING_HAS_FUNCTIONS, true);
		proto_end(&pprof->out, mapping);
	}
	return id;
}

static u32 function_id(struct pprof *pprof, const struct def_frame *frame)
{
	const u64 key[] = { frame->function, frame->file };
	u32 known = intern_count(&pprof->functions);
	u32 id = intern(&pprof->functions, key, sizeof(key));

	if (id > known) {
		const char *name = names_or_unknown(&pprof->names, frame->function);
		size_t function = proto_begin(&pprof->out, PROFILE_FUNCTION);

		/* With a system name too, pprof would cut what looks like C++ arguments from it. */
		proto_number(&pprof->out, FUNCTION_ID, id);
		proto_number(&pprof->out, FUNCTION_NAME, string_index(pprof, name));
		proto_number(&pprof->out, FUNCTION_FILE, name_index(pprof, frame->file));
		proto_end(&pprof->out, function);
	}
	return id;
}

static u32 location_id(struct pprof *pprof, u32 frame_id)
{
	u32 known = intern_count(&pprof->locations);
	u32 id = intern(&pprof->locations, &frame_id, sizeof(frame_id));

	if (id <= known)
		return id;

	const struct def_frame *frame = catalog_frame(pprof->catalog, frame_id);
	u32 mapping = mapping_id(pprof, frame->object), function = function_id(pprof, frame);
	size_t location = proto_begin(&pprof->out, PROFILE_LOCATION);

	proto_number(&pprof->out, LOCATION_ID, id);
	proto_number(&pprof->out, LOCATION_MAPPING, mapping);

	size_t line = proto_begin(&pprof->out, LOCATION_LINE);

	proto_number(&pprof->out, LINE_FUNCTION, function);
	proto_number(&pprof->out, LINE_NUMBER, frame->line);
	proto_end(&pprof->out, line);
	proto_end(&pprof->out, location);
	return id;
}

static void define_stack(struct pprof *pprof, u32 stack)
{
	if (pprof->links.items[stack].location)
		return;

	const struct def_stack *top = catalog_stack(pprof->catalog, stack);

	if (top->caller)
		define_stack(pprof, top->caller);
	pprof->links.items[stack] = (struct link){ top->caller, location_id(pprof, top->frame) };
}

static void put_label(struct pprof *pprof, struct bytes *out, const char *key, u32 field, u64 value)
{
	if (!value)
		return;

	size_t label = proto_begin(out, SAMPLE_LABEL);

	proto_number(out, LABEL_KEY, string_index(pprof, key));
	proto_number(out, field, value);
	proto_end(out, label);
}

static const struct bytes *thread_labels(struct pprof *pprof, u32 thread)
{
	const struct def_process *process = thread_process(pprof->catalog, thread);
	struct bytes *labels = vec_at(&pprof->labels, thread);

	if (labels->count)
		return labels;
	put_label(pprof, labels, "process", LABEL_TEXT, name_index(pprof, process->name));
	put_label(pprof, labels, "pid", LABEL_NUMBER, process->pid);
	put_label(pprof, labels, "thread", LABEL_TEXT,
		  name_index(pprof, catalog_thread_name(pprof->catalog, thread)));
	put_label(pprof, labels, "tid", LABEL_NUMBER, catalog_thread(pprof->catalog, thread)->tid);
	put_label(pprof, labels, "host", LABEL_TEXT, name_index(pprof, process->host));
	put_label(pprof, labels, "container", LABEL_TEXT, name_index(pprof, process->container));
	return labels;
}

static void write_sample(struct pprof *pprof, const struct profile_entry *entry)
{
	const struct bytes *labels = thread_labels(pprof, entry->thread);
	struct bytes *out = &pprof->out;
	u32 stack = entry->stack;

	define_stack(pprof, stack);

	size_t sample = proto_begin(out, PROFILE_SAMPLE);
	size_t locations = proto_begin(out, SAMPLE_LOCATIONS);

	do {
		bytes_put_base128(out, pprof->links.items[stack].location);
		stack = pprof->links.items[stack].caller;
	} while (stack);
	proto_end(out, locations);
	proto_number(out, SAMPLE_VALUES, entry->samples);
	proto_number(out, SAMPLE_VALUES, entry->period);
	bytes_put(out, labels->items, labels->count);
	put_label(pprof, out, "phase", LABEL_TEXT,
		  name_index(pprof, nest_name(pprof->catalog, entry->nest)));
	proto_end(out, sample);
}

static void write_value_type(struct pprof *pprof, u32 field, const char *type, const char *unit)
{
	size_t value_type = proto_begin(&pprof->out, field);

	proto_number(&pprof->out, VALUE_TYPE, string_index(pprof, type));
	proto_number(&pprof->out, VALUE_UNIT, string_index(pprof, unit));
	proto_end(&pprof->out, value_type);
}

static void write_types(struct pprof *pprof, const struct run *run)
{
	const char *clock = run->profiles_waits ? "wall" : "cpu";
	const char *type =
		run->period_is_time ? clock : names_text(&pprof->names, run->sample_event);
	const char *unit = run->period_is_time ? "nanoseconds" : "count";

	write_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	write_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);
}

static void write_times(struct pprof *pprof, const struct run *run)
{
	u64 hz = run->captures.count ? run->captures.items[0].begin.sample_hz : 0;

	proto_number(&pprof->out, PROFILE_TIME, run_start_wall_ns(run));
	proto_number(&pprof->out, PROFILE_DURATION, run_offset_ns(run, run_end_ns(run)));
	if (hz && run->period_is_time)
		proto_number(&pprof->out, PROFILE_PERIOD, NS_PER_S / hz);
}

static void write_comments(struct pprof *pprof, const struct run *run)
{
	scoped_free char *quality = xasprintf(
		"samples=%llu samples_lost=%llu stacks_complete=%llu events_lost=%llu",
		run->samples, run->samples_lost, run->stack_ends[STACK_COMPLETE], run->events_lost);

	proto_number(&pprof->out, PROFILE_COMMENT, string_index(pprof, quality));
	vec_each(note, &run->notes)
		proto_number(&pprof->out, PROFILE_COMMENT, name_index(pprof, *note));
}

/* pprof names a profile after its first mapping. */
static void write_title(struct pprof *pprof, const struct profile *profile)
{
	if (profile->owners.count > OWNER_PROCESS) {
		u32 busiest = profile->owners.items[OWNER_PROCESS].thread;

		mapping_id(pprof, thread_process(pprof->catalog, busiest)->name);
	}
}

static void pprof_free(struct pprof *pprof)
{
	deflateEnd(&pprof->gzip);
	vec_free(&pprof->out);
	names_free(&pprof->names);
	interner_free(&pprof->strings);
	interner_free(&pprof->functions);
	interner_free(&pprof->mappings);
	interner_free(&pprof->locations);
	vec_free(&pprof->links);
	vec_each(labels, &pprof->labels)
		vec_free(labels);
	vec_free(&pprof->labels);
}

static void finish(struct output *output)
{
	const struct analysis *analysis = output->analysis;
	scoped(pprof_free) struct pprof pprof = {
		.file = output->file,
		.catalog = analysis->catalog,
		.names.catalog = analysis->catalog,
	};

	if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		xmalloc_failed(sizeof(pprof.gzip));
	vec_extend(&pprof.links, catalog_count(pprof.catalog, TYPE_STACK) + 1);
	write_types(&pprof, &analysis->run);
	write_times(&pprof, &analysis->run);
	write_comments(&pprof, &analysis->run);
	write_title(&pprof, &analysis->profile);
	vec_each(entry, &analysis->profile.entries) {
		write_sample(&pprof, entry);
		if (pprof.out.count >= BYTES_FLUSH_SIZE)
			compress_output(&pprof, Z_NO_FLUSH);
	}
	write_strings(&pprof);
	compress_output(&pprof, Z_FINISH);
}

const struct format pprof_format = {
	.name = "pprof",
	.extensions = { ".pprof", ".pb.gz", ".pprof.gz" },
	.binary = true,
	.analysed = true,
	.finish = finish,
};
