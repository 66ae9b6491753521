#include "probe/syntax/point.h"

#include <ctype.h>
#include <fnmatch.h>

#include "probe/syntax/name_syntax.h"

#define RETURN_SUFFIX "%return"

/* DTrace writes gc-begin for the probe that the note calls gc__begin. */
static char *copy_probe_name(const char *start, const char *end)
{
	scoped_free char *written = copy_trimmed(start, end);
	char *name = xmalloc(2 * strlen(written) + 1), *out = name;

	*out = '\0';
	for (const char *at = written; *at; at++)
		out += *at == '-' ? sprintf(out, "__") : sprintf(out, "%c", *at);
	return name;
}

static bool parse_usdt(struct point *point, const char *text, struct error *err)
{
	const char *colon = strchrnul(text, ':');

	point->kind = POINT_USDT;
	point->provider = copy_trimmed(text, colon);
	point->probe = copy_probe_name(*colon ? colon + 1 : colon, strchr(colon, '\0'));
	point->text = xasprintf("usdt:%s:%s", point->provider, point->probe);
	if (point->provider[0] && point->probe[0] && !strchr(point->probe, ':'))
		return true;
	error_set(err, 0, "'usdt:%s' is not a USDT probe", text);
	return error_advise(err, "write [OBJECT:]usdt:PROVIDER:NAME");
}

/* Reads %return or +OFFSET, and stores where the function's name ends. */
static bool parse_suffix(struct point *point, const char *text, const char **end, struct error *err)
{
	const char *percent = name_find_unit(text, '%'), *plus = name_find_unit(text, '+');
	const char *rest = plus;
	s64 offset;

	*end = strchr(text, '\0');
	/* Go writes a dot in a package's name as %2e. */
	if (percent && text_equal(strrchr(text, '%'), RETURN_SUFFIX)) {
		point->kind = POINT_RETURN;
		*end -= strlen(RETURN_SUFFIX);
	} else if (plus) {
		if (!take_number(&rest, &offset) || *rest || offset < 0)
			return error_set(err, 0, "'%s' is not an offset, such as +0x1c", plus);
		point->kind = POINT_INSIDE;
		point->inner_offset = offset;
		*end = plus;
	}
	return true;
}

static bool parse_code(struct point *point, const char *text, struct error *err)
{
	const char *end;
	s64 offset;

	if (!parse_suffix(point, text, &end, err))
		return false;
	point->text = copy_unquoted(text, end);
	if (!point->text[0])
		return error_set(err, 0, "a function's name is missing");
	if (strncasecmp(point->text, "0x", 2) != 0) {
		point->function = name_pattern_new(point->text);
		return true;
	}
	end = point->text;
	if (!take_number(&end, &offset) || *end)
		return error_set(err, 0, "'%s' is not a hexadecimal offset", point->text);
	point->file_offset = offset;
	return true;
}

/* A path is compared as the kernel reports it: absolute, and with no symlinks. */
static char *object_name(char *written)
{
	char *resolved =
		strchr(written, '/') && written[0] != '/' ? realpath(written, nullptr) : nullptr;

	if (!resolved)
		return written;
	free(written);
	return resolved;
}

bool point_parse(struct point *point, const char *text, struct error *err)
{
	const char *colon = name_find_unit(text, ':');

	*point = (struct point){};
	if (colon && !text_starts(text, "usdt:")) {
		point->object = object_name(copy_unquoted(text, colon));
		if (!point->object[0])
			return error_set(err, 0, "a file's name is missing before ':'");
		text = colon + 1;
	}
	if (take_word(&text, "usdt:"))
		return parse_usdt(point, text, err);
	if (name_find_unit(text, ':')) {
		error_set(err, 0, "there is one ':' too many");
		return error_advise(err, "write OBJECT:FUNCTION, with \"::\" inside a C++ name");
	}
	return parse_code(point, text, err);
}

void point_free(struct point *point)
{
	name_pattern_free(point->function);
	free(point->object);
	free(point->text);
	free(point->provider);
	free(point->probe);
}

/* "libc" stands for libc.so.6 and libc-2.31.so, and "python3" for python3.11. */
static bool names_file(const char *object, const char *name)
{
	if (fnmatch(object, name, FNM_NOESCAPE) == 0)
		return true;
	if (!text_starts(name, object))
		return false;

	const char *rest = name + strlen(object);

	return !*rest || text_equal(rest, ".so") || text_starts(rest, ".so.") ||
	       text_starts(rest, ".cpython-") || text_starts(rest, ".musl-") ||
	       (strchr(".-", *rest) && isdigit((u8)rest[1]));
}

static bool names_path(const char *object, const char *path)
{
	if (text_equal(object, path) || fnmatch(object, path, FNM_NOESCAPE) == 0)
		return true;

	scoped_free char *resolved = realpath(object, nullptr);

	return resolved && text_equal(resolved, path);
}

bool point_searches(const struct point *point, struct binary *binary)
{
	const char *object = point->object, *soname = binary_soname(binary);

	/* An offset means something in one file only. */
	if (!object)
		return point->function || point->kind == POINT_USDT || binary_is_program(binary);
	if (strchr(object, '/'))
		return names_path(object, binary_path(binary));
	return names_file(object, lbasename(binary_path(binary))) ||
	       (soname && names_file(object, soname));
}

bool point_is_probe(const struct point *point, const struct usdt_probe *probe)
{
	return point->kind == POINT_USDT && fnmatch(point->provider, probe->provider, 0) == 0 &&
	       fnmatch(point->probe, probe->name, 0) == 0;
}
