#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "util/clock.h"
#include "util/text.h"

void cli_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped_free char *line = xvasprintf(format, arguments);
	va_end(arguments);

	scoped_free char *printable = text_printable(line);

	/* Not through stderr, which command_line_parse() diverts. */
	dprintf(STDERR_FILENO, "phasetrace: %s\n", printable);
}

int cli_fail(const struct error *err)
{
	scoped_free char *line = error_line(err);

	cli_say("%s", line);
	return EXIT_FAILURE;
}

void cli_usage_error(const struct error *err)
{
	cli_fail(err);
	exit(EXIT_USAGE);
}

u64 cli_number(const char *option, const char *text, u64 least, u64 most)
{
	char *end;

	errno = 0;
	u64 number = strtoull(text, &end, 10);

	if (!isdigit((u8)*text) || *end || errno || number < least || number > most)
		cli_refuse("%s takes a whole number from %llu to %llu, not '%s'", option, least,
			   most, text);
	return number;
}

u64 cli_duration(const char *text)
{
	struct error err;
	u64 ns;

	if (!duration_parse(text, &ns, &err))
		cli_usage_error(&err);
	return ns;
}

u64 cli_size(const char *option, const char *text)
{
	static const char units[] = "KMG";
	char *suffix;
	u64 number = strtoull(text, &suffix, 10);
	const char *unit = *suffix && !suffix[1] ? strchr(units, toupper((u8)*suffix)) : nullptr;

	if (!isdigit((u8)*text) || !number || number > UINT32_MAX || (*suffix && !unit))
		cli_refuse("%s takes a size like 64K, 32M or 2G, not '%s'", option, text);
	return unit ? number << 10 * (unit - units + 1) : number;
}
