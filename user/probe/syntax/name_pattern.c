#include "probe/syntax/name_pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "probe/syntax/name_syntax.h"

#define ANONYMOUS "(anonymous namespace)::"

/* Words of a demangled name that its mangled form may abbreviate. */
static const char abbreviated[] = "std allocator basic_string basic_istream basic_ostream "
				  "basic_iostream char_traits operator closure shim";

struct name_pattern {
	char *text;
	char *version;
	char *glob; /* For fnmatch(), against names in the form that normalize() gives. */
	char *clue; /* A part of every symbol that matches. May be empty. */
	bool has_wildcard;
	bool has_templates;
	bool has_parameters;
};

static enum clone_kind suffix_kind(const char *suffix)
{
	static const struct {
		const char *prefix; /* A number follows. */
		enum clone_kind kind;
	} numbered[] = {
		{ ".cold.", CLONE_COLD },
		{ ".part.", CLONE_PART },
		{ ".isra.", CLONE_RESIGNATURED },
		{ ".constprop.", CLONE_RESIGNATURED },
		{ ".specialized.", CLONE_RESIGNATURED },
		{ ".lto_priv.", CLONE_RENAMED },
		{ ".llvm.", CLONE_RENAMED },
		{ ".__uniq.", CLONE_RENAMED },
	};

	if (text_equal(suffix, ".cold"))
		return CLONE_COLD;
	if (text_starts(suffix, ".localalias"))
		return CLONE_RENAMED;
	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
		if (text_starts(suffix, numbered[i].prefix) &&
		    isdigit((u8)suffix[strlen(numbered[i].prefix)]))
			return numbered[i].kind;
	}
	return CLONE_NONE;
}

enum clone_kind clone_kind_of(const char *symbol_name, bool is_go, size_t *length)
{
	enum clone_kind strongest = CLONE_NONE;

	*length = strlen(symbol_name);
	for (const char *dot = strchr(symbol_name, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* In Go, main.cold is a function of its own. */
		enum clone_kind kind = !is_go			  ? suffix_kind(dot)
				       : text_equal(dot, ".abi0") ? CLONE_RESIGNATURED
								  : CLONE_NONE;

		if (kind && !strongest)
			*length = dot - symbol_name;
		strongest = MAX(strongest, kind);
	}
	return strongest;
}

static char *copy_without_spaces(char *out, const char *start, const char *end)
{
	for (; start < end; start++) {
		if (!isspace((u8)*start))
			*out++ = *start;
	}
	return out;
}

/* Rust writes a method as <Type>::method or <Type as Trait>::method. */
static char *rust_method_of_type(const char *name)
{
	const char *end = name_unit_end(name, name);
	scoped_free char *type = xstrndup(name + 1, MAX(end - name, 2) - 2);

	name_each_unit(at, type) {
		if (text_starts(at, " as ")) {
			type[at - type] = '\0';
			break;
		}
	}
	return concat(type, end, nullptr);
}

static char *normalize(const char *name, bool keep_templates)
{
	scoped_free char *method =
		name[0] == '<' && !keep_templates ? rust_method_of_type(name) : nullptr;
	const char *text = method ?: name;
	char *normal = xmalloc(strlen(text) + 1), *out = normal;

	for (const char *at = text, *end; *at; at = end) {
		bool is_template = *at == '<' || *at == '[' || text_starts(at, "::<");

		end = text_starts(at, ANONYMOUS) ? at + strlen(ANONYMOUS) : name_unit_end(text, at);
		if (!text_starts(at, ANONYMOUS) && !text_starts(at, "[abi:") &&
		    (keep_templates || !is_template))
			out = copy_without_spaces(out, at, end);
	}
	*out = '\0';
	return normal;
}

char *name_simplified(const char *name)
{
	return normalize(name, false);
}

/* Inside brackets and in an operator's name, '*' stands for itself. */
static char *make_glob(const char *normal)
{
	char *glob = xmalloc(2 * strlen(normal) + 1), *out = glob;

	name_each_unit(at, normal) {
		const char *end = name_unit_end(normal, at);

		for (const char *copied = at; copied < end; copied++) {
			if (strchr("[\\", *copied) || (end > at + 1 && strchr("*?", *copied)))
				*out++ = '\\';
			*out++ = *copied;
		}
	}
	*out = '\0';
	return glob;
}

/* The longest word outside brackets that mangling cannot have changed. */
static char *find_clue(const char *text)
{
	const char *word = text;
	char *best = xstrdup("");

	/* What follows a space or "operator" may be a keyword or a built-in type. */
	for (const char *at = text; !text_starts(word, "operator"); at = name_unit_end(text, at)) {
		if (is_word_character(*at))
			continue;

		char *found = xstrndup(word, at - word);

		if (*at != ' ' && strlen(found) > strlen(best) && !strstr(abbreviated, found)) {
			free(best);
			best = take(found);
		}
		free(found);
		if (!*at || *at == ' ')
			break;
		word = name_unit_end(text, at);
	}
	return best;
}

/* Spells parameters as the demangler does: "char const*" for "const char *", and no "void". */
static char *respell(const char *name)
{
	char *spelt = xmalloc(strlen(name) + 1), *out = spelt;

	for (const char *at = name; *at;) {
		const char *type = at + 1;

		if (text_starts(at, "(void)")) {
			out = stpcpy(out, "()");
			at += strlen("(void)");
		} else if (strchr("(,<", *at) && take_word(&type, "const ")) {
			*out++ = *at;
			for (at = type; *at && !strchr("*&,)>", *at);)
				at = name_unit_end(name, at);
			out = stpcpy(mempcpy(out, type, at - type), " const");
		} else {
			*out++ = *at++;
		}
	}
	*out = '\0';
	return spelt;
}

static void describe(struct name_pattern *pattern, const char *name)
{
	pattern->has_wildcard = name_find_unit(name, '*') || name_find_unit(name, '?');
	name_each_unit(at, name) {
		const char *end = name_unit_end(name, at);

		if (*at == '<' || (*at == '[' && !text_starts(at, "[abi:")))
			pattern->has_templates = true;
		/* Not Go's receiver, nor a function that a class is local to. */
		if (*at == '(' && *end != '.' && *end != ':')
			pattern->has_parameters = true;
	}
}

struct name_pattern *name_pattern_new(const char *text)
{
	struct name_pattern *pattern = xcalloc(1, sizeof(*pattern));
	const char *version = name_find_unit(text, '@');

