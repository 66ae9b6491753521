/* Says why a phase would time nothing. */
#include "probe/resolve/match_notes.h"
#include "probe/resolve/near_matches.h"

struct files {
	struct binary *const *items;
	size_t count;
};

static void offer_functions(struct near_matches *near, const struct point *point,
			    struct binary *binary)
{
	size_t count, length;
	const struct symbol *symbols = binary_symbols(binary, &count);
	bool is_go = binary_is_go(binary);

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].kind != SYMBOL_FUNCTION && symbols[i].kind != SYMBOL_IFUNC)
			continue;
		clone_kind_of(symbols[i].name, is_go, &length);

		scoped_free char *name = xstrndup(symbols[i].name, length);

		near_matches_offer_symbol(near, name, name_pattern_has_parameters(point->function));
	}
}

static void offer_probes(struct near_matches *near, struct binary *binary)
{
	struct usdt_reader reader = usdt_read(binary);
	struct usdt_probe probe;

	while (usdt_next(&reader, &probe)) {
		scoped_free char *name = xasprintf("usdt:%s:%s", probe.provider, probe.name);

		near_matches_offer(near, name);
	}
}

static bool advise(const struct near_matches *near, struct error *err)
{
	scoped_free char *question = near_matches_question(near);

	return error_advise(err, "%s", question ?: "`phasetrace list` shows what can be probed");
}

static bool explain_missing_object(const struct point *point, const struct files *files,
				   struct error *err)
{
	scoped(near_matches_free) struct near_matches near = near_matches_for(point->object);

	for (size_t i = 0; i < files->count; i++) {
		const char *name = lbasename(binary_path(files->items[i]));
		scoped_free char *stem = xstrndup(name, strcspn(name, "."));

		near_matches_offer(&near, stem);
	}
	error_set(err, 0, "the target maps no file called '%s'", point->object);
	return advise(&near, err);
}

/* True if it has explained the miss. */
static bool explain_inlined(const struct point *point, struct binary *binary, struct error *err)
{
	const struct found_functions none = {};
	scoped(inlined_functions_free) struct inlined_functions inlined =
		inlined_functions_find(binary, point->function, &none, SEARCH_THOROUGHLY);

	if (!intern_count(&inlined.titles))
		return false;

	const char *title = intern_bytes(&inlined.titles, 1);
	scoped_free char *callers = inlined_functions_take_callers(&inlined, title);

	error_set(err, 0, "'%s' exists only inlined in %s", title, callers);
	error_advise(err, "time a caller, or build it with noinline");
	return true;
}

static bool explain_missing_name(const struct point *point, const struct files *files,
				 struct error *err)
{
	scoped(near_matches_free) struct near_matches near = near_matches_for(point->text);
	const char *place = point->object ?: "the target";

	if (point->kind != POINT_USDT && !point->function)
		return error_set(err, 0, "there is no code at %s in %s", point->text, place);
	for (size_t i = 0; i < files->count; i++) {
		struct binary *binary = files->items[i];

		if (!point_searches(point, binary))
			continue;
		if (!point->function)
			offer_probes(&near, binary);
		else if (explain_inlined(point, binary, err))
			return false;
		else
			offer_functions(&near, point, binary);
	}
	error_set(err, 0, "there is no %s '%s' in %s", point->function ? "function" : "probe",
		  point->text, place);
	return advise(&near, err);
}

/* Planning thousands of functions twice would slow the start, and some are sure to work. */
static bool wildcard_matches(const struct point *point, struct binary *binary)
{
	if (!point->function || !name_pattern_has_wildcard(point->function))
		return false;

	scoped(found_functions_free) struct found_functions found = function_search(point, binary);

	return found.count > 0;
}

static bool check_side(const struct phase_spec *spec, enum side side, const struct files *files,
		       struct error *err)
{
	const struct point *point = &spec->points->at[side];
	scoped(phase_matches_free) struct phase_matches matches = {};
	const struct plan_rules rules = {};
	bool searched = false;

	for (size_t i = 0; i < files->count; i++) {
		if (!point_searches(point, files->items[i]))
			continue;
		searched = true;
		if (wildcard_matches(point, files->items[i]))
			return true;
		phase_resolve_side(spec, side, files->items[i], &rules, &matches);
		vec_each(match, &matches) {
			if (match->plan.sites.count)
				return true;
		}
	}
	if (matches.count && matches.items[0].note)
		return error_set(err, 0, "%s", matches.items[0].note);
	if (!searched && point->object)
		return explain_missing_object(point, files, err);
	return explain_missing_name(point, files, err);
}

bool phase_check_found(const struct phase_spec *spec, struct binary *const *binaries, size_t count,
		       struct error *err)
{
	struct files files = { binaries, count };

	return check_side(spec, SIDE_BEGIN, &files, err) &&
	       (!spec->points->is_pair || check_side(spec, SIDE_END, &files, err));
}
