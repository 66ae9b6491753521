#include "capture/spans/site_chains.h"

#include "spans.h"

/* Where a site acts among those at its address. */
enum turn {
	TURN_EXIT_OF_CALLEE,
	TURN_EXIT,
	TURN_ENTER,
	TURN_EXIT_OF_SAME_CALL,
	TURN_ENTER_CALLEE,
};

struct chained_site {
	struct planned_site planned;
	enum turn turn;
	s64 order;
};

static bool enters_earlier(const struct function_plan *plan, const struct planned_site *exit)
{
	for (const struct planned_site *planned = plan->sites.items; planned < exit; planned++)
		if (planned->address == exit->address && planned->site.role == SITE_ENTER)
			return true;
	return false;
}

static enum turn turn_of(const struct function_plan *plan, const struct planned_site *planned)
{
	bool in_caller = planned->site.flags & SITE_IN_CALLER;

	if (planned->site.role == SITE_ENTER)
		return in_caller ? TURN_ENTER_CALLEE : TURN_ENTER;
	if (in_caller)
		return TURN_EXIT_OF_CALLEE;
	return enters_earlier(plan, planned) ? TURN_EXIT_OF_SAME_CALL : TURN_EXIT;
}

struct site *site_chains_add(struct site_chains *chains, const struct function_plan *plan,
			     const struct planned_site *planned)
{
	/* Phases that share a function end in the reverse of the order that they began in. */
	s64 order = planned->site.role == SITE_ENTER ? (s64)chains->count : -(s64)chains->count;

	vec_push(chains, { *planned, turn_of(plan, planned), order });
	return &vec_last(chains)->planned.site;
}

static int compare_probes(const struct chained_site *a, const struct chained_site *b)
{
	return COMPARE(a->planned.address, b->planned.address)
		       ?: COMPARE(a->planned.kind == PROBE_RETURN, b->planned.kind == PROBE_RETURN);
}

static int compare_sites(const void *left, const void *right)
{
	const struct chained_site *a = left, *b = right;

	return compare_probes(a, b) ?: COMPARE(a->turn, b->turn) ?: COMPARE(a->order, b->order);
}

/* BPF would run only some of the sites of a longer chain. They are sorted. */
static bool check_chains(const struct site_chains *chains, struct error *err)
{
	for (size_t i = MAX_SITES_AT_ONE_ADDRESS; i < chains->count; i++) {
		if (compare_probes(&chains->items[i - MAX_SITES_AT_ONE_ADDRESS], &chains->items[i]))
			continue;
		error_set(err, 0, "the phases need more than %d probe sites at one instruction",
			  MAX_SITES_AT_ONE_ADDRESS);
		return error_advise(err,
				    "name each function less often, or split one phase with by=");
	}
	return true;
}

bool site_store(struct phasetrace_bpf *bpf, u32 number, const struct site *site)
{
	return bpf_hash_put(number < FIRST_SITES ? bpf->maps.first_sites : bpf->maps.sites, &number,
			    site);
}

static const struct bpf_program *program_for(struct phasetrace_bpf *bpf, const struct site *first)
{
	if (!first->next && !first->slow_ns)
		return bpf->progs.on_lone_site;
	return bpf_program__autoload(bpf->progs.on_slow_sites) ? bpf->progs.on_slow_sites
							       : bpf->progs.on_sites;
}

/* For the probe whose first site this is. */
static struct probe_group *group_for(struct probe_set *set, struct phasetrace_bpf *bpf,
				     const struct planned_site *first)
{
	struct probe_group wanted = { program_for(bpf, &first->site), first->kind == PROBE_RETURN };

	vec_each(group, &set->groups)
		if (group->program == wanted.program && group->on_return == wanted.on_return)
			return group;
	set->has_trampolines |= wanted.on_return;
	vec_push(&set->groups, wanted);
	return vec_last(&set->groups);
}

bool site_chains_install(struct site_chains *chains, struct phasetrace_bpf *bpf,
			 struct probe_set *set, struct error *err)
{
	struct probe_group *group = nullptr;

	vec_sort(chains, compare_sites);
	if (!check_chains(chains, err))
		return false;
	vec_each(each, chains) {
		struct planned_site *planned = &each->planned;
		u32 number = set->first_site + set->site_count;

		if (each < vec_last(chains) && !compare_probes(each, each + 1))
			planned->site.next = number + 1;
		if (group && !compare_probes(each - 1, each)) {
			planned->site.cost_ns = 0;
		} else {
			group = group_for(set, bpf, planned);
			vec_push(&group->points, { planned->address, .cookie = number });
		}
		/* A function's site can land on the nop of a USDT probe, and act before it. */
		if (planned->semaphore)
			vec_last(&group->points)->semaphore = planned->semaphore;
		if (!planned->site.phase || !site_store(bpf, number, &planned->site)) {
			error_set(err, 0, "the phases need more than %d probe sites", MAX_SITES);
			return error_advise(err, "narrow the wildcards, or name the OBJECT");
		}
		set->site_count++;
	}
	return true;
}

void probe_set_delete_sites(const struct probe_set *set, struct phasetrace_bpf *bpf)
{
	for (u32 site = set->first_site; site != set->first_site + set->site_count; site++)
		bpf_hash_delete(bpf->maps.sites, &site);
}

void probe_set_free_groups(struct probe_set *set)
{
	vec_each(group, &set->groups)
		vec_free(&group->points);
	vec_free(&set->groups);
}