	take_word(&text, "::");

	scoped_free char *name = version ? xstrndup(text, version - text) : xstrdup(text);

	pattern->text = xstrdup(text);
	pattern->version = version ? xstrdup(version + strspn(version, "@")) : nullptr;
	describe(pattern, name);

	scoped_free char *spelt = respell(name);
	scoped_free char *normal = normalize(spelt, pattern->has_templates);

	pattern->glob = make_glob(normal);
	pattern->clue = find_clue(name);
	return pattern;
}

void name_pattern_free(struct name_pattern *pattern)
{
	if (!pattern)
		return;
	free(pattern->text);
	free(pattern->version);
	free(pattern->glob);
	free(pattern->clue);
	free(pattern);
}

bool name_pattern_has_wildcard(const struct name_pattern *pattern)
{
	return pattern->has_wildcard;
}

bool name_pattern_has_parameters(const struct name_pattern *pattern)
{
	return pattern->has_parameters;
}

const char *name_pattern_version(const struct name_pattern *pattern)
{
	return pattern->version;
}

static bool glob_matches(const struct name_pattern *pattern, const char *name)
{
	return fnmatch(pattern->glob, name, 0) == 0;
}

static bool readable_matches(const struct name_pattern *pattern, const char *name)
{
	scoped_free char *readable = symbol_demangle(name, pattern->has_parameters);
	scoped_free char *normal = normalize(readable, pattern->has_templates);
	char *parameters_end = strrchr(normal, ')');

	if (glob_matches(pattern, normal))
		return true;
	if (!pattern->has_parameters || !parameters_end)
		return false;
	/* The "const" after the parameters may be left out. */
	parameters_end[1] = '\0';
	return glob_matches(pattern, normal);
}

static char *without_suffixes(const char *symbol_name, bool is_go)
{
	size_t length;

	clone_kind_of(symbol_name, is_go, &length);
	return xstrndup(symbol_name, length);
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol_name, bool is_go)
{
	if (!strstr(symbol_name, pattern->clue))
		return false;
	if (text_equal(symbol_name, pattern->text))
		return true;

	scoped_free char *name = without_suffixes(symbol_name, is_go);

	if (symbol_is_mangled(pattern->text))
		return glob_matches(pattern, name);
	return readable_matches(pattern, name);
}

char *name_pattern_title(const struct name_pattern *pattern, const char *symbol_name, bool is_go)
{
	if (!pattern->has_wildcard)
		return symbol_demangle(pattern->text, false);

	scoped_free char *name = without_suffixes(symbol_name, is_go);

	return symbol_demangle(name, false);
}
