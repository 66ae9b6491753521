#include "cli/tracing.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "cli/reporting.h"
#include "hotspot/stacks/java_source.h"

struct run {
	struct tracing *tracing;
	struct stream *stream;
	struct command *command;
	struct capture *capture;
	struct consumer *consumer;
	int signal_fd;
	int stop_requests;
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

static bool add_sources(struct tracing *tracing, struct error *err)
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
	if (scheduler->flags && !add_source(tracing, scheduler_new(scheduler, err)))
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
static int catch_signals(const struct consumer *consumer)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	if (consumer->on_user_signal)
		sigaddset(&signals, SIGUSR1);
	/* Under nohup it is ignored, and has to stay so. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&signals, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Waits for a signal, and counts it if it asks us to stop. */
static void take_signal(struct run *run)
{
	struct signalfd_siginfo signal;
	int status;

	if (read(run->signal_fd, &signal, sizeof(signal)) < 0 || signal.ssi_signo == SIGCHLD)
		return;
	if (signal.ssi_signo == SIGUSR1) {
		if (run->capture)
			run->consumer->on_user_signal(run->consumer);
		return;
	}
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
	struct consumer *consumer = context;

	consumer->tick(consumer, now_ns);
}

static bool start(struct run *run, struct error *err)
{
	struct tracing *tracing = run->tracing;

	if (tracing->target.command && !(run->command = command_fork(tracing->target.command, err)))
		return false;
	run->signal_fd = catch_signals(run->consumer);
	if (!capture_check_host(err) || !add_sources(tracing, err) ||
	    !run->consumer->begin(run->consumer, run->stream, err))
		return false;

	struct capture_settings settings = { &tracing->target, run->command, tracing->duration_ns,
					     tracing->buffer_bytes };

	run->capture = capture_start(&settings, &tracing->sources, run->stream, err);
	if (!run->capture)
		return false;
	capture_watch(run->capture, run->signal_fd, on_signal, run);
	run->consumer->started(run->consumer, run->capture);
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

static int trace(struct run *run)
{
	struct error err;
	bool captured = capture_run(run->capture, on_tick, run->consumer, &err);
	bool ran = !run->command || command_check_exec(run->command, &err);
	bool cancelled = capture_was_cancelled(run->capture);
	int status = 0;

	/* No sink may hear of an event once its consumer has finished. */
	vec_free(&run->stream->sinks);

	bool finished = run->consumer->finish(run->consumer, ran && !cancelled);

	capture_free(take(run->capture));
	if (!captured || !ran)
		cli_fail(&err);
	if (run->command && !cancelled && !run->stop_requests &&
	    !command_has_exited(run->command, &status))
		cli_say("tracing has ended; waiting for the command to exit");
	if (run->command)
		status = await_command(run);
	return cancelled || (!status && !(captured && finished)) ? EXIT_FAILURE : status;
}

int tracing_run(struct tracing *tracing, struct consumer *consumer)
{
	struct run run = { tracing, stream_new(), .consumer = consumer, .signal_fd = -1 };
	struct error err;
	int status;

	if (start(&run, &err)) {
		status = trace(&run);
	} else {
		consumer->finish(consumer, false);
		status = cli_fail(&err);
	}
	command_free(run.command);
	drop_fd(&run.signal_fd);
	tracing_free(tracing);
	stream_free(run.stream);
	return status;
}
