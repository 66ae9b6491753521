#include "cli/live_report.h"

static const struct argp time_argp;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		tracing_share_input(state, &time_argp);
	return ARGP_ERR_UNKNOWN;
}

static const struct argp time_argp = {
	.parser = parse,
	.args_doc = "PHASE... TARGET",
	.doc = "Time functions, or the stretch between two points, on every thread.\v"
	       "A PHASE is [NAME=][OBJECT:]FUNCTION, or NAME=BEGIN..END where a point may be "
	       "usdt:PROVIDER:NAME. After a comma it can take worker=arg0, items=ret, name=arg1, "
	       "by=arg0, if=arg2>4096, key=arg0 or slow=5ms.\n\n"
	       "Examples:\n"
	       "  phasetrace time deflate crc32 -- pigz -k big.tar\n"
	       "  phasetrace time -d 10s libc:malloc -p 812\n"
	       "  phasetrace time --cycle run_batch 'work,worker=arg0' -- ./server\n"
	       "  phasetrace time --sample 'Parser::*' -- ./compiler main.c",
	.children = (const struct argp_child[]){ { &target_argp },
						 { &phase_argp },
						 { &sampling_argp },
						 { &capture_argp },
						 {} },
};

int time_main(int argc, char **argv)
{
	struct tracing tracing = {};

	tracing_parse(&tracing, &time_argp, argc, argv);
	if (tracing.phases.count)
		return tracing_report(&tracing);
	cli_say("there is no phase to time; name a function, as in `phasetrace time malloc -- ls`");
	tracing_free(&tracing);
	return EXIT_USAGE;
}
