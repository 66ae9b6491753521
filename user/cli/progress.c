#include "cli/progress.h"

#include "util/clock.h"

#define ERASE_LINE "\r\033[K"

static void count(void *self, const struct event *event)
{
	struct progress *progress = self;

	progress->samples += event->kind == EVENT_SAMPLE;
	progress->cycles += event->kind == EVENT_CYCLE_END;
	if (event->kind == EVENT_SUMMARY)
		progress->spans += event->summary.count;
	if (event->kind == EVENT_LOSS)
		progress->lost += event->loss.samples + event->loss.events;
}

void progress_begin(struct progress *progress, struct stream *stream)
{
	*progress = (struct progress){
		.enabled = isatty(STDERR_FILENO) && !text_equal(getenv("TERM") ?: "", "dumb"),
		.start_ns = clock_now_ns(),
	};
	if (progress->enabled)
		stream_add_sink(stream, (struct sink){ count, progress });
}

static void draw_count(u64 count, const char *noun)
{
	if (count)
		fprintf(stderr, ", %llu %s", count, noun);
}

void progress_draw(struct progress *progress, u64 now_ns)
{
	/* In the background, the terminal is another job's. */
	if (!progress->enabled || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, ERASE_LINE "phasetrace: %llu s", (now_ns - progress->start_ns) / NS_PER_S);
	draw_count(progress->spans, "spans");
	draw_count(progress->cycles, "cycles");
	draw_count(progress->samples, "samples");
	draw_count(progress->lost, "lost");
	/* Whatever the command prints next then overwrites the line, instead of trailing it. */
	fputs("\r", stderr);
	progress->drawn = true;
}

void progress_erase(struct progress *progress)
{
	if (progress->drawn)
		fputs(ERASE_LINE, stderr);
	progress->drawn = false;
}
