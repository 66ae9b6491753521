#include "probe/resolve/function_search.h"

#include "probe/function_plan.h"
#include "probe/resolve/x86_links.h"

#include <libiberty/demangle.h>

/* Every pair of a title's functions is compared. Only templates give more, and they never link. */
constexpr int MAX_LINKED_FUNCTIONS = 64;

/* A position in the file, unless it only makes sense as an address such as nm prints. */
static void add_raw_offset(const struct point *point, struct binary *binary,
			   struct found_functions *found)
{
	u64 address = 0, literal = point->file_offset;

	binary_address_of_offset(binary, point->file_offset, &address);
	if (!binary_holds_code(binary, address) || (!binary_function_begins_at(binary, address) &&
						    binary_function_begins_at(binary, literal)))
		address = literal;
	if (binary_holds_code(binary, address))
		vec_push(found, { .title = xstrdup(point->text), .address = address });
}

static void add_symbol(const struct name_pattern *pattern, struct binary *binary,
		       const struct symbol *symbol, bool is_go, struct found_functions *found)
{
	size_t length, count = 1;
	u64 addresses[MAX_IFUNC_CANDIDATES] = { symbol->address };
	struct found_function function = { .symbol = symbol };

	function.clone = clone_kind_of(symbol->name, is_go, &length);
	if (function.clone == CLONE_COLD)
		return;
	if (symbol->kind == SYMBOL_IFUNC && function_mentions(binary, symbol->address, "__vdso_"))
		function.obstacle = "runs in the vDSO, which takes no probes";
	else if (symbol->kind == SYMBOL_IFUNC)
		count = ifunc_candidates(binary, symbol->address, addresses, ARRAY_SIZE(addresses));
	if (!count)
		function.obstacle = "is an IFUNC whose implementations cannot be found";
	for (size_t i = 0; i < MAX(count, 1); i++) {
		function.title = name_pattern_title(pattern, symbol->name, is_go);
		function.address = addresses[i];
		vec_push(found, function);
	}
}

static bool has_version(struct binary *binary, const struct symbol *symbol, const char *wanted)
{
	return !wanted || text_equal(wanted, binary_symbol_version(binary, symbol) ?: "");
}

static void add_matching_symbols(const struct name_pattern *pattern, struct binary *binary,
				 struct found_functions *found)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count), *previous = nullptr;
	bool is_go = binary_is_go(binary);

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = &symbols[i];

		if ((symbol->kind != SYMBOL_FUNCTION && symbol->kind != SYMBOL_IFUNC) ||
		    (previous && previous->address == symbol->address &&
		     previous->kind == symbol->kind) ||
		    !name_pattern_matches(pattern, symbol->name, is_go) ||
		    !has_version(binary, symbol, name_pattern_version(pattern)) ||
		    !binary_holds_code(binary, symbol->address))
			continue;
		add_symbol(pattern, binary, symbol, is_go, found);
		previous = symbol;
	}
}

static int compare_found(const void *left, const void *right)
{
	const struct found_function *a = left, *b = right;

	return strcmp(a->title, b->title) ?: COMPARE(a->address, b->address);
}

static size_t clone_base_length(const struct found_function *function)
{
	return symbol_is_mangled(function->symbol->name) ? strcspn(function->symbol->name, ".")
							 : SIZE_MAX;
}

/* Rather than two overloads, which are two calls even if one makes the other. */
static bool is_same_function(const struct found_function *a, const struct found_function *b)
{
	scoped_free char *a_name = xstrndup(a->symbol->name, clone_base_length(a));
	scoped_free char *b_name = xstrndup(b->symbol->name, clone_base_length(b));
	scoped_free char *a_signature = symbol_demangle(a_name, true);
	scoped_free char *b_signature = symbol_demangle(b_name, true);

	return !symbol_is_mangled(a_name) || text_equal(a_signature, b_signature);
}

static bool is_constructor_or_destructor(const struct found_function *function)
{
	return is_gnu_v3_mangled_ctor(function->symbol->name) ||
	       is_gnu_v3_mangled_dtor(function->symbol->name);
}

/*
 * Makes one call count once where it passes through two functions. Returns whether `from` adds
 * nothing, like a deleting destructor that calls the real one. Where a destructor calls its
 * variant on another object, or a function its specialised clone, that is recursion.
 */
static bool link_pair(struct binary *binary, const struct found_function *from,
		      struct found_function *to)
{
	if (from == to || from->clone == CLONE_PART || !is_same_function(from, to))
		return false;

	enum link link = function_link(binary, from->address, to->address);
	bool is_variant = is_constructor_or_destructor(from) && to->clone != CLONE_PART;
	bool is_specialised = to->clone == CLONE_RESIGNATURED && !binary_is_go(binary);

	if (is_variant)
		return link == LINK_FORWARDS;
	to->continues |= link == LINK_FORWARDS || (link == LINK_REACHES && !is_specialised);
	return false;
}

/* Marks a function for removal by taking its title. */
static void link_title(struct binary *binary, struct found_function *functions, size_t count)
{
	for (size_t from = 0; from < count && count <= MAX_LINKED_FUNCTIONS; from++) {
		for (size_t to = 0; to < count && functions[from].title; to++) {
			if (functions[to].title &&
			    link_pair(binary, &functions[from], &functions[to]))
				free(take(functions[from].title));
		}
	}
}

static void remove_untitled(struct found_functions *found)
{
	size_t kept = 0;

	vec_each(function, found) {
		if (function->title)
			found->items[kept++] = *function;
	}
	found->count = kept;
}

struct found_functions function_search(const struct point *point, struct binary *binary)
{
	struct found_functions found = {};

	if (!point->function) {
		add_raw_offset(point, binary, &found);
		return found;
	}
	add_matching_symbols(point->function, binary, &found);
	vec_sort(&found, compare_found);
	for (size_t i = 1; i < found.count; i++) {
		if (compare_found(&found.items[i - 1], &found.items[i]) == 0)
			free(take(found.items[i - 1].title));
	}
	remove_untitled(&found);
	for (size_t first = 0, end = 0; first < found.count; first = end) {
		while (end < found.count &&
		       text_equal(found.items[first].title, found.items[end].title))
			end++;
		link_title(binary, &found.items[first], end - first);
	}
	remove_untitled(&found);
	return found;
}

void found_functions_free(struct found_functions *found)
{
	vec_each(function, found)
		free(function->title);
	vec_free(found);
}
