#include "probe/resolve/resolve.h"

#include "probe/resolve/function_search.h"
#include "probe/resolve/match_notes.h"
#include "probe/resolve/site_operands.h"
#include "probe/resolve/x86_links.h"
#include "util/table.h"

/* Without these, a site would count calls that the phase leaves out. */
constexpr u32 VITAL_OPERANDS = 1U << OPERAND_FILTER | 1U << OPERAND_KEY;

struct resolver {
	const struct phase_spec *spec;
	struct binary *binary;
	const struct plan_rules *rules;
	struct phase_matches *matches;
	enum side side;
};

static struct phase_match *add_match(const struct resolver *resolver, const char *title,
				     u64 address)
{
	vec_push(resolver->matches,
		 { .name = xstrdup(resolver->spec->name ?: title), .address = address });
	return vec_last(resolver->matches);
}

/* False if the site is of no use without what it cannot read. */
static bool read_operands(const struct resolver *resolver, enum side side,
			  const struct operand_scope *scope, struct site *site,
			  struct phase_match *match, const char *title)
{
	u32 missing = site_set_operands(site, resolver->spec->points, side, scope);

	for (int use = 0; use < OPERAND_RESULT; use++) {
		if (missing & 1U << use)
			note_unreadable(match, title, scope, use);
	}
	if (scope->usdt ? missing : missing & VITAL_OPERANDS) {
		match_add_note(match, "%s is not timed there", title);
		return false;
	}
	return true;
}

/* One end of a pair. */
static bool make_point_site(const struct resolver *resolver, const struct operand_scope *scope,
			    struct site *site, struct phase_match *match, const char *title)
{
	*site = (struct site){ .role = resolver->side == SIDE_BEGIN ? SITE_ENTER : SITE_EXIT };
	if (!read_operands(resolver, resolver->side, scope, site, match, title))
		return false;
	site_set_pairing(site, scope);
	return true;
}

static void plan_instruction(const struct resolver *resolver, const struct site *site,
			     u64 semaphore, struct phase_match *match, const char *title)
{
	struct planned_site planned = { match->address, semaphore, .site = *site };

	if (!probe_kind_at(resolver->binary, match->address, &planned.kind)) {
		match_add_note(match, "the kernel cannot probe the instruction at %s", title);
		return;
	}
	vec_push(&match->plan.sites, planned);
	match->plan.hits[planned.kind] = 1;
}

static bool plan_function(const struct resolver *resolver, const struct found_function *function,
			  const struct site *entry, const struct site *exit,
			  const struct plan_rules *rules, struct phase_match *match)
{
	struct error err;

	if (function_plan_make(&match->plan, resolver->binary, function->address, entry, exit,
			       rules, &err))
		return true;

	scoped_free char *reason = error_line(&err);

	vec_free(&match->plan.sites);
	match_add_note(match, "%s cannot be timed: %s", function->title, reason);
	return false;
}

static void resolve_call(const struct resolver *resolver, const struct found_function *function,
			 const struct operand_scope *scope, struct phase_match *match)
{
	struct site entry = { .role = SITE_ENTER }, exit = { .role = SITE_EXIT };

	if (!read_operands(resolver, SIDE_BEGIN, scope, &entry, match, function->title) ||
	    !read_operands(resolver, SIDE_END, scope, &exit, match, function->title))
		return;
	if (resolver->spec->slow_ns) {
		site_set_arguments(&entry, scope);
		site_set_result(&exit, scope);
	}
	if (!plan_function(resolver, function, &entry, &exit, resolver->rules, match))
		return;
	vec_each(planned, &match->plan.sites) {
		if (function->continues && planned->site.role == SITE_ENTER)
			planned->site.flags |= SITE_CONTINUES;
		/* Such an entry may open no span, and so leave an abandoned one in its place. */
		planned->site.follows_entry &= !function->continues;
	}
}

static void plan_function_end(const struct resolver *resolver,
			      const struct found_function *function, enum site_role wanted,
			      const struct site *site, struct phase_match *match)
{
	plan_function(resolver, function, wanted == SITE_ENTER ? site : nullptr,
		      wanted == SITE_EXIT ? site : nullptr, resolver->rules, match);
}

