#include "cli/cli.h"
#include "host/checks.h"

struct tally {
	u32 by_verdict[HOST_UNTRIED + 1];
};

static void print_finding(void *context, const struct host_finding *finding)
{
	static const char *const marks[] = {
		[HOST_OK] = "ok",
		[HOST_LIMITED] = "limited",
		[HOST_BROKEN] = "BROKEN",
		[HOST_UNTRIED] = "unknown",
	};

	((struct tally *)context)->by_verdict[finding->verdict]++;
	printf("%-8s %-14s %s\n", marks[finding->verdict], finding->subject, finding->text);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG)
		cli_refuse("doctor examines the host, not '%s'; run it without arguments",
			   argument);
	return ARGP_ERR_UNKNOWN;
}

int doctor_main(int argc, char **argv)
{
	static const struct argp argp = {
		.parser = parse,
		.doc = "Try what tracing needs on this host, and say how to fix what is missing.\v"
		       "Run it as you would run the other commands. The exit status is 1 if timing or "
		       "sampling cannot work.",
	};
	struct tally tally = {};

	command_line_parse(&argp, argc, argv, nullptr);
	host_examine(print_finding, &tally);
	if (tally.by_verdict[HOST_BROKEN]) {
		puts("\nFix what is BROKEN, and run this again. Reports from recordings work as it is.");
		return EXIT_FAILURE;
	}
	printf("\nTiming and sampling work%s.\n",
	       tally.by_verdict[HOST_LIMITED] ? ", with the limits above" : "");
	return EXIT_SUCCESS;
}
