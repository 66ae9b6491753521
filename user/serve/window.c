#include "serve/window.h"

#include <errno.h>
#include <sys/mman.h>

#include "recording/recording.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/table.h"

constexpr int SEGMENTS = 12;

/* A recording in memory. */
struct segment {
	int fd;
	u64 start_ns, end_ns;
};

/* The recording of a segment that is being written. */
struct pen {
	struct stream stream; /* Shares the source's catalog. */
	struct recording_writer *writer;
	struct table named_threads;
};

struct window {
	struct window_limits limits;
	struct catalog *catalog;
	VEC(struct segment) segments; /* The last is the pen's, while that has a writer. */
	struct pen pen;
	/* Events that hold for the whole capture, and so begin every replay. */
	VEC(struct event) standing;
	u64 dropped_until_ns;
	bool failed;
	struct error failure;
};

static u64 segment_bytes(const struct segment *segment)
{
	return lseek(segment->fd, 0, SEEK_END);
}

static bool pen_open(struct pen *pen, struct catalog *catalog, struct segment *segment,
		     struct error *err)
{
	*pen = (struct pen){ .stream.catalog = catalog, .named_threads = TABLE(u32, bool) };
	segment->fd = memfd_create("window", MFD_CLOEXEC);
	if (segment->fd < 0)
		return error_set(err, errno, "cannot keep recent events in memory");

	scoped_free char *path = path_of_fd(segment->fd);

	pen->writer = recording_create(path, &pen->stream, err);
	if (!pen->writer)
		close(segment->fd);
	return pen->writer;
}

/* A thread's rename may lie in a segment that is long gone. */
static void pen_write(struct pen *pen, const struct event *event)
{
	const struct catalog *catalog = pen->stream.catalog;
	bool *named = table_put(&pen->named_threads, &event->thread);
	u32 name = catalog_thread_name(catalog, event->thread);

	if (!*named && name != catalog_thread(catalog, event->thread)->name)
		stream_emit(&pen->stream,
			    &(struct event){ EVENT_THREAD_NAME, event->thread, event->time_ns,
					     .thread_name.name = name });
	*named = true;
	stream_emit(&pen->stream, event);
}

static bool pen_close(struct pen *pen, struct error *err)
{
	vec_free(&pen->stream.sinks);
	table_free(&pen->named_threads);
	return recording_close(take(pen->writer), err);
}

/* Returns whether it is one. */
static bool keep_if_standing(struct window *window, const struct event *event)
{
	if (event->kind == EVENT_CAPTURE_BEGIN || event->kind == EVENT_PHASE_PROBED ||
	    event->kind == EVENT_JVM) {
		vec_push(&window->standing, *event);
		return true;
	}
	return event->kind == EVENT_CAPTURE_END || event->kind == EVENT_JVM_END;
}

static void forget_jvm(struct window *window, u32 thread)
{
	u64 process = catalog_thread(window->catalog, thread)->process;

	vec_each(event, &window->standing) {
		if (event->kind == EVENT_JVM &&
		    catalog_thread(window->catalog, event->thread)->process == process) {
			vec_remove(&window->standing, event);
			return;
		}
	}
}

static void consume(void *self, const struct event *event)
{
	struct window *window = self;

	if (event->kind == EVENT_JVM_END)
		forget_jvm(window, event->thread);
	if (keep_if_standing(window, event) || window->failed)
		return;
	if (!window->pen.writer) {
		struct segment segment = { .start_ns = clock_now_ns(), .end_ns = UINT64_MAX };

		window->failed =
			!pen_open(&window->pen, window->catalog, &segment, &window->failure);
		if (window->failed)
			return;
		vec_push(&window->segments, segment);
	}
	pen_write(&window->pen, event);
}

struct window *window_new(struct stream *stream, struct window_limits limits)
{
	struct window *window = xmalloc(sizeof(*window));

	*window = (struct window){ limits, stream->catalog };
	stream_add_sink(stream, (struct sink){ consume, window });
	return window;
}

