/* What the subcommands share. */
#pragma once

#include "cli/command_line.h"
#include "util/error.h"

enum {
	EXIT_USAGE = 2,
};

/* Each takes "phasetrace NAME" as argv[0], and returns the exit status. */
int time_main(int argc, char **argv);
int sample_main(int argc, char **argv);
int jvm_main(int argc, char **argv);
int serve_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* One line on standard error, safe for text from a target. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);
/* Says the error, and returns EXIT_FAILURE. */
int cli_fail(const struct error *err);
/* Says what is wrong with the command line, and exits. */
[[noreturn]] void cli_usage_error(const struct error *err);
/* The same, for a mistake that the command itself finds: "what is wrong; the remedy". */
#define cli_refuse(...) (cli_say(__VA_ARGS__), exit(EXIT_USAGE))

/* The value of a numeric option, or a usage error. */
u64 cli_number(const char *option, const char *text, u64 least, u64 most);
u64 cli_size(const char *option, const char *text); /* Such as 64K, 32M or 2G. */
u64 cli_duration(const char *text);
