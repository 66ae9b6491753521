#include "cli/tracing.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "cli/progress.h"
#include "cli/reporting.h"
#include "hotspot/stacks/java_source.h"
#include "recording/recording.h"

struct run {
	struct tracing *tracing;
	struct stream *stream;
	struct command *command;
	struct capture *capture;
	struct recording_writer *recording;
	struct progress progress;
	int signal_fd;
	int stop_requests;
	bool recording_failed;
};

static void say_waiting(const struct error *missing)
{
	scoped_free char *line = error_line(missing);

	cli_say("%s (waiting for a library or process that has it)", line);
}

static bool add_source(struct tracing *tracing, struct source *source)
{
	if (source)
		vec_push(&tracing->sources, source);
	return source;
}

bool tracing_add_sources(struct tracing *tracing, struct error *err)
{
	struct scheduler_settings *scheduler = &tracing->scheduler;
	bool explains = scheduler->flags & SCHEDULING_EXPLAINS;

	tracing->spans.phases = &tracing->phases;
	tracing->spans.on_waiting = say_waiting;
	tracing->spans.explains = explains;
	tracing->sampler.only_in_phases = !tracing->sample && !tracing->has_runtime_cycles;
	scheduler->hz = tracing->sampler.hz;
	if (explains && tracing->has_runtime_cycles)
		scheduler->flags |= SCHEDULING_EVERY_WAIT;

	/* It has to see each record before those that resolve its stack. */
	add_source(tracing, java_source_new());
	if (tracing->phases.count)
		add_source(tracing, span_source_new(&tracing->spans, &tracing->target));
	if ((scheduler->flags || scheduler->counters) &&
	    !add_source(tracing, scheduler_new(scheduler, err)))
		return false;
	return !(tracing->sample || explains) ||
	       add_source(tracing, sampler_new(&tracing->sampler, err));
}

void tracing_free(struct tracing *tracing)
{
	vec_each(source, &tracing->sources)
		(*source)->free(*source);
	vec_free(&tracing->sources);
	reporting_free(tracing->reporting);
	phase_specs_free(&tracing->phases);
	target_free(&tracing->target);
}

/* A full disk or a closed pipe must fail a write, not end us before the report. */
static int catch_signals(void)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	/* Under nohup it is ignored, and has to stay so. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&signals, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Waits for a signal, and counts it if it asks us to stop. */
static void take_signal(struct run *run)
{
	struct signalfd_siginfo signal;
	int status;

	if (read(run->signal_fd, &signal, sizeof(signal)) < 0 || signal.ssi_signo == SIGCHLD)
		return;
	run->stop_requests++;
	/* What a terminal sends reaches the command by itself. */
	if (run->command && signal.ssi_code != SI_KERNEL &&
	    !command_has_exited(run->command, &status))
		kill(command_pid(run->command), signal.ssi_signo);
}

static void on_signal(void *context)
{
	struct run *run = context;

	take_signal(run);
	if (run->stop_requests)
		capture_end(run->capture);
}

static void on_tick(void *context, u64 now_ns)
{
	struct run *run = context;
	struct error err;

	progress_erase(&run->progress);
	if (run->recording && !run->recording_failed && !recording_flush(run->recording, &err)) {
		run->recording_failed = true;
		cli_fail(&err);
	}
	reporting_tick(run->tracing->reporting, now_ns);
	progress_draw(&run->progress, now_ns);
}

static bool start(struct run *run, struct error *err)
{
	struct tracing *tracing = run->tracing;

	tracing->spans.send_every_span |= reporting_wants_timeline(tracing->reporting);
	if (tracing->target.command && !(run->command = command_fork(tracing->target.command, err)))
		return false;
	run->signal_fd = catch_signals();
	if (!capture_check_host(err) || !tracing_add_sources(tracing, err) ||
	    !reporting_begin(tracing->reporting, run->stream, err))
		return false;
	if (tracing->recording_path &&
	    (!reporting_spares(tracing->reporting, tracing->recording_path, err) ||
	     !(run->recording = recording_create(tracing->recording_path, run->stream, err))))
		return false;

	struct capture_settings settings = { &tracing->target, run->command, tracing->duration_ns,
					     tracing->buffer_bytes };

	run->capture = capture_start(&settings, &tracing->sources, run->stream, err);
	if (!run->capture)
		return false;
	capture_watch(run->capture, run->signal_fd, on_signal, run);
	if (!run->command) {
		scoped_free char *target = target_describe(&tracing->target);

		cli_say("tracing %s; Ctrl-C prints the report", target);
	}
	progress_begin(&run->progress, run->stream);
	return true;
}

/* The command is the user's to end. A second Ctrl-C leaves it running. */
static int await_command(struct run *run)
{
	int status;

	while (!command_has_exited(run->command, &status)) {
		if (run->stop_requests > 1)
			return EXIT_FAILURE;
		take_signal(run);
	}
	return status;
}

static int trace_and_report(struct run *run)
{
	struct error err, capture_err;
	bool captured = capture_run(run->capture, on_tick, run, &capture_err);
	bool cancelled = capture_was_cancelled(run->capture), failed = !captured;

	progress_erase(&run->progress);
	if (run->command && !command_check_exec(run->command, &err)) {
		cli_fail(&err);
		return await_command(run);
	}
	if (!recording_close(take(run->recording), &err) && !run->recording_failed)
		failed = cli_fail(&err);
	if (!cancelled && !reporting_finish(run->tracing->reporting, &err))
		failed = cli_fail(&err);
	if (!captured)
		cli_fail(&capture_err);
	capture_free(take(run->capture));

	int status = 0;

	if (run->command && !cancelled && !run->stop_requests &&
	    !command_has_exited(run->command, &status))
		cli_say("tracing has ended; waiting for the command to exit");
	if (run->command)
		status = await_command(run);
	if (cancelled || (!status && (failed || run->recording_failed)))
		return EXIT_FAILURE;
	return status;
}

int tracing_run(struct tracing *tracing)
{
	struct run run = { .tracing = tracing, .stream = stream_new(), .signal_fd = -1 };
	struct error err;
	int status = start(&run, &err) ? trace_and_report(&run) : cli_fail(&err);

	capture_free(run.capture);
	recording_close(run.recording, &err);
	command_free(run.command);
	drop_fd(&run.signal_fd);
	tracing_free(tracing);
	stream_free(run.stream);
	return status;
}
