#include <strings.h>

#include "output/format.h"

static const struct format *const formats[] = {
	&text_format, &json_format,	&folded_format, &html_format,	    &pprof_format,
	&jfr_format,  &perfetto_format, &csv_format,	&json_lines_format,
};

char *format_names(bool for_diff)
{
	char *names = xstrdup(formats[0]->name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		if (!for_diff || formats[i]->diff)
			names = reconcat(names, names, ", ", formats[i]->name, nullptr);
	return names;
}

const struct format *format_named(const char *name, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcasecmp(name, formats[i]->name) == 0)
			return formats[i];

	scoped_free char *names = format_names(false);

	error_set(err, 0, "'%s' is not a format", name);
	error_advise(err, "choose one of %s", names);
	return nullptr;
}

static bool has_extension(const char *path, const char *extension)
{
	return extension && strlen(path) >= strlen(extension) &&
	       strcasecmp(path + strlen(path) - strlen(extension), extension) == 0;
}

const struct format *format_for_path(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(formats); i++)
		for (size_t j = 0; j < ARRAY_SIZE(formats[i]->extensions); j++)
			if (has_extension(path, formats[i]->extensions[j]))
				return formats[i];
	return &text_format;
}

void format_consume(const struct format *format, struct output *output, const struct event *event)
{
	if (output->analysis)
		analysis_consume(output->analysis, event);
	if (format->consume)
		format->consume(output, event);
}

void format_finish(const struct format *format, struct output *output)
{
	if (output->analysis)
		analysis_finish(output->analysis);
	format->finish(output);
}
