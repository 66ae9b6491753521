#include "output/text/writer.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <wchar.h>

#include "util/text.h"

#define ERASE_LINE "\033[K"
constexpr int LEAST_WRAP_COLUMNS = 8;

static const char *const style_codes[] = {
	[STYLE_BOLD] = "1",	[STYLE_DIM] = "2",  [STYLE_ACCENT] = "36",
	[STYLE_WARNING] = "33", [STYLE_BAD] = "31", [STYLE_GOOD] = "32",
};

/* Returns the size of the first character, and adds its width to `columns`. */
static size_t measure_character(const char *printable, size_t *columns)
{
	static locale_t utf8;
	wchar_t character = 0;

	if (isascii(*printable)) {
		++*columns;
		return 1;
	}
	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);

	locale_t previous = uselocale(utf8);
	int size = mbtowc(&character, printable, MB_CUR_MAX);
	int width = wcwidth(character);

	uselocale(previous);
	*columns += width < 0 ? 1 : width;
	return MAX(size, 1);
}

size_t text_columns(const char *printable)
{
	size_t columns = 0;

	while (*printable)
		printable += measure_character(printable, &columns);
	return columns;
}

size_t text_fitting_size(const char *printable, size_t columns)
{
	size_t size = 0, used = 0;

	while (printable[size]) {
		size_t next = measure_character(printable + size, &used);

		if (used > columns)
			break;
		size += next;
	}
	return size;
}

void text_put(struct text_writer *out, enum text_style style, const char *printable, size_t size)
{
	if (out->options.colour && style != STYLE_PLAIN && size)
		fprintf(out->file, "\033[%sm%.*s\033[m", style_codes[style], (int)size, printable);
	else
		fwrite_unlocked(printable, 1, size, out->file);
	out->begun = true;
}

void text_gap(struct text_writer *out)
{
	/* A progress line may be showing where the cursor is. */
	if (out->options.height && out->options.colour)
		fputs(ERASE_LINE, out->file);
	if (out->begun)
		putc('\n', out->file);
}

/* The size of the part of `rest` that goes on a line with this indent. */
static size_t wrapped_size(const struct text_writer *out, const char *rest, size_t indent)
{
	if (out->options.width < indent + LEAST_WRAP_COLUMNS)
		return strlen(rest);

	size_t size = text_fitting_size(rest, out->options.width - indent);

	/* A figure stays with its unit. */
	for (size_t end = size; rest[size] && end > 0; end--)
		if (rest[end] == ' ' && !isdigit((u8)rest[end - 1]))
			return end;
	return size;
}

static void print_wrapped(struct text_writer *out, u32 level, enum text_style style,
			  const char *format, va_list arguments)
{
	scoped_free char *line = xvasprintf(format, arguments);
	scoped_free char *printable = text_printable(line);
	size_t indent = level * TEXT_INDENT;

	for (const char *rest = printable; *rest; indent = (level + 1) * TEXT_INDENT) {
		size_t size = wrapped_size(out, rest, indent);

		fprintf(out->file, "%*s", (int)indent, "");
		text_put(out, style, rest, size);
		putc('\n', out->file);
		rest += size + strspn(rest + size, " ");
	}
}

void text_heading(struct text_writer *out, const char *format, ...)
{
	va_list arguments;

	text_gap(out);
	va_start(arguments, format);
	print_wrapped(out, 0, STYLE_BOLD, format, arguments);
	va_end(arguments);
}

void text_line(struct text_writer *out, u32 level, enum text_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_wrapped(out, level, style, format, arguments);
	va_end(arguments);
}
