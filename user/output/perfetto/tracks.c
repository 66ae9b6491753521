/* Tracks, and the slices on them. */
#include "output/perfetto/trace.h"

/* Field numbers of TrackDescriptor, TrackEvent and their parts. */
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,

	OWNER_PID = 1,
	OWNER_TID = 2,
	OWNER_THREAD_NAME = 5,
	OWNER_PROCESS_NAME = 6,

	SLICE_ANNOTATION = 4,
	SLICE_TYPE = 9,
	SLICE_TRACK = 11,
	SLICE_CATEGORY = 22,
	SLICE_NAME = 23,

	ANNOTATION_NUMBER = 3,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10,
};

enum slice_type {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	SLICE_INSTANT = 3,
};

constexpr int MAX_LANES = 1024;
constexpr int MAX_STRETCHES = 1024;

struct stretch {
	u64 start_ns, end_ns;
};

/* One of the tracks under a title. Perfetto pairs ends with beginnings, so slices must nest. */
struct lane {
	u64 track;
	VEC(struct stretch) outermost; /* In order of time. */
};

struct lanes_key {
	u64 parent;
	const char *title;
};

struct lanes {
	VEC(struct lane) list;
};

void trace_tracks_init(struct trace *trace)
{
	trace->lanes = TABLE(struct lanes_key, struct lanes);
}

void trace_tracks_free(struct trace *trace)
{
	table_each(struct lanes, lanes, &trace->lanes) {
		vec_each(lane, &lanes->list)
			vec_free(&lane->outermost);
		vec_free(&lanes->list);
	}
	table_free(&trace->lanes);
	vec_free(&trace->process_tracks);
	vec_free(&trace->thread_tracks);
}

/* Of a process, if `tid` is 0. */
static void describe_owner(struct trace *trace, u64 track, u64 pid, u64 tid, u32 name)
{
	struct bytes *out = &trace->out;
	size_t packet = trace_packet(trace);
	size_t descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);

	proto_number(out, TRACK_UUID, track);

	size_t owner = proto_begin(out, tid ? TRACK_THREAD : TRACK_PROCESS);

	proto_number(out, OWNER_PID, pid);
	if (tid)
		proto_number(out, OWNER_TID, tid);
	proto_string(out, tid ? OWNER_THREAD_NAME : OWNER_PROCESS_NAME,
		     names_text(&trace->names, name));
	proto_end(out, owner);
	proto_end(out, descriptor);
	proto_end(out, packet);
}

static u64 process_track(struct trace *trace, u32 thread)
{
	const struct def_process *process = thread_process(trace->catalog, thread);
	u64 *track =
		vec_at(&trace->process_tracks, catalog_thread(trace->catalog, thread)->process);

	if (!*track && process->pid) {
		*track = ++trace->track_count;
		describe_owner(trace, *track, process->pid, 0, process->name);
	}
	return *track;
}

void trace_rename_thread(struct trace *trace, u32 thread)
{
	u64 *track = vec_at(&trace->thread_tracks, thread);
	u64 tid = catalog_thread(trace->catalog, thread)->tid;

	if (!tid || !process_track(trace, thread))
		return;
	*track = *track ?: ++trace->track_count;
	describe_owner(trace, *track, thread_process(trace->catalog, thread)->pid, tid,
		       catalog_thread_name(trace->catalog, thread));
}

u64 trace_thread(struct trace *trace, u32 thread)
{
	if (!*vec_at(&trace->thread_tracks, thread))
		trace_rename_thread(trace, thread);
	return trace->thread_tracks.items[thread];
}

static u64 new_track(struct trace *trace, const struct lanes_key *key)
{
	struct bytes *out = &trace->out;
	size_t packet = trace_packet(trace);
	size_t descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);

	proto_number(out, TRACK_UUID, ++trace->track_count);
	proto_string(out, TRACK_NAME, key->title ?: "Overlapping spans");
	if (key->parent)
		proto_number(out, TRACK_PARENT, key->parent);
	proto_end(out, descriptor);
	proto_end(out, packet);
	return trace->track_count;
}