static bool check_instruction(const struct resolver *resolver,
			      const struct found_function *function, struct phase_match *match)
{
	u64 start, end;

	if (match->address != function->address &&
	    (!binary_function_range(resolver->binary, function->address, &start, &end) ||
	     match->address >= end || match->address < start))
		match_add_note(match, "the offset is outside %s", function->title);
	else if (!is_instruction_start(resolver->binary, match->address))
		match_add_note(match, "no instruction is known to begin at that offset of %s",
			       function->symbol ? function->title : binary_path(resolver->binary));
	else
		return true;
	return false;
}

static void resolve_point(const struct resolver *resolver, const struct found_function *function,
			  enum point_kind kind, struct operand_scope scope,
			  struct phase_match *match)
{
	struct site site;

	if (!make_point_site(resolver, &scope, &site, match, function->title))
		return;
	if (kind == POINT_INSIDE) {
		if (check_instruction(resolver, function, match))
			plan_instruction(resolver, &site, 0, match, function->title);
		return;
	}
	if (resolver->spec->slow_ns && kind == POINT_ENTRY && resolver->side == SIDE_BEGIN)
		site_set_arguments(&site, &scope);
	if (resolver->spec->slow_ns && kind == POINT_RETURN && resolver->side == SIDE_END)
		site_set_result(&site, &scope);
	plan_function_end(resolver, function, kind == POINT_ENTRY ? SITE_ENTER : SITE_EXIT, &site,
			  match);
}

static void resolve_function(const struct resolver *resolver, const struct point *point,
			     const struct found_function *function)
{
	bool is_pair = resolver->spec->points->is_pair;
	bool is_inside = !function->symbol &&
			 !binary_function_begins_at(resolver->binary, function->address);
	struct operand_scope scope = { resolver->binary, .address = function->address,
				       .is_resignatured = function->clone >= CLONE_RESIGNATURED };
	struct phase_match *match =
		add_match(resolver, function->title, function->address + point->inner_offset);

	if (function->obstacle)
		match_add_note(match, "%s %s", function->title, function->obstacle);
	else if (is_inside && (!is_pair || point->kind == POINT_RETURN))
		match_add_note(match, "no function is known to begin at %s in %s", function->title,
			       binary_path(resolver->binary));
	else if (is_pair && function->symbol && function->continues)
		match_add_note(match, "calls that enter %s by way of %s alone are not seen",
			       function->title, function->symbol->name);
	else if (is_pair)
		resolve_point(resolver, function, is_inside ? POINT_INSIDE : point->kind, scope,
			      match);
	else
		resolve_call(resolver, function, &scope, match);
	if (function->clone == CLONE_PART && match->plan.sites.count)
		match_add_note(
			match,
			"the compiler split %s: where its start is inlined, only calls that get past it count",
			function->title);
}

/* False if the set has the address already. */
static bool add_new(struct table *set, u64 address)
{
	size_t count = set->count;

	table_put(set, &address);
	return set->count > count;
}

static void resolve_functions(const struct resolver *resolver, const struct point *point)
{
	scoped(found_functions_free) struct found_functions found =
		function_search(point, resolver->binary);

	if (!found.count)
		return;

	scoped(inlined_functions_free) struct inlined_functions inlined =
		inlined_functions_find(resolver->binary, point->function, &found, SEARCH_QUICKLY);
	scoped(table_free) struct table planned = TABLE(u64, bool);
	scoped(table_free) struct table noted = TABLE(u64, bool);

	vec_each(function, &found) {
		/* An offset is into the code that was disassembled, not into its clones. */
		if (point->kind == POINT_INSIDE && function->clone && found.count > 1)
			continue;
		/* Under one NAME, two titles may share an implementation. */
		if (resolver->spec->name && !add_new(&planned, function->address))
			continue;
		resolve_function(resolver, point, function);
		/* An IFUNC's implementations need one note between them. */
		if (function->symbol && add_new(&noted, function->symbol->address))
			note_shared_code(vec_last(resolver->matches), resolver->binary,
					 point->function, function);

		scoped_free char *callers =
			inlined_functions_take_callers(&inlined, function->title);

		if (callers)
			match_add_note(vec_last(resolver->matches),
				       "%s is also inlined in %s, where it cannot be timed",
				       function->title, callers);
	}
}

