#include "capture/spans/probe_sets.h"

#include "capture/bpf_loader.h"
#include "capture/nests.h"
#include "capture/spans/trampoline_rules.h"
#include "spans.h"
#include "util/intern.h"
#include "util/table.h"

struct cached_set {
	struct probe_set set;
	struct plan_rules rules;
	struct phase_subset subset;
	u32 users;
	bool superseded;
};

struct file_probes {
	VEC(struct cached_set *) sets;
	VEC(u64) refused;
	bool has_no_phase;
};

struct probe_sets {
	struct capture *capture;
	const struct phase_specs *specs;
	const u32 *costs_ns;
	struct table files; /* By object id. */
	struct interner lists;
	u32 last_site;
	u8 *roles_found; /* For each spec, a bit for each enum site_role. */
};

struct probe_sets *probe_sets_new(struct capture *capture, const struct phase_specs *specs,
				  const u32 *costs_ns)
{
	struct probe_sets *sets = xmalloc(sizeof(*sets));

	*sets = (struct probe_sets){ capture,
				     specs,
				     costs_ns,
				     TABLE(u32, struct file_probes),
				     .last_site = LAST_CALIBRATION_SITE,
				     .roles_found = xcalloc(specs->count, 1) };
	return sets;
}

static void free_set(struct cached_set *cached)
{
	probe_set_free_groups(&cached->set);
	free(cached);
}

static void delete_set(struct probe_sets *sets, struct cached_set *cached)
{
	probe_set_delete_sites(&cached->set, capture_bpf(sets->capture));
	free_set(cached);
}

void probe_sets_free(struct probe_sets *sets)
{
	if (!sets)
		return;
	table_each(struct file_probes, file, &sets->files) {
		vec_each(cached, &file->sets)
			free_set(*cached);
		vec_free(&file->sets);
		vec_free(&file->refused);
	}
	table_free(&sets->files);
	interner_free(&sets->lists);
	free(sets->roles_found);
	free(sets);
}

/* Sets that are still attached go when they are released. */
static void supersede_sets(struct probe_sets *sets, struct file_probes *file)
{
	vec_each(cached, &file->sets) {
		(*cached)->superseded = true;
		if (!(*cached)->users)
			delete_set(sets, *cached);
	}
	vec_free(&file->sets);
}

void probe_sets_release(struct probe_sets *sets, struct probe_set *set)
{
	struct cached_set *cached = (struct cached_set *)set;

	if (cached && !--cached->users && cached->superseded)
		delete_set(sets, cached);
}

void probe_sets_refuse(struct probe_sets *sets, struct object *object, u64 address)
{
	struct file_probes *file = table_put(&sets->files, &object->id);

	vec_push(&file->refused, address);
	supersede_sets(sets, file);
}

void probe_sets_forget(struct probe_sets *sets, struct object *object)
{
	struct file_probes *file = table_find(&sets->files, &object->id);

	if (!file)
		return;
	supersede_sets(sets, file);
	vec_free(&file->refused);
	table_remove(&sets->files, &object->id);
}

u32 probe_sets_add_list(struct probe_sets *sets, const u32 *phases, size_t count)
{
	return count ? intern(&sets->lists, phases, count * sizeof(*phases)) : 0;
}

bool probe_sets_found(const struct probe_sets *sets, size_t index)
{
	return sets->roles_found[index] >> SITE_ENTER & 1 &&
	       sets->roles_found[index] >> SITE_EXIT & 1;
}

bool probe_sets_may_match(struct probe_sets *sets, struct object *object)
{
	const struct file_probes *file = table_find(&sets->files, &object->id);

	/* A probe takes a file's pages, which the vDSO's are not. */
	if ((file && file->has_no_phase) || object->path[0] != '/' || !object_binary(object))
		return false;
	vec_each(spec, sets->specs)
		if (phase_searches(spec, object_binary(object)))
			return true;
	return false;
}

static bool in_subset(const struct probe_sets *sets, struct phase_subset subset, u32 phase)
{
	bool listed = subset.list && bsearch(&phase, intern_bytes(&sets->lists, subset.list),
					     intern_size(&sets->lists, subset.list) / sizeof(phase),
					     sizeof(phase), compare_u32);

	return listed == subset.in_list;
}

static u32 add_phase(struct probe_sets *sets, const struct phase_spec *spec,
		     const struct phase_match *match, const char *name)
{
	struct phase_traits traits = { name, spec->items_name, spec->is_cycle, spec->is_labelled };

	for (int kind = 0; kind < PROBE_KINDS; kind++)
		traits.cost_ns += (u32)(match->plan.hits[kind] * sets->costs_ns[kind]);
	return nests_add_phase(capture_nests(sets->capture), &traits);
}

