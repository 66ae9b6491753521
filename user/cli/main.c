#include <fcntl.h>

#include "cli/cli.h"

#define VERSION "0.1.0"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "time", time_main, "Time functions or pairs of probe points, with worker tables" },
	{ "sample", sample_main, "Sample stacks" },
	{ "jvm", jvm_main, "Report a JVM's GC worker tables, safepoints and compilations" },
	{ "report", report_main, "Make any report from recordings" },
	{ "diff", diff_main, "Compare two recordings" },
	{ "list", list_main, "Show what can be probed, and how cheaply" },
	{ "serve", serve_main,
	  "Trace continuously, for Prometheus, profile stores and a flight recorder" },
	{ "doctor", doctor_main, "Check what works on this host, and how to fix the rest" },
	{ nullptr },
};

static void print_help(FILE *out)
{
	fputs("Usage: phasetrace COMMAND [OPTION...]\n\n", out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\nExamples:\n"
	      "  phasetrace time deflate -- pigz -k big.tar\n"
	      "  phasetrace sample -d 10s -w run.ptr -p 812\n"
	      "  phasetrace report --format folded run.ptr\n"
	      "\n`phasetrace COMMAND --help` lists a command's options.\n"
	      "`phasetrace --version` prints the version.\n",
	      out);
}

/* Or a file of ours would become standard output. A command still finds them closed. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	drop_fd(&fd);
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && text_equal(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") ||
	    text_equal(argv[1], "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (text_equal(argv[1], "--version") || text_equal(argv[1], "-V")) {
		puts("phasetrace " VERSION);
		return EXIT_SUCCESS;
	}
	for (const struct command *command = commands; command->name; command++) {
		if (text_equal(argv[1], command->name)) {
			scoped_free char *name = xasprintf("phasetrace %s", command->name);

			argv[1] = name;
			return command->run(argc - 1, argv + 1);
		}
	}
	cli_say("'%s' is not a command; `phasetrace --help` lists them", argv[1]);
	return EXIT_USAGE;
}