/* Joins the older half into one, which can only send a later slice to another lane. */
static void forget_oldest(struct lane *lane)
{
	const size_t half = MAX_STRETCHES / 2;
	struct stretch *stretches = lane->outermost.items;

	stretches[half].start_ns = stretches[0].start_ns;
	memmove(stretches, stretches + half, half * sizeof(*stretches));
	lane->outermost.count = half;
}

/*
 * A slice fits if it follows or encloses each earlier one. It must not begin together with one
 * that it encloses: that was written first, and so would be taken for the outer.
 */
static bool lane_take(struct lane *lane, struct stretch slice)
{
	const struct stretch *stretches = lane->outermost.items;
	size_t before = lane->outermost.count;

	if (before && stretches[before - 1].end_ns > slice.end_ns)
		return false;
	while (before && stretches[before - 1].start_ns > slice.start_ns)
		before--;
	if (before && stretches[before - 1].end_ns > slice.start_ns)
		return false;
	lane->outermost.count = before;
	vec_push(&lane->outermost, slice);
	if (lane->outermost.count == MAX_STRETCHES)
		forget_oldest(lane);
	return true;
}

static u64 track_for(struct trace *trace, const struct slice *slice)
{
	struct stretch stretch = { slice->start_ns, slice->start_ns + slice->duration_ns };
	struct lanes_key key = {
		.parent = (slice->of_process ? process_track : trace_thread)(trace, slice->thread),
		.title = slice->track,
	};
	struct lanes *lanes = table_put(&trace->lanes, &key);

	vec_each(lane, &lanes->list)
		if (slice->instant || lane_take(lane, stretch))
			return lane->track;

	bool own = !lanes->list.count && !key.title && key.parent;
	u64 track = own ? key.parent : new_track(trace, &key);

	if (lanes->list.count < MAX_LANES) {
		vec_push(&lanes->list, (struct lane){ track });
		if (!slice->instant)
			lane_take(vec_last(&lanes->list), stretch);
	}
	return track;
}

static void put_annotation(struct bytes *out, const struct annotation *annotation)
{
	if (!annotation->number && !(annotation->text && *annotation->text))
		return;

	size_t message = proto_begin(out, SLICE_ANNOTATION);

	proto_string(out, ANNOTATION_NAME, annotation->name);
	if (annotation->number)
		proto_number(out, ANNOTATION_NUMBER, present_value(annotation->number));
	else
		proto_string(out, ANNOTATION_TEXT, annotation->text);
	proto_end(out, message);
}

static void write_edge(struct trace *trace, const struct slice *slice, u64 track,
		       enum slice_type type)
{
	struct bytes *out = &trace->out;
	size_t packet = trace_packet(trace);

	proto_number(out, PACKET_TIMESTAMP,
		     slice->start_ns + (type == SLICE_END ? slice->duration_ns : 0));

	size_t event = proto_begin(out, PACKET_TRACK_EVENT);

	proto_number(out, SLICE_TYPE, type);
	proto_number(out, SLICE_TRACK, track);
	if (type != SLICE_END) {
		proto_string(out, SLICE_CATEGORY, slice->category);
		proto_string(out, SLICE_NAME, slice->name);
		for (size_t i = 0; i < MAX_ANNOTATIONS; i++)
			put_annotation(out, &slice->annotations[i]);
	}
	proto_end(out, event);
	proto_end(out, packet);
}

void trace_slice(struct trace *trace, const struct slice *slice)
{
	u64 track = track_for(trace, slice);

	write_edge(trace, slice, track, slice->instant ? SLICE_INSTANT : SLICE_BEGIN);
	if (!slice->instant)
		write_edge(trace, slice, track, SLICE_END);
}
