/*
 * many_samples COUNT FILE: writes the recording of a made-up busy host. Each of its processes has
 * thousands of deep stacks, of which a few are hot and most are rare.
 */
#include <math.h>

#include "recording/recording.h"
#include "util/clock.h"

#define CPUS 64
#define PROCESSES 16
#define THREADS_EACH 8
#define FUNCTIONS_EACH 2000
#define STACKS_EACH 6000
#define MAX_DEPTH 40
#define MAX_NEW_FRAMES 4
#define SAMPLE_HZ 999

struct program {
	u32 threads[THREADS_EACH];
	u32 stacks[STACKS_EACH];
	u32 depths[STACKS_EACH];
};

static u32 add_frame(struct catalog *catalog, u32 pid)
{
	scoped_free char *name =
		xasprintf("service%u::Handler::step_%ld", pid, lrand48() % FUNCTIONS_EACH);

	return catalog_add_frame(catalog,
				 &(struct def_frame){
					 .function = catalog_add_string(catalog, name),
					 .object = catalog_add_string(catalog, "/bin/service"),
				 });
}

/* Each stack branches off an earlier one. */
static void add_stacks(struct catalog *catalog, struct program *program, u32 pid)
{
	for (u32 i = 0; i < STACKS_EACH; i++) {
		u32 base = i ? lrand48() % i : 0;
		u32 stack = program->stacks[base], depth = program->depths[base];

		for (long added = lrand48() % MAX_NEW_FRAMES; added >= 0 && depth < MAX_DEPTH;
		     added--, depth++)
			stack = catalog_add_stack(
				catalog, &(struct def_stack){ stack, add_frame(catalog, pid) });
		program->stacks[i] = stack;
		program->depths[i] = depth;
	}
}

static void add_program(struct catalog *catalog, struct program *program, u32 pid)
{
	scoped_free char *text = xasprintf("service%u", pid);
	u32 name = catalog_add_string(catalog, text);
	u32 process = catalog_add_process(catalog, &(struct def_process){ pid, .name = name });

	for (u32 i = 0; i < THREADS_EACH; i++)
		program->threads[i] = catalog_add_thread(
			catalog,
			&(struct def_thread){ process, pid * THREADS_EACH + i, .name = name });
	add_stacks(catalog, program, pid);
}

static void emit_samples(struct stream *stream, const struct program *programs, u64 count)
{
	struct event begin = { EVENT_CAPTURE_BEGIN, .time_ns = NS_PER_S };
	struct event sample = { EVENT_SAMPLE, .time_ns = NS_PER_S,
				.sample.period = NS_PER_S / SAMPLE_HZ };

	begin.capture_begin = (struct event_capture_begin){
		.cpus = CPUS,
		.sample_event = catalog_add_string(stream->catalog, "cpu-clock"),
		.sample_hz = SAMPLE_HZ,
	};
	stream_emit(stream, &begin);
	for (u64 i = 0; i < count; i++) {
		const struct program *program = &programs[lrand48() % PROCESSES];

		sample.thread = program->threads[lrand48() % THREADS_EACH];
		sample.time_ns += lrand48() % (2 * NS_PER_S / SAMPLE_HZ / CPUS);
		sample.sample.stack = program->stacks[(u32)pow(STACKS_EACH, drand48())];
		sample.sample.cpu = lrand48() % CPUS;
		stream_emit(stream, &sample);
	}
	stream_emit(stream, &(struct event){ EVENT_CAPTURE_END, .time_ns = sample.time_ns });
}

int main(int argc, char **argv)
{
	static struct program programs[PROCESSES];
	struct error err = { .what = "usage: many_samples COUNT FILE" };
	struct stream *stream = stream_new();
	struct recording_writer *writer =
		argc == 3 ? recording_create(argv[2], stream, &err) : nullptr;

	for (u32 i = 0; i < PROCESSES; i++)
		add_program(stream->catalog, &programs[i], i + 1);
	if (writer)
		emit_samples(stream, programs, strtoull(argv[1], nullptr, 10));

	bool ok = writer && recording_close(writer, &err);

	if (!ok)
		fprintf(stderr, "%s\n", err.what);
	stream_free(stream);
	return !ok;
}
