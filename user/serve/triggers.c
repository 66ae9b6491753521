#include "serve/triggers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "recording/recording.h"
#include "util/clock.h"
#include "util/user_file.h"

/* By then the summaries and samples from around the trigger have arrived. */
constexpr u64 AFTERMATH_NS = NS_PER_S;
/* Triggers that follow a recording this closely share the next one. */
constexpr u64 REST_NS = 10 * NS_PER_S;
/* The names sort by time. */
#define NAME_PATTERN "phasetrace-[0-9]*Z.ptr"

struct triggers {
	struct trigger_settings settings;
	const struct catalog *catalog;
	struct window *window;
	char *reason; /* Of the recording that is pending, or nullptr. */
	u64 due_ns;
	u64 rested_ns;
};

static void schedule(struct triggers *triggers, char *reason, u64 not_before_ns)
{
	u64 due_ns = MAX(clock_now_ns() + AFTERMATH_NS, not_before_ns);

	if (triggers->reason && triggers->due_ns <= due_ns) {
		free(reason);
		return;
	}
	free(triggers->reason);
	triggers->reason = reason;
	triggers->due_ns = due_ns;
}

static void on_slow(struct triggers *triggers, u32 name, u64 duration_ns)
{
	if (!triggers->reason)
		schedule(triggers,
			 xasprintf("%s took %.3f ms", catalog_string(triggers->catalog, name),
				   (double)duration_ns / NS_PER_MS),
			 triggers->rested_ns);
}

static void consume(void *self, const struct event *event)
{
	struct triggers *triggers = self;
	u64 slow_pause_ns = triggers->settings.slow_pause_ns;

	if (event->kind == EVENT_SLOW_CALL)
		on_slow(triggers, nest_name(triggers->catalog, event->slow_call.nest),
			event->slow_call.duration_ns);
	else if (event->kind == EVENT_GC_PAUSE && slow_pause_ns &&
		 event->gc_pause.duration_ns >= slow_pause_ns)
		on_slow(triggers, event->gc_pause.name, event->gc_pause.duration_ns);
}

struct triggers *triggers_new(const struct trigger_settings *settings, struct stream *stream,
			      struct window *window, struct error *err)
{
	if (!user_directory_make(settings->directory, err))
		return nullptr;

	struct triggers *triggers = xmalloc(sizeof(*triggers));

	*triggers = (struct triggers){ *settings, stream->catalog, window };
	stream_add_sink(stream, (struct sink){ consume, triggers });
	return triggers;
}

void triggers_free(struct triggers *triggers)
{
	if (triggers)
		free(triggers->reason);
	free(triggers);
}

void triggers_request(struct triggers *triggers)
{
	schedule(triggers, xstrdup("a signal asked for it"), 0);
}

bool triggers_due(const struct triggers *triggers, u64 now_ns)
{
	return triggers->reason && now_ns >= triggers->due_ns;
}

static int is_recording(const struct dirent *entry)
{
	return !fnmatch(NAME_PATTERN, entry->d_name, 0);
}

/* Deletes the oldest, but never the newest, however large. */
static void keep_to_budget(const struct trigger_settings *settings)
{
	scoped_fd directory = open(settings->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return;

	scoped_free struct dirent **entries = nullptr;
	int count = scandirat(directory, ".", &entries, is_recording, alphasort);
	u64 bytes = 0;
	struct stat status;

	for (int i = count - 1; i >= 0; i--) {
		if (!fstatat(directory, entries[i]->d_name, &status, AT_SYMLINK_NOFOLLOW))
			bytes += status.st_size;
		if (bytes > settings->budget_bytes && i < count - 1)
			unlinkat(directory, entries[i]->d_name, 0);
		free(entries[i]);
	}
}

static char *new_path(const char *directory)
{
	u64 now_ns = clock_read_ns(CLOCK_REALTIME);
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S",
		 gmtime_r(&(time_t){ now_ns / NS_PER_S }, &(struct tm){}));
	return xasprintf("%s/phasetrace-%s.%09lluZ.ptr", directory, stamp, now_ns % NS_PER_S);
}

static bool write_window(struct triggers *triggers, const char *path, const char *reason,
			 struct error *err)
{
	struct stream *stream = stream_new();
	struct recording_writer *writer = recording_create(path, stream, err);
	bool replayed = writer && window_replay(triggers->window, WHOLE_WINDOW, stream, err);

	if (replayed)
		stream_note(stream, "This flight recording was written because %s.", reason);

	bool closed = recording_close(writer, replayed ? err : &(struct error){});

	stream_free(stream);
	return replayed && closed;
}

char *triggers_write(struct triggers *triggers, struct error *err)
{
	scoped_free char *reason = take(triggers->reason);
	scoped_free char *path = new_path(triggers->settings.directory);
	/* Whoever watches the directory must never pick up half a file. */
	scoped_free char *partial = xasprintf("%s.part", path);

	triggers->rested_ns = clock_now_ns() + REST_NS;
	if (write_window(triggers, partial, reason, err) &&
	    (!rename(partial, path) || error_set(err, errno, "cannot write %s", path))) {
		keep_to_budget(&triggers->settings);
		return take(path);
	}
	unlink(partial);
	return nullptr;
}