void window_free(struct window *window)
{
	if (!window)
		return;
	window_seal(window);
	vec_each(segment, &window->segments)
		close(segment->fd);
	vec_free(&window->segments);
	vec_free(&window->standing);
	free(window);
}

void window_seal(struct window *window)
{
	if (!window->pen.writer)
		return;
	vec_last(&window->segments)->end_ns = clock_now_ns();
	window->failed |= !pen_close(&window->pen, &window->failure);
}

static void drop_old(struct window *window, u64 now_ns)
{
	struct segment *segments = window->segments.items;
	u64 bytes = 0;
	size_t dropped = 0;

	if (!segments)
		return;
	vec_each(segment, &window->segments)
		bytes += segment_bytes(segment);
	for (; dropped + 1 < window->segments.count; dropped++) {
		if (bytes <= window->limits.bytes &&
		    segments[dropped].end_ns + window->limits.length_ns > now_ns)
			break;
		bytes -= segment_bytes(&segments[dropped]);
		window->dropped_until_ns = segments[dropped].end_ns;
		close(segments[dropped].fd);
	}
	window->segments.count -= dropped;
	memmove(segments, segments + dropped, window->segments.count * sizeof(*segments));
}

bool window_tick(struct window *window, u64 now_ns, struct error *err)
{
	const struct segment *open = window->pen.writer ? vec_last(&window->segments) : nullptr;

	if (open && (open->start_ns + window->limits.length_ns / SEGMENTS <= now_ns ||
		     segment_bytes(open) >= window->limits.bytes / SEGMENTS))
		window_seal(window);
	drop_old(window, now_ns);
	if (window->failed)
		*err = window->failure;
	return !window->failed;
}

struct replay {
	struct stream *into;
	u64 since_ns, until_ns;
};

static void pass_recent(void *self, const struct event *event)
{
	const struct replay *replay = self;

	if ((event->time_ns >= replay->since_ns && event->time_ns <= replay->until_ns) ||
	    event->kind == EVENT_THREAD_NAME)
		stream_emit(replay->into, event);
}

static bool replay_segment(const struct segment *segment, struct replay *replay, struct error *err)
{
	struct stream source = { replay->into->catalog };
	scoped_free char *path = path_of_fd(segment->fd);

	stream_add_sink(&source, (struct sink){ pass_recent, replay });

	bool whole = recording_replay(path, &source, err) == RECORDING_WHOLE;

	vec_free(&source.sinks);
	return whole;
}

/* Its definitions reach the other catalog the way that all others do, through a recording. */
static bool replay_standing(struct window *window, struct replay *replay, bool ends,
			    struct error *err)
{
	struct segment segment;
	struct pen pen;

	if (!pen_open(&pen, window->catalog, &segment, err))
		return false;
	vec_each(standing, &window->standing) {
		struct event event = *standing;

		event.time_ns = MIN(MAX(event.time_ns, replay->since_ns), replay->until_ns);
		if (event.kind == EVENT_CAPTURE_BEGIN)
			event.capture_begin.wall_ns += event.time_ns - standing->time_ns;
		if (!ends)
			pen_write(&pen, &event);
		else if (event.kind == EVENT_JVM)
			pen_write(&pen,
				  &(struct event){ EVENT_JVM_END, event.thread, replay->until_ns,
						   .jvm_end.watched_ns =
							   replay->until_ns - event.time_ns });
	}
	if (ends)
		pen_write(&pen, &(struct event){ EVENT_CAPTURE_END, .time_ns = replay->until_ns });

	bool replayed = pen_close(&pen, err) && replay_segment(&segment, replay, err);

	close(segment.fd);
	return replayed;
}

bool window_replay(struct window *window, struct period period, struct stream *into,
		   struct error *err)
{
	struct replay replay = { into, MAX(period.since_ns, window->dropped_until_ns),
				 MIN(period.until_ns, clock_now_ns()) };

	window_seal(window);
	if (!replay_standing(window, &replay, false, err))
		return false;
	vec_each(segment, &window->segments)
		if (segment->end_ns >= replay.since_ns && !replay_segment(segment, &replay, err))
			return false;
	return replay_standing(window, &replay, true, err);
}
