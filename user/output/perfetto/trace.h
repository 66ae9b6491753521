/* A Perfetto trace that is being written: a series of packets on one sequence. */
#pragma once

#include "output/names.h"
#include "output/protobuf.h"
#include "util/intern.h"
#include "util/table.h"

/* Field numbers of Perfetto's TracePacket. */
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,
};

enum {
	SEQUENCE_STATE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2,
};

struct trace {
	const struct catalog *catalog;
	struct names names;
	struct bytes out;

	/* tracks.c */
	u64 track_count;
	VEC(u64) process_tracks, thread_tracks; /* By id. 0 until it is described. */
	struct table lanes;

	/* samples.c */
	struct interner functions, mappings;
	VEC(u32) frames, callstacks; /* By catalog id. 0 until it is interned. */
	u32 frame_count, callstack_count;
};

/* Begins a packet, which proto_end() ends. */
static inline size_t trace_packet(struct trace *trace)
{
	enum {
		TRACE_PACKET = 1,
		ONLY_SEQUENCE = 1
	};
	size_t packet = proto_begin(&trace->out, TRACE_PACKET);

	proto_number(&trace->out, PACKET_SEQUENCE, ONLY_SEQUENCE);
	return packet;
}

/* Shown with a slice. It is left out if it has neither text nor a number. */
struct annotation {
	const char *name;
	u64 number; /* OPTIONAL */
	const char *text;
};

constexpr int MAX_ANNOTATIONS = 6;

struct slice {
	u32 thread;
	bool of_process;   /* It stands under the thread's process, or at the top without one. */
	const char *track; /* A static title. nullptr for the thread's own track. */
	const char *category;
	const char *name;
	u64 start_ns, duration_ns;
	bool instant;
	struct annotation annotations[MAX_ANNOTATIONS];
};

void trace_tracks_init(struct trace *trace);
void trace_tracks_free(struct trace *trace);
/* Describes the thread and its process if that has not been done, and returns its track. */
u64 trace_thread(struct trace *trace, u32 thread);
void trace_rename_thread(struct trace *trace, u32 thread);
/* Slices nest if inner ones come first. Those that do not go on further tracks. */
void trace_slice(struct trace *trace, const struct slice *slice);

void trace_sample(struct trace *trace, const struct event *event);
void trace_samples_free(struct trace *trace);
