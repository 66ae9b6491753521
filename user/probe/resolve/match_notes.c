#include "probe/resolve/match_notes.h"

#include <stdarg.h>

constexpr int MAX_LISTED_NAMES = 4;

void match_add_note(struct phase_match *match, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped_free char *clause = xvasprintf(format, arguments);
	va_end(arguments);

	match->note = match->note ? reconcat(match->note, match->note, "; ", clause, nullptr)
				  : take(clause);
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
	char *list = nullptr;

	for (u32 id = 1; id <= listed; id++) {
		const char *separator = id == 1 ? "" : id == count ? " and " : ", ";

		list = reconcat(list, list ?: "", separator, intern_bytes(names, id), nullptr);
	}
	if (count == listed)
		return list;

	scoped_free char *start = list;

	return xasprintf("%s and %u more", start, count - listed);
}

static void add_other_name(struct interner *others, struct binary *binary,
			   const struct name_pattern *pattern, const char *own, const char *other)
{
	bool is_internal = other[0] == '_' && !symbol_is_mangled(other);

	/* Nobody needs to be told that cfree is free. */
	if (!is_internal && !strstr(other, own) && !strstr(own, other) &&
	    !name_pattern_matches(pattern, other, binary_is_go(binary)))
		add_readable_name(others, other);
}

static bool may_choose(struct binary *binary, const struct symbol *ifunc, u64 implementation)
{
	u64 addresses[MAX_IFUNC_CANDIDATES];
	size_t count = ifunc_candidates(binary, ifunc->address, addresses, ARRAY_SIZE(addresses));

	while (count && addresses[count - 1] != implementation)
		count--;
	return count > 0;
}

void note_shared_code(struct phase_match *match, struct binary *binary,
		      const struct name_pattern *pattern, const struct found_function *function)
{
	scoped(interner_free) struct interner others = {};
	const struct symbol *own = function->symbol;
	/* glibc's memcpy and memmove have two resolvers, which choose from the same code. */
	bool compares_choices = own->kind == SYMBOL_IFUNC && !name_pattern_has_wildcard(pattern);
	size_t count;
	const struct symbol *symbols = compares_choices
					       ? binary_symbols(binary, &count)
					       : binary_aliases(binary, own->address, &count);

	for (const struct symbol *other = symbols; other < symbols + count; other++) {
		if (other->kind == own->kind &&
		    (other->address == own->address ||
		     (other->exported && may_choose(binary, other, function->address))))
			add_other_name(&others, binary, pattern, own->name, other->name);
	}

	scoped_free char *list = list_names(&others);

	if (list)
		match_add_note(match, "%s is the same code as %s, whose calls count too",
			       function->title, list);
}

static bool is_split(const struct found_functions *found, const char *title)
{
	vec_each(function, found) {
		if (function->clone == CLONE_PART && text_equal(function->title, title))
			return true;
	}
	return false;
}

static void collect_copy(void *context, const char *function, const char *caller)
{
	struct inlined_functions *inlined = context;

	if (!name_pattern_matches(inlined->pattern, function, inlined->is_go))
		return;

	scoped_free char *title = name_pattern_title(inlined->pattern, function, inlined->is_go);

	/* DWARF shows a function's .part as that function, inlined into itself. */
	if (text_equal(function, caller) && is_split(inlined->found, title))
		return;
	add_readable_name(vec_at(&inlined->callers, intern(&inlined->titles, title, strlen(title))),
			  caller);
}

struct inlined_functions inlined_functions_find(struct binary *binary,
						const struct name_pattern *pattern,
						const struct found_functions *found,
						enum search_effort effort)
{
	struct inlined_functions inlined = { pattern, found, binary_is_go(binary) };

	if (pattern)
		inlined_copies_visit(binary, effort, found->count ? found->items[0].address : 0,
				     collect_copy, &inlined);
	return inlined;
}

void inlined_functions_free(struct inlined_functions *inlined)
{
	vec_each(callers, &inlined->callers)
		interner_free(callers);
	vec_free(&inlined->callers);
	interner_free(&inlined->titles);
}

char *inlined_functions_take_callers(struct inlined_functions *inlined, const char *title)
{
	u32 id = intern_find(&inlined->titles, title, strlen(title));

	if (!id)
		return nullptr;

	scoped(interner_free) struct interner callers = inlined->callers.items[id];

	inlined->callers.items[id] = (struct interner){};
	return list_names(&callers);
}
