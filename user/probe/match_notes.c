#include "probe/match_notes.h"

#include <stdarg.h>

#include "binary/inlined_copies.h"
#include "util/intern.h"

#define MAX_LISTED_NAMES 4

void match_add_note(struct phase_match *match, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped_free char *clause = xvasprintf(format, arguments);
	va_end(arguments);

	match->note =
		match->note ? reconcat(match->note, match->note, "; ", clause, NULL) : take(clause);
}

void note_unreadable(struct phase_match *match, const char *title,
		     const struct operand_scope *scope, enum operand_use use)
{
	const char *attribute = phase_attribute_name(use);

	if (scope->usdt)
		match_add_note(match, "%s= cannot be read from %s, whose %u arguments are '%s'",
			       attribute, title, usdt_argument_count(scope->usdt),
			       scope->usdt->arguments);
	else if (scope->is_resignatured)
		match_add_note(
			match,
			"%s= cannot be read in a copy of %s whose arguments the compiler changed",
			attribute, title);
	else
		match_add_note(match, "%s= cannot be located in %s", attribute, title);
}

static void add_readable_name(struct interner *names, const char *symbol_name)
{
	scoped_free char *name = symbol_demangle(symbol_name, false);

	intern(names, name, strlen(name));
}

static char *list_names(const struct interner *names)
{
	u32 count = intern_count(names), listed = MIN(count, MAX_LISTED_NAMES);
	char *list = NULL;

	for (u32 id = 1; id <= listed; id++) {
		const char *separator = id == 1 ? "" : id == count ? " and " : ", ";

		list = reconcat(list, list ?: "", separator, intern_bytes(names, id), NULL);
	}
	if (count == listed)
		return list;

	scoped_free char *start = list;

	return xasprintf("%s and %u more", start, count - listed);
}

void note_symbol(struct phase_match *match, struct binary *binary,
		 const struct name_pattern *pattern, const struct found_function *function)
{
	scoped(interner_free) struct interner others = {};
	size_t count;
	const struct symbol *aliases = binary_aliases(binary, function->symbol->address, &count);

	if (function->clone == CLONE_PART)
		match_add_note(
			match,
			"the compiler split %s: where its start is inlined, only calls that get past it are counted",
			function->title);
	for (size_t i = 0; i < count; i++) {
		const char *alias = aliases[i].name, *own = function->symbol->name;
		bool is_internal = alias[0] == '_' && !symbol_is_mangled(alias);

		/* Nobody needs to be told that cfree is free. */
		if (!is_internal && !strstr(alias, own) && !strstr(own, alias) &&
		    !name_pattern_matches(pattern, alias, binary_is_go(binary)))
			add_readable_name(&others, alias);
	}

	scoped_free char *list = list_names(&others);

	if (list)
		match_add_note(match, "%s is the same code as %s, whose calls count too",
			       function->title, list);
}

struct copy_search {
	const struct name_pattern *pattern;
	bool is_go;
	struct interner titles;
	VEC(struct interner) callers; /* By title. */
	const char *only_title;
};

static void copy_search_free(struct copy_search *search)
{
	vec_each(callers, &search->callers)
		interner_free(callers);
	vec_free(&search->callers);
	interner_free(&search->titles);
}

static void collect_copy(void *context, const char *function, const char *caller)
{
	struct copy_search *search = context;

	if (!name_pattern_matches(search->pattern, function, search->is_go))
		return;

	scoped_free char *own = name_pattern_title(search->pattern, function, search->is_go);
	const char *title = search->only_title ?: own;

	add_readable_name(vec_at(&search->callers, intern(&search->titles, title, strlen(title))),
			  caller);
}

void note_inlined_copies(struct phase_match *matches, size_t count, struct binary *binary,
			 const struct name_pattern *pattern, const char *name)
{
	scoped(copy_search_free) struct copy_search search = { pattern, binary_is_go(binary),
							       .only_title = name };

	inlined_copies_visit(binary, SEARCH_QUICKLY, matches[0].address, collect_copy, &search);
	for (struct phase_match *match = matches; match < matches + count; match++) {
		u32 title = intern_find(&search.titles, match->name, strlen(match->name));
		scoped_free char *list = title ? list_names(&search.callers.items[title]) : NULL;

		if (!list)
			continue;
		match_add_note(match, "%s is also inlined in %s, where it cannot be timed",
			       match->name, list);
		interner_free(&search.callers.items[title]);
	}
}

char *describe_inlined_copies(struct binary *binary, const struct name_pattern *pattern)
{
	scoped(copy_search_free) struct copy_search search = { pattern, binary_is_go(binary),
							       .only_title = "" };

	inlined_copies_visit(binary, SEARCH_THOROUGHLY, 0, collect_copy, &search);
	return search.callers.count ? list_names(vec_last(&search.callers)) : NULL;
}
