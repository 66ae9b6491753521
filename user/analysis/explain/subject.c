#include "analysis/explain/subject.h"

struct subject_key {
	u64 kind;
	const char *name, *cycle_name;
};

struct subject *subjects_get(struct subjects *subjects, enum subject_kind kind, const char *name,
			     const char *cycle_name)
{
	struct subject_key key = { kind, name, cycle_name };

	if (!subjects->list.count)
		subjects->by_name = INDEX(key);

	struct subject **subject = index_put(&subjects->by_name, &subjects->list, &key);

	if (!*subject) {
		*subject = xmalloc(sizeof(**subject));
		**subject = (struct subject){ kind, name, cycle_name };
	}
	return *subject;
}

static void inquiry_free(struct inquiry *inquiry)
{
	if (!inquiry)
		return;
	votes_free(&inquiry->workers);
	votes_free(&inquiry->phases);
	votes_free(&inquiry->culprits);
	votes_free(&inquiry->cpus);
	votes_free(&inquiry->culprit_cpus);
	votes_free(&inquiry->stacks);
	free(inquiry);
}

void subjects_free(struct subjects *subjects)
{
	vec_each(slot, &subjects->list) {
		for (int cause = 0; cause < CAUSES; cause++)
			inquiry_free((*slot)->inquiries[cause]);
		distribution_free(&(*slot)->durations);
		votes_free(&(*slot)->threads);
		free(*slot);
	}
	vec_free(&subjects->list);
	table_free(&subjects->by_name);
}

static bool shows(const struct moment *moment, enum cause cause)
{
	if (cause != CAUSE_LATE_START)
		return moment->cause == cause;
	return moment->cause != CAUSE_THROTTLED && !cause_is_cpu_wait(moment->cause);
}

static void gather(struct inquiry *inquiry, const struct history *history,
		   const struct blame *blame)
{
	struct moments moments = history_moments(history, blame->window);
	u32 own_pid = thread_process(history->catalog, blame->window.thread)->pid;

	vec_each(moment, &moments) {
		u64 ns = moment_ns(moment, blame->window);
		u64 culprit = (u64)moment->other_pid << 32 | moment->other_name;

		if (!shows(moment, blame->cause))
			continue;
		votes_add(&inquiry->cpus, moment->cpu, 0, ns);
		votes_add(&inquiry->culprits, culprit,
			  moment->other_pid == own_pid ? moment->other_tid : 0, ns);
		votes_add(&inquiry->culprit_cpus, culprit, moment->cpu, ns);
		if (moment->stack)
			votes_add(&inquiry->stacks, moment->stack, 0, ns);
	}
}

struct inquiry *subject_blame(struct subject *subject, const struct history *history,
			      const struct blame *blame)
{
	struct inquiry **slot = &subject->inquiries[blame->cause];
	struct inquiry *inquiry = *slot = *slot ?: xcalloc(1, sizeof(**slot));

	inquiry->occurrences++;
	inquiry->excess_ns += blame->excess_ns;
	inquiry->worst_ns = MAX(inquiry->worst_ns, blame->excess_ns);
	inquiry->delay_ns += MAX(blame->delay_ns, blame->excess_ns);
	inquiry->cause_ns += history_breakdown(history, blame->window).ns[blame->cause];
	votes_add(&inquiry->workers, blame->window.thread, blame->worker_id, blame->excess_ns);
	votes_add(&inquiry->phases, (u64)blame->phase, 0, blame->excess_ns);
	gather(inquiry, history, blame);
	return inquiry;
}
