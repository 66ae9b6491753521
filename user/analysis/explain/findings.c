#include "analysis/explain/findings.h"

#include "analysis/explain/suspects.h"
#include "analysis/phases.h"
#include "util/clock.h"

/* The share of a subject's whole time that a cause must have cost. */
constexpr double LEAST_STAGE_SHARE = 0.08;
constexpr double LEAST_CALLS_SHARE = 0.01;
/* Any busy host takes the CPU from a call now and then. */
constexpr double LEAST_CALLS_CPU_SHARE = 0.05;
constexpr u64 LEAST_SAFEPOINTS_NS = 5 * NS_PER_MS;
/* One occasion needs no second if it is this far out. */
constexpr int OUTLIER_FACTOR = 5;
constexpr u64 OUTLIER_NS = 50 * NS_PER_MS;
constexpr double MAJORITY = 0.6;
/* Extra running time is split between page faults and work if each has this much of it. */
constexpr double LEAST_PART = 0.3;
/* No fault takes less. */
constexpr int LEAST_FAULT_NS = 250;

static bool is_large(const struct subject *subject, enum cause cause, const struct inquiry *inquiry)
{
	bool wants_cpu = cause_is_cpu_wait(cause);

	if (subject->kind == SUBJECT_SAFEPOINTS)
		return inquiry->excess_ns >= LEAST_SAFEPOINTS_NS;
	return inquiry->excess_ns >= subject->total_ns * (subject->kind == SUBJECT_STAGE
								  ? LEAST_STAGE_SHARE
							  : wants_cpu ? LEAST_CALLS_CPU_SHARE
								      : LEAST_CALLS_SHARE);
}

static bool is_outlier(const struct subject *subject, const struct inquiry *inquiry)
{
	return inquiry->worst_ns >= OUTLIER_NS &&
	       (subject->kind == SUBJECT_SAFEPOINTS ||
		inquiry->worst_ns >=
			OUTLIER_FACTOR * distribution_percentile(&subject->durations, 50));
}

/* A minor fault never leaves the CPU, and so is part of the running time. */
static double share_of_faults(const struct inquiry *inquiry, const struct suspects *suspects)
{
	double extra_share = (double)inquiry->excess_ns / MAX(inquiry->cause_ns, 1);
	double sampled = suspects->fault_share - suspects->usual_fault_share * (1 - extra_share);
	u64 extra_faults = saturating_sub(inquiry->faults.own, inquiry->faults.usual);
	double share = MAX(sampled / extra_share,
			   (double)extra_faults * LEAST_FAULT_NS / inquiry->excess_ns);

	return share < LEAST_PART ? 0 : share > 1 - LEAST_PART ? 1 : share;
}

static u64 threads_named(const struct subject *subject, const struct catalog *catalog, u32 name)
{
	u64 count = 0;

	vec_each(thread, &subject->threads.list)
		count += catalog_thread_name(catalog, thread->key[0]) == name ? thread->count : 0;
	return count;
}

/* A pool that makes new threads for each cycle still has roles: a worker id, or else a name. */
static void look_for_role(struct finding *finding, const struct catalog *catalog)
{
	const struct votes *workers = &finding->inquiry->workers;
	struct votes roles = {};

	vec_each(worker, &workers->list)
		votes_add(&roles, worker->key[1] ? 0 : catalog_thread_name(catalog, worker->key[0]),
			  worker->key[1], worker->weight);

	struct vote role = votes_top(&roles), heaviest = {};
	bool stands_out = votes_share(&roles, role) >= MAJORITY;
	u64 occurrences = 0;

	votes_free(&roles);
	/* A name that several workers of one cycle share tells nothing. */
	if (!stands_out || (!role.key[1] && threads_named(finding->subject, catalog, role.key[0]) >
						    finding->subject->population))
		return;
	vec_each(worker, &workers->list) {
		if (worker->key[1] != role.key[1] ||
		    (!role.key[1] && catalog_thread_name(catalog, worker->key[0]) != role.key[0]))
			continue;
		occurrences += worker->count;
		if (worker->weight > heaviest.weight)
			heaviest = *worker;
	}
	finding->worker = worker_of(catalog, heaviest.key[0], heaviest.key[1]);
	finding->worker_occurrences = occurrences;
	finding->is_one_worker = finding->changes_thread = true;
}

