#include <errno.h>

#include "cli/tracing.h"
#include "hotspot/jvm_source.h"
#include "process/privileges.h"
#include "serve/http.h"
#include "serve/triggers.h"
#include "serve/upkeep.h"
#include "util/clock.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"
constexpr int DEFAULT_HZ = 19;
constexpr struct window_limits DEFAULT_WINDOW = { 60 * NS_PER_S, 32 << 20 };
constexpr int DEFAULT_DISK_BUDGET = 256 << 20;
constexpr u64 LEAST_WINDOW_NS = 2 * NS_PER_S;

enum {
	OPTION_LISTEN = 0x5600,
	OPTION_TOKEN_FILE,
	OPTION_NO_JVM,
	OPTION_WINDOW,
	OPTION_WINDOW_SIZE,
	OPTION_RECORD_DIR,
	OPTION_SLOW_PAUSE,
	OPTION_DISK_BUDGET,
};

struct serve_options {
	struct tracing tracing;
	const char *address;
	char *token;
	bool no_jvm;
	struct window_limits window;
	struct trigger_settings triggers;
};

struct server {
	struct consumer consumer;
	const struct serve_options *options;
	struct stream *stream;
	struct capture *capture;
	struct listener listener;
	struct window *window;
	struct metrics *metrics;
	struct triggers *triggers;
	struct http *http;
	struct upkeep upkeep;
};

static bool begin(struct consumer *consumer, struct stream *stream, struct error *err)
{
	struct server *server = (struct server *)consumer;
	const struct serve_options *options = server->options;

	if (!listener_open(&server->listener, options->address, options->token, err))
		return false;
	server->stream = stream;
	server->window = window_new(stream, options->window);
	server->metrics = metrics_new(stream);
	if (options->triggers.directory &&
	    !(server->triggers = triggers_new(&options->triggers, stream, server->window, err)))
		return false;
	server->http = http_start(
		&server->listener,
		(struct http_content){ server->metrics, server->window, options->window.length_ns },
		err);
	return server->http &&
	       privileges_drop(server->triggers, options->tracing.target.command, err);
}

static void started(struct consumer *consumer, struct capture *capture)
{
	struct server *server = (struct server *)consumer;
	scoped_free char *target = target_describe(capture_target(capture));

	server->capture = capture;
	capture_watch(capture, http_fd(server->http), http_run, server->http);
	cli_say("tracing %s; serving on %s", target, server->listener.url);
}

static void write_recording_if_due(struct server *server, u64 now_ns)
{
	struct error err;

	if (!server->triggers || !triggers_due(server->triggers, now_ns))
		return;

	scoped_free char *path = triggers_write(server->triggers, &err);

	metrics_count_recording(server->metrics, path);
	if (path)
		cli_say("wrote %s", path);
	else
		cli_fail(&err);
}

static void tick(struct consumer *consumer, u64 now_ns)
{
	struct server *server = (struct server *)consumer;
	struct error err;

	metrics_tick(server->metrics, now_ns);
	http_run(server->http);
	write_recording_if_due(server, now_ns);
	upkeep_tick(&server->upkeep, server->stream->catalog, server->window, now_ns);
	if (!window_tick(server->window, now_ns, &err))
		capture_abort(server->capture, &err);
}

static void on_user_signal(struct consumer *consumer)
{
	struct server *server = (struct server *)consumer;

	if (server->triggers)
		triggers_request(server->triggers);
	else
		cli_say("there is nowhere to write a recording; start with --record-dir");
}

static bool finish(struct consumer *consumer, bool has_results)
{
	struct server *server = (struct server *)consumer;

	write_recording_if_due(server, UINT64_MAX);
	http_stop(server->http);
	triggers_free(server->triggers);
	metrics_free(server->metrics);
	window_free(server->window);
	upkeep_free(&server->upkeep);
	listener_close(&server->listener);
	return true;
}

static char *read_token(const char *path)
{
	scoped_file *file = fopen(path, "re");
	char *token = nullptr;
	struct error err;

	if (file && fscanf(file, " %ms", &token) == 1)
		return token;
	error_set(&err, file ? 0 : errno, "cannot read a token from %s", path);
	error_advise(&err, "put a long random word in it");
	cli_usage_error(&err);
}

static void check_options(const struct serve_options *options)
{
	bool has_trigger = options->triggers.slow_pause_ns || options->tracing.slow_ns;

	if (options->window.length_ns < LEAST_WINDOW_NS)
		cli_refuse("--window takes 2s or more");
	if (has_trigger && !options->triggers.directory)
		cli_refuse("a threshold has nowhere to write its recordings; give --record-dir");
}

