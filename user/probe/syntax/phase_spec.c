#include "probe/syntax/phase_spec.h"

#include <ctype.h>
#include <errno.h>

#include "probe/syntax/name_syntax.h"
#include "probe/syntax/phase_points.h"

/* The longest demangled name that a phase could match. */
constexpr int MAX_PHASE_BYTES = 16384;
constexpr int MAX_PHASES = 16384;
#define UTF8_BOM "\xef\xbb\xbf"

static void spec_free(struct phase_spec *spec)
{
	if (spec->points) {
		point_free(&spec->points->at[SIDE_BEGIN]);
		point_free(&spec->points->at[SIDE_END]);
	}
	free(spec->points);
	free(spec->text);
	free(spec->name);
	free(spec->items_name);
}

/* Not the ".." of a path, nor that of a Go closure at package level. */
static const char *find_range_dots(const char *text)
{
	name_each_unit(at, text) {
		bool in_path = text_starts(at, "../") && (at == text || strchr("/ .", at[-1]));
		bool in_closure = text_starts(at, "..func") && isdigit((u8)at[strlen("..func")]) &&
				  at > text && strstr(text, ".glob..func") == at - strlen(".glob");

		if (text_starts(at, "..") && !in_path && !in_closure)
			return at;
	}
	return nullptr;
}

static bool parse_side(struct phase_spec *spec, enum side side, const char *start, const char *end,
		       struct error *err)
{
	scoped_free char *text = copy_trimmed(start, end);

	if (find_range_dots(text))
		return error_set(err, 0, "a phase has at most two points");
	return point_parse(&spec->points->at[side], text, err);
}

static bool parse_points(struct phase_spec *spec, const char *text, struct error *err)
{
	const struct point *points = spec->points->at;
	const char *dots = find_range_dots(text), *end = strchr(text, '\0');

	if (!parse_side(spec, SIDE_BEGIN, text, dots ?: end, err) ||
	    (dots && !parse_side(spec, SIDE_END, dots + strlen(".."), end, err)))
		return false;
	spec->points->is_pair = dots != nullptr;
	spec->has_object = points[SIDE_BEGIN].object || points[SIDE_END].object;
	if (dots ? spec->name != nullptr : points[SIDE_BEGIN].kind == POINT_ENTRY)
		return true;
	error_set(err, 0, dots ? "two points need a name" : "one point has no duration");
	return error_advise(err, "write NAME=BEGIN..END");
}

static bool is_operand(const char *text)
{
	struct operand_spec operand;
	struct error ignored;

	return operand_spec_take(&text, &operand, &ignored) && !*text;
}

/* FUNCTION..FUNCTION%return is a call, and is best timed as one: frames survive exceptions. */
static void simplify_pair(struct phase_points *points)
{
	const struct point *begin = &points->at[SIDE_BEGIN], *end = &points->at[SIDE_END];

	if (points->is_pair && begin->kind == POINT_ENTRY && end->kind == POINT_RETURN &&
	    text_equal(begin->text, end->text) &&
	    text_equal(begin->object ?: "", end->object ?: "") &&
	    !points->operands[SIDE_BEGIN][OPERAND_KEY].source)
		points->is_pair = false;
}

static bool parse_spec(struct phase_spec *spec, struct error *err)
{
	const char *text = spec->text, *comma = name_find_unit(text, ',');
	scoped_free char *place = copy_trimmed(text, comma ?: strchr(text, '\0'));
	const char *equals = name_find_unit(place, '=');

	spec->points = xcalloc(1, sizeof(*spec->points));
	if (equals) {
		spec->name = copy_unquoted(place, equals);
		if (!spec->name[0])
			return error_set(err, 0, "a name is missing before '='");
		if (name_find_unit(equals + 1, '=') || is_operand(equals + 1)) {
			error_set(err, 0, "this looks like an attribute");
			return error_advise(err, "put a comma before each attribute");
		}
	}
	if (!parse_points(spec, equals ? equals + 1 : place, err) ||
	    (comma && !phase_attributes_parse(spec, comma + 1, err)))
		return false;
	simplify_pair(spec->points);
	return true;
}

/* Puts the place before the message, and keeps the remedy. */
static bool locate_error(struct error *err, const char *place)
{
	struct error inner = *err;

	error_set(err, inner.cause, "%s: %s", place, inner.what);
	return error_advise(err, "%s", inner.remedy);
}

static struct phase_spec *find_or_add(struct phase_specs *specs, const char *text,
				      struct error *err)
{
	scoped(spec_free) struct phase_spec spec = { copy_trimmed(text, strchr(text, '\0')) };