static void place(struct probe_sets *sets, const struct phase_spec *spec,
		  const struct function_plan *plan, u32 phase, struct site_chains *chains)
{
	vec_each(planned, &plan->sites) {
		struct site *site = site_chains_add(chains, plan, planned);

		site->phase = phase;
		site->cost_ns = sets->costs_ns[planned->kind];
		site->slow_ns = spec->slow_ns;
		site->flags |= (spec->is_cycle ? SITE_IS_CYCLE : 0) |
			       (planned->kind == PROBE_RETURN ? SITE_AT_TRAMPOLINE : 0);
	}
}

/*
 * The name for a match, or nullptr if an earlier spec, such as a wildcard, times it already. One
 * that asks for more than the earlier one gets a row of its own. The caller frees it.
 */
static char *claim_name(struct interner *claimed, const struct phase_spec *spec,
			const struct phase_match *match)
{
	const struct site *first = &match->plan.sites.items->site;
	scoped_free char *claim = xasprintf("%llx %d %s", match->address, first->role, match->name);
	u32 claims = intern_count(claimed);

	if (intern(claimed, claim, strlen(claim)) > claims)
		return xstrdup(match->name);
	vec_each(planned, &match->plan.sites)
		if (planned->site.operand_mask & ((1 << OPERAND_RESULT) - 1))
			return xasprintf("%s (%s)", match->name, spec->text);
	return nullptr;
}

static void note_limits(struct probe_sets *sets, const struct phase_match *match)
{
	struct stream *stream = capture_stream(sets->capture);

	if (match->note)
		stream_note(stream, "%s", match->note);
	if (match->plan.caveat)
		stream_note(stream, "The function %s %s.", match->name, match->plan.caveat);
}

/* Returns whether the file has any phase at all. */
static bool resolve_all(struct probe_sets *sets, struct binary *binary,
			const struct cached_set *cached, struct site_chains *chains)
{
	struct interner claimed = {};
	bool has_phase = false;

	vec_each(spec, sets->specs) {
		struct phase_matches matches = {};

		phase_resolve(spec, binary, &cached->rules, &matches);
		has_phase |= matches.count;
		vec_each(match, &matches) {
			note_limits(sets, match);
			vec_each(planned, &match->plan.sites)
				sets->roles_found[spec - sets->specs->items] |=
					1 << planned->site.role |
					/* A function that never returns is still found. */
					(planned->site.pairing <= PAIR_BY_GOROUTINE) << SITE_EXIT;

			scoped_free char *name = match->plan.sites.count
							 ? claim_name(&claimed, spec, match)
							 : nullptr;
			u32 phase = name ? add_phase(sets, spec, match, name) : 0;

			if (name && in_subset(sets, cached->subset, phase))
				place(sets, spec, &match->plan, phase, chains);
		}
		phase_matches_free(&matches);
	}
	interner_free(&claimed);
	return has_phase;
}

static struct cached_set *build(struct probe_sets *sets, struct object *object,
				struct file_probes *file, struct cached_set request)
{
	struct cached_set *cached = xmemdup(&request, sizeof(request), sizeof(request));
	scoped_vec struct site_chains chains = {};
	struct error err;

	cached->rules.refused = file->refused.items;
	cached->rules.refused_count = file->refused.count;
	file->has_no_phase = !resolve_all(sets, object_binary(object), cached, &chains);
	cached->set.first_site = sets->last_site + 1;
	if (!site_chains_install(&chains, capture_bpf(sets->capture), &cached->set, &err)) {
		capture_abort(sets->capture, &err);
		probe_set_free_groups(&cached->set);
	}
	sets->last_site += cached->set.site_count;
	vec_push(&file->sets, cached);
	return cached;
}

struct probe_set *probe_sets_get(struct probe_sets *sets, struct object *object,
				 struct plan_rules rules, struct phase_subset subset)
{
	struct file_probes *file = table_put(&sets->files, &object->id);
	struct cached_set *found = nullptr;

	if (subset.in_list && !subset.list)
		return nullptr;
	vec_each(cached, &file->sets)
		if (plan_rules_allow_alike(&(*cached)->rules, &rules) &&
		    (*cached)->subset.list == subset.list &&
		    (*cached)->subset.in_list == subset.in_list)
			found = *cached;
	found = found
			?: build(sets, object, file,
				 (struct cached_set){ .rules = rules, .subset = subset });
	if (!found->set.groups.count)
		return nullptr;
	found->users++;
	return &found->set;
}