static void resolve_usdt(const struct resolver *resolver, const struct point *point)
{
	struct usdt_reader reader = usdt_read(resolver->binary);
	struct usdt_probe probe;
	struct site site;

	while (usdt_next(&reader, &probe)) {
		if (!point_is_probe(point, &probe))
			continue;

		struct operand_scope scope = { resolver->binary, &probe, probe.address };
		struct phase_match *match = add_match(resolver, point->text, probe.address);

		if (!make_point_site(resolver, &scope, &site, match, point->text))
			continue;
		if (resolver->spec->slow_ns && resolver->side == SIDE_BEGIN)
			site_set_arguments(&site, &scope);
		plan_instruction(resolver, &site, probe.semaphore, match, point->text);
	}
}

void phase_resolve_side(const struct phase_spec *spec, enum side side, struct binary *binary,
			const struct plan_rules *rules, struct phase_matches *matches)
{
	const struct point *point = &spec->points->at[side];
	struct resolver resolver = { spec, binary, rules, matches, side };

	if (!point_searches(point, binary))
		return;
	if (point->kind == POINT_USDT)
		resolve_usdt(&resolver, point);
	else
		resolve_functions(&resolver, point);
}

static bool keys_are_wide(const struct phase_matches *matches, size_t first)
{
	bool seen[] = { [SITE_ENTER] = false, [SITE_EXIT] = false };

	for (size_t i = first; i < matches->count; i++) {
		vec_each(planned, &matches->items[i].plan.sites) {
			if (planned->site.operands[OPERAND_KEY].size != sizeof(u64))
				return false;
			seen[planned->site.role] = true;
		}
	}
	return seen[SITE_ENTER] && seen[SITE_EXIT];
}

/* Both points must read a key alike. Unless both are known to be wide, 32 bits are compared. */
static void reconcile_keys(const struct phase_points *points, struct phase_matches *matches,
			   size_t first)
{
	const struct operand_spec *begin = &points->operands[SIDE_BEGIN][OPERAND_KEY];

	if (!begin->source || begin->size || keys_are_wide(matches, first))
		return;
	for (size_t i = first; i < matches->count; i++) {
		vec_each(planned, &matches->items[i].plan.sites) {
			struct operand *key = &planned->site.operands[OPERAND_KEY];

			key->size = MIN(key->size, sizeof(u32));
			key->is_signed |= key->size == sizeof(u32);
		}
	}
}

static bool is_instruction(const struct point *point)
{
	return point->kind == POINT_USDT || point->kind == POINT_INSIDE ||
	       (point->kind == POINT_ENTRY && !point->function);
}

/* The planner may move a function's ends, but must leave them on their side of the other point. */
static void resolve_pair(const struct phase_spec *spec, struct binary *binary,
			 struct plan_rules rules, struct phase_matches *matches)
{
	enum side fixed = is_instruction(&spec->points->at[SIDE_END]) ? SIDE_END : SIDE_BEGIN;
	scoped_vec VEC(u64) barriers = {};
	size_t first = matches->count;

	phase_resolve_side(spec, fixed, binary, &rules, matches);
	/* From one entry to the next, both points are to be the same instruction. */
	if (spec->points->at[SIDE_BEGIN].kind != spec->points->at[SIDE_END].kind ||
	    is_instruction(&spec->points->at[fixed])) {
		for (size_t i = first; i < matches->count; i++) {
			vec_each(planned, &matches->items[i].plan.sites)
				vec_push(&barriers, planned->address);
		}
	}
	rules.barriers = barriers.items;
	rules.barrier_count = barriers.count;
	phase_resolve_side(spec, fixed == SIDE_END ? SIDE_BEGIN : SIDE_END, binary, &rules,
			   matches);
	reconcile_keys(spec->points, matches, first);
}

void phase_resolve(const struct phase_spec *spec, struct binary *binary,
		   const struct plan_rules *rules, struct phase_matches *matches)
{
	if (spec->points->is_pair)
		resolve_pair(spec, binary, *rules, matches);
	else
		phase_resolve_side(spec, SIDE_BEGIN, binary, rules, matches);
}

void phase_matches_free(struct phase_matches *matches)
{
	vec_each(match, matches) {
		free(match->name);
		free(match->note);
		vec_free(&match->plan.sites);
	}
	vec_free(matches);
}

bool phase_searches(const struct phase_spec *spec, struct binary *binary)
{
	const struct phase_points *points = spec->points;

	return point_searches(&points->at[SIDE_BEGIN], binary) ||
	       (points->is_pair && point_searches(&points->at[SIDE_END], binary));
}
