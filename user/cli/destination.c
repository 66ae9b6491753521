#include "cli/destination.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/user_file.h"

constexpr int DEFAULT_TOP = 20;
constexpr int MAX_TOP = 1000000;
constexpr int REPORT_MODE = 0666;
constexpr int FILE_BUFFER_BYTES = 256 << 10;

enum {
	OPTION_FORMAT = 0x400,
	OPTION_TOP,
};

static const struct argp_option options[] = {
	{ .doc = "Report:", .group = REPORT_OPTIONS_GROUP },
	{ "output", 'o', "FILE", .doc = "Write the report there, not to standard output" },
	{ "format", OPTION_FORMAT, "FORMAT", .doc = "(default: by -o's extension, else text)" },
	{ "top", OPTION_TOP, "N", .doc = "In text, the length of lists (default: 20)" },
	{},
};

/* Text in a file of such a name is a mistake that would only show after the capture. */
static const struct format *format_by_extension(const char *path)
{
	const char *extension = path ? strrchr(path, '.') : nullptr;

	if (extension && text_equal(extension, ".ptr"))
		cli_refuse("-o writes a report, and %s is a name for a recording; "
			   "save a recording with -w, and give -o another file",
			   path);
	if (extension && text_equal(extension, ".svg"))
		cli_refuse("there is no SVG format; a file that ends in .html gets a flame graph");
	return format_for_path(path);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct destination *destination = state->input;
	struct error err;

	switch (key) {
	case ARGP_KEY_INIT:
		destination->output.text.top = DEFAULT_TOP;
		return 0;
	case 'o':
		destination->path = text_equal(value, "-") ? nullptr : value;
		return 0;
	case OPTION_FORMAT:
		destination->format = format_named(value, &err);
		if (!destination->format)
			cli_usage_error(&err);
		return 0;
	case OPTION_TOP:
		destination->output.text.top = cli_number("--top", value, 1, MAX_TOP);
		return 0;
	case ARGP_KEY_END:
		destination->format = destination->format ?: format_by_extension(destination->path);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *complete_help(int key, const char *text, void *input)
{
	if (key != OPTION_FORMAT)
		return (char *)text;

	const struct destination *destination = input;
	scoped_free char *names = format_names(destination && destination->compares);

	return xasprintf("One of %s %s", names, text);
}

const struct argp destination_argp = { options, parse_option, .help_filter = complete_help };

static void fit_terminal(struct text_options *text, int fd)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	bool capable = isatty(fd) && !(terminal && text_equal(terminal, "dumb"));
	struct winsize size = {};

	ioctl(fd, TIOCGWINSZ, &size);
	text->width = size.ws_col;
	text->height = capable ? size.ws_row : 0;
	text->colour = capable && !(no_colour && *no_colour);
}

bool destination_open(struct destination *destination, struct error *err)
{
	struct output *output = &destination->output;
	int fd = destination->path ? user_file_open(destination->path, REPORT_MODE, err)
				   : STDOUT_FILENO;

	if (fd < 0)
		return false;
	output->file = destination->path ? fdopen(fd, "w") : stdout;
	if (!output->file)
		xmalloc_failed(sizeof(FILE));
	if (!isatty(fd)) {
		static char buffer[FILE_BUFFER_BYTES];

		setvbuf(output->file, buffer, _IOFBF, sizeof(buffer));
	} else if (destination->format->binary) {
		error_set(err, 0, "%s is a binary format, not for a terminal",
			  destination->format->name);
		return error_advise(err, "name a file with -o");
	}
	fit_terminal(&output->text, fd);
	return true;
}

void destination_clear(struct destination *destination)
{
	if (destination->path)
		user_file_clear(fileno(destination->output.file));
}

bool destination_flush(struct destination *destination)
{
	FILE *file = destination->output.file;

	if ((fflush(file) != 0 || ferror(file)) && !destination->write_error)
		destination->write_error = errno ?: EIO;
	return !destination->write_error;
}

bool destination_close(struct destination *destination, struct error *err)
{
	if (!destination->output.file)
		return true;
	destination_flush(destination);

	FILE *file = take(destination->output.file);

	if (destination->path && fclose(file) != 0 && !destination->write_error)
		destination->write_error = errno;
	if (!destination->write_error)
		return true;
	return error_set(err, destination->write_error, "cannot write the report to %s",
			 destination->path ?: "standard output");
}

bool destination_spares(const struct destination *destination, const char *recording,
			struct error *err)
{
	struct stat report, source;

	if (!destination->path || stat(destination->path, &report) != 0 ||
	    stat(recording, &source) != 0 || !S_ISREG(report.st_mode) ||
	    report.st_dev != source.st_dev || report.st_ino != source.st_ino)
		return true;
	error_set(err, 0, "the report would overwrite the recording %s", recording);
	return error_advise(err, "give -o another file");
}