	/* A phase that is given twice must not count twice. */
	vec_each(earlier, specs) {
		if (text_equal(earlier->text, spec.text))
			return earlier;
	}
	if (specs->count == MAX_PHASES) {
		error_set(err, 0, "there are more than %d phases", MAX_PHASES);
		error_advise(err, "use wildcards");
		return nullptr;
	}
	if (strlen(text) > MAX_PHASE_BYTES) {
		error_set(err, 0, "a phase is longer than %d bytes", MAX_PHASE_BYTES);
		return nullptr;
	}
	if (!parse_spec(&spec, err)) {
		scoped_free char *place = xasprintf("in phase '%.200s'", spec.text);

		locate_error(err, place);
		return nullptr;
	}
	vec_push(specs, spec);
	spec = (struct phase_spec){};
	return vec_last(specs);
}

bool phase_specs_parse(struct phase_specs *specs, const char *text, struct error *err)
{
	return find_or_add(specs, text, err) != nullptr;
}

/* A '#' inside a name, as in {lambda()#1} or a quoted title, begins no comment. */
static void cut_comment(char *line)
{
	bool quoted = false;
	size_t braces = 0;

	for (; *line && (*line != '#' || quoted || braces); line++) {
		quoted ^= *line == '"';
		braces += (*line == '{') - (braces && *line == '}');
	}
	*line = '\0';
}

/* Ends at LF, CRLF or CR. Stops one byte past the longest phase. */
static bool read_line(FILE *file, char line[MAX_PHASE_BYTES + 2], bool *is_text)
{
	size_t length = 0;
	int byte;

	while (length <= MAX_PHASE_BYTES && (byte = getc(file)) != EOF && byte != '\n') {
		if (byte == '\r') {
			if ((byte = getc(file)) != '\n')
				ungetc(byte, file);
			break;
		}
		line[length++] = byte;
	}
	line[length] = '\0';
	*is_text = strlen(line) == length;
	return length || !(feof(file) || ferror(file));
}

static bool parse_line(struct phase_specs *specs, char *line, bool is_text, size_t *phases,
		       struct error *err)
{
	if (!is_text) {
		error_set(err, 0, "this is not text");
		return error_advise(err, "save the file as UTF-8");
	}
	if (strlen(line) > MAX_PHASE_BYTES)
		return error_set(err, 0, "the line is longer than %d bytes", MAX_PHASE_BYTES);
	if (text_starts(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	cut_comment(line);
	if (strspn(line, " \t\f\v") == strlen(line))
		return true;
	++*phases;
	return phase_specs_parse(specs, line, err);
}

bool phase_specs_read(struct phase_specs *specs, const char *path, struct error *err)
{
	scoped_file *file = fopen(path, "re");
	char line[MAX_PHASE_BYTES + 2] = "";
	size_t phases = 0;
	bool is_text;

	if (!file)
		return error_set(err, errno, "cannot open the phase file %s", path);
	for (size_t number = 1; read_line(file, line, &is_text); number++) {
		if (!parse_line(specs, line, is_text, &phases, err)) {
			scoped_free char *place = xasprintf("%s, line %zu", path, number);

			return locate_error(err, place);
		}
	}
	if (ferror(file))
		return error_set(err, errno, "cannot read the phase file %s", path);
	return phases || error_set(err, 0, "%s holds no phase", path);
}

static bool is_called(const struct phase_spec *spec, const char *text)
{
	const struct point *function = &spec->points->at[SIDE_BEGIN];
	size_t length = strlen(text);

	return (spec->name && text_equal(spec->name, text)) ||
	       (!spec->points->is_pair && text_equal(function->text, text)) ||
	       (text_starts(spec->text, text) && spec->text[length] == ',');
}

bool phase_specs_set_cycle(struct phase_specs *specs, const char *text, struct error *err)
{
	bool found = false;

	vec_each(spec, specs) {
		if (is_called(spec, text))
			found = spec->is_cycle = true;
	}
	if (found)
		return true;

	struct phase_spec *added = find_or_add(specs, text, err);

	if (added)
		added->is_cycle = true;
	return added != nullptr;
}

bool phase_is_plain(const struct phase_spec *spec)
{
	for (int side = 0; side < SIDES; side++)
		for (int use = 0; use < OPERAND_RESULT; use++)
			if (spec->points->operands[side][use].source)
				return false;
	return !spec->points->is_pair && !spec->slow_ns;
}

void phase_specs_free(struct phase_specs *specs)
{
	vec_each(spec, specs)
		spec_free(spec);
	vec_free(specs);
}