static struct finding describe(const struct subject *subject, enum cause cause,
			       const struct catalog *catalog)
{
	const struct inquiry *inquiry = subject->inquiries[cause];
	struct vote worker = votes_top(&inquiry->workers), culprit = votes_top(&inquiry->culprits);
	struct vote cpu = votes_top(&inquiry->cpus);
	struct finding finding = {
		.subject = subject,
		.inquiry = inquiry,
		.cause = cause,
		.excess_ns = inquiry->excess_ns,
		.phase = (const char *)votes_top(&inquiry->phases).key[0],
		.worker = worker_of(catalog, worker.key[0], worker.key[1]),
		.worker_occurrences = worker.count,
		.is_one_worker = votes_share(&inquiry->workers, worker) >= MAJORITY,
		.cpu = votes_share(&inquiry->cpus, cpu) >= MAJORITY ? present(cpu.key[0]) : 0,
		.stack = votes_top(&inquiry->stacks).key[0],
	};

	if (!finding.is_one_worker && subject->kind == SUBJECT_STAGE)
		look_for_role(&finding, catalog);
	if (votes_share(&inquiry->culprits, culprit) < MAJORITY / 2)
		return finding;
	finding.culprit = (struct culprit){ culprit.key[0], culprit.key[0] >> 32, culprit.key[1] };
	/* The two are named in one breath, so the culprit must have held that CPU. */
	if (finding.culprit.name && cause_is_cpu_wait(cause) &&
	    votes_for(&inquiry->culprit_cpus, culprit.key[0], cpu.key[0]).weight <
		    culprit.weight / 2)
		finding.cpu = 0;
	return finding;
}

/* Adds the functions, and tells page faults from work. */
static void file_finding(struct finding_list *list, struct finding finding,
			 const struct profile *profile)
{
	/* Where a thread happened to lose its CPU says nothing of why. */
	if (finding.cause == CAUSE_THROTTLED || cause_is_cpu_wait(finding.cause)) {
		vec_push(list, finding);
		return;
	}

	struct suspects suspects = suspects_find(finding.subject, finding.inquiry, profile);

	finding.function_count = MIN(suspects.functions.count, FINDING_MAX_FUNCTIONS);
	finding.separate_count = MIN(suspects.separate_count, finding.function_count);
	for (u32 i = 0; i < finding.function_count; i++)
		finding.functions[i] = suspects.functions.items[i];

	struct finding faults = finding;

	faults.cause = CAUSE_FAULTS;
	faults.excess_ns =
		finding.cause == CAUSE_WORK
			? (u64)(finding.excess_ns * share_of_faults(finding.inquiry, &suspects))
			: 0;
	finding.excess_ns -= faults.excess_ns;
	if (finding.excess_ns)
		vec_push(list, finding);
	if (faults.excess_ns)
		vec_push(list, faults);
	vec_free(&suspects.functions);
}

static bool is_inside(const struct catalog *catalog, u32 nest, const char *phase)
{
	while ((nest = catalog_nest(catalog, nest)->parent))
		if (catalog_string(catalog, nest_name(catalog, nest)) == phase)
			return true;
	return false;
}

/* A slow call makes its callers slow too, and only the innermost is news. */
static bool is_explained_further_in(const struct subjects *subjects, const struct subject *outer,
				    enum cause cause, const struct catalog *catalog)
{
	vec_each(slot, &subjects->list) {
		const struct inquiry *inner = (*slot)->inquiries[cause];

		if (inner && inner->excess_ns >= MAJORITY * outer->inquiries[cause]->excess_ns &&
		    is_large(*slot, cause, inner) && is_inside(catalog, (*slot)->nest, outer->name))
			return true;
	}
	return false;
}

static int largest_first(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;

	return COMPARE(right->excess_ns, left->excess_ns)
		       ?: strcmp(left->phase, right->phase) ?: COMPARE(left->cause, right->cause);
}

static struct finding_list *list_for(struct findings *findings, const struct subject *subject,
				     enum cause cause)
{
	const struct inquiry *inquiry = subject->inquiries[cause];

	if (cause == CAUSE_OBSERVER)
		return &findings->observed;
	if (cause == CAUSE_CROWDED && subject->kind == SUBJECT_STAGE)
		return &findings->crowded;
	return inquiry->occurrences >= FINDING_LEAST_OCCURRENCES || is_outlier(subject, inquiry)
		       ? &findings->certain
		       : &findings->thin;
}

void findings_draw(struct findings *findings, const struct subjects *subjects,
		   const struct profile *profile)
{
	vec_each(slot, &subjects->list) {
		const struct subject *subject = *slot;

		for (enum cause cause = 0; cause < CAUSES; cause++) {
			const struct inquiry *inquiry = subject->inquiries[cause];

			if (!inquiry ||
			    !(is_large(subject, cause, inquiry) || is_outlier(subject, inquiry)) ||
			    is_explained_further_in(subjects, subject, cause, profile->catalog))
				continue;

			file_finding(list_for(findings, subject, cause),
				     describe(subject, cause, profile->catalog), profile);
		}
	}
	vec_sort(&findings->certain, largest_first);
	vec_sort(&findings->thin, largest_first);
}

void findings_free(struct findings *findings)
{
	vec_free(&findings->certain);
	vec_free(&findings->thin);
	vec_free(&findings->crowded);
	vec_free(&findings->observed);
}
