#include "cli/live_report.h"

#include "cli/progress.h"
#include "cli/reporting.h"
#include "recording/recording.h"

struct live_report {
	struct consumer consumer;
	struct tracing *tracing;
	struct capture *capture;
	struct recording_writer *recording;
	struct progress progress;
	bool recording_failed;
};

static bool begin(struct consumer *consumer, struct stream *stream, struct error *err)
{
	struct live_report *live = (struct live_report *)consumer;
	const struct tracing *tracing = live->tracing;

	progress_begin(&live->progress, stream);
	if (!reporting_begin(tracing->reporting, stream, err))
		return false;
	return !tracing->recording_path ||
	       (reporting_spares(tracing->reporting, tracing->recording_path, err) &&
		(live->recording = recording_create(tracing->recording_path, stream, err)));
}

static void started(struct consumer *consumer, struct capture *capture)
{
	const struct target *target = capture_target(capture);
	scoped_free char *words = target_describe(target);

	((struct live_report *)consumer)->capture = capture;
	if (!target->command)
		cli_say("tracing %s; Ctrl-C prints the report", words);
}

static bool is_recording(const struct live_report *live)
{
	return live->recording && !live->recording_failed;
}

static void tick(struct consumer *consumer, u64 now_ns)
{
	struct live_report *live = (struct live_report *)consumer;
	struct error err;

	progress_erase(&live->progress);
	if (is_recording(live) && !recording_flush(live->recording, &err))
		live->recording_failed = cli_fail(&err);
	/* With nowhere to put results, as after `| head`, the probes only cost the target. */
	if (!reporting_tick(live->tracing->reporting, now_ns) && !is_recording(live))
		capture_end(live->capture);
	progress_draw(&live->progress, now_ns);
}

static bool finish(struct consumer *consumer, bool has_results)
{
	struct live_report *live = (struct live_report *)consumer;
	bool failed = live->recording_failed;
	struct error err;

	progress_erase(&live->progress);
	if (!recording_close(take(live->recording), &err) && !failed)
		failed = cli_fail(&err);
	if (has_results && !reporting_finish(live->tracing->reporting, &err))
		failed = cli_fail(&err);
	return !failed;
}

int tracing_report(struct tracing *tracing)
{
	struct live_report live = { { begin, started, tick, .finish = finish }, tracing };

	tracing->spans.send_every_span |= reporting_wants_timeline(tracing->reporting);
	return tracing_run(tracing, &live.consumer);
}