static const struct argp serve_argp;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct serve_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		tracing_share_input(state, &serve_argp);
		return 0;
	case 'd':
		options->tracing.duration_ns = MAX(cli_duration(argument), 1);
		return 0;
	case OPTION_LISTEN:
		options->address = argument;
		return 0;
	case OPTION_TOKEN_FILE:
		free(options->token);
		options->token = read_token(argument);
		return 0;
	case OPTION_NO_JVM:
		options->no_jvm = true;
		return 0;
	case OPTION_WINDOW:
		options->window.length_ns = cli_duration(argument);
		return 0;
	case OPTION_WINDOW_SIZE:
		options->window.bytes = cli_size("--window-size", argument);
		return 0;
	case OPTION_RECORD_DIR:
		options->triggers.directory = argument;
		return 0;
	case OPTION_SLOW_PAUSE:
		options->triggers.slow_pause_ns = MAX(cli_duration(argument), 1);
		return 0;
	case OPTION_DISK_BUDGET:
		options->triggers.budget_bytes = cli_size("--disk-budget", argument);
		return 0;
	case ARGP_KEY_END:
		check_options(options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ .doc = "The server:", .group = 4 },
	{ "listen", OPTION_LISTEN, "ADDR:PORT",
	  .doc = "Where to listen (default: " DEFAULT_ADDRESS ")" },
	{ "token-file", OPTION_TOKEN_FILE, "FILE",
	  .doc = "Answer only those who give this token, or PHASETRACE_TOKEN's. Any address but loopback needs one" },
	{ "no-jvm", OPTION_NO_JVM, .doc = "Put no probes into the JVMs of the target" },
	{ "duration", 'd', "DURATION", .doc = "Stop after this long" },
	{ .doc = "The flight recorder:", .group = 5 },
	{ "window", OPTION_WINDOW, "DURATION",
	  .doc = "How far back to keep events (default: 60s)" },
	{ "window-size", OPTION_WINDOW_SIZE, "SIZE",
	  .doc = "The memory that they may take (default: 32M)" },
	{ "record-dir", OPTION_RECORD_DIR, "DIR",
	  .doc = "Write them there after a slow call or pause, and on SIGUSR1" },
	{ "slow-pause", OPTION_SLOW_PAUSE, "DURATION",
	  .doc = "The threshold for GC pauses (default: that of --slow)" },
	{ "disk-budget", OPTION_DISK_BUDGET, "SIZE",
	  .doc = "Delete the oldest recordings beyond this (default: 256M)" },
	{},
};

static const struct argp serve_argp = {
	.options = own_options,
	.parser = parse,
	.args_doc = "[PHASE...] TARGET",
	.doc = "Trace continuously, at 19 samples a second, for Prometheus and for profile stores.\v"
	       "It serves /metrics, /debug/pprof/profile?seconds=N, /healthz, and at / the report of "
	       "the window.\n\n"
	       "Examples:\n"
	       "  phasetrace serve -a\n"
	       "  phasetrace serve --name postgres ExecutorRun --slow 2s --record-dir slow\n"
	       "  phasetrace serve --listen 0.0.0.0:9747 --token-file /etc/phasetrace/token -a",
	.children =
		(const struct argp_child[]){
			{ &target_argp }, { &phase_argp }, { &sampling_argp }, {} },
};

int serve_main(int argc, char **argv)
{
	const char *token = getenv("PHASETRACE_TOKEN");
	struct serve_options options = {
		.tracing = { .sample = true, .sampler.hz = DEFAULT_HZ },
		.address = DEFAULT_ADDRESS,
		.token = token && *token ? xstrdup(token) : nullptr,
		.window = DEFAULT_WINDOW,
		.triggers.budget_bytes = DEFAULT_DISK_BUDGET,
	};
	struct tracing *tracing = &options.tracing;
	struct server server = { { begin, started, tick, on_user_signal, finish },
				 &options,
				 .listener.fd = -1 };

	/* Our command has no business with it. */
	unsetenv("PHASETRACE_TOKEN");
	tracing_parse(tracing, &serve_argp, argc, argv);
	options.triggers.slow_pause_ns = options.triggers.slow_pause_ns ?: tracing->slow_ns;
	if (tracing->phases.count)
		tracing->scheduler.flags |= SCHEDULING_SPLITS;
	tracing->has_runtime_cycles = !options.no_jvm;
	if (!options.no_jvm)
		vec_push(&tracing->sources,
			 jvm_source_new(&(struct jvm_settings){ .is_optional = true }));

	int status = tracing_run(tracing, &server.consumer);

	free(options.token);
	return status;
}
