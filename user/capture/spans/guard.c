#include "capture/spans/guard.h"

#include "capture/bpf_loader.h"
#include "capture/nests.h"
#include "spans.h"
#include "util/clock.h"

/* A burst of calls may run up this much debt, so that a short one is measured exactly. */
constexpr s64 LOAN_NS = 50 * (s64)NS_PER_MS;
constexpr s64 SLICE_NS = 10 * (s64)NS_PER_MS;
/* However long a process has been frugal, it is never stalled for more than this. */
constexpr s64 MAX_CREDIT_NS = 200 * (s64)NS_PER_MS;
/* The share of the budget that the phases which stay in may use. */
constexpr double STEADY_SHARE = 0.25;

struct phase_cost {
	u32 phase;
	u64 ns;
};

struct ranking {
	const struct guard *guard;
	u32 process;
	VEC(struct phase_cost) costs;
	u64 total_ns;
};

static u64 cpu_time_ns(const struct process *process)
{
	clockid_t clock;

	return clock_getcpuclockid(process->pid, &clock) ? 0 : clock_read_ns(clock);
}

static void set_alarm(const struct guard *guard, const struct guard_context *context,
		      const struct process *process, s64 allowance_ns)
{
	u64 alarm_ns = guard->spent_ns + allowance_ns;

	bpf_hash_put(capture_bpf(context->capture)->maps.cost_alarms, &process->id, &alarm_ns);
}

void guard_begin(struct guard *guard, const struct guard_context *context, struct process *process)
{
	guard->cpu_at_ranking_ns = guard->cpu_ns = cpu_time_ns(process);
	guard->probed_since_ns = guard->covered_until_ns = clock_now_ns();
	set_alarm(guard, context, process, LOAN_NS);
}

static void settle(struct guard *guard, const struct guard_context *context,
		   const struct process *process)
{
	u64 cpu_ns = MAX(cpu_time_ns(process), guard->cpu_ns), spent_ns = guard->spent_ns;

	bpf_hash_get(capture_bpf(context->capture)->maps.probe_costs,
		     &(struct cost_key){ process->id }, &spent_ns);
	guard->credit_ns += (s64)((cpu_ns - guard->cpu_ns) * context->budget) -
			    (s64)(spent_ns - guard->spent_ns);
	guard->credit_ns = MIN(guard->credit_ns, MAX_CREDIT_NS);
	guard->cpu_ns = cpu_ns;
	guard->spent_ns = spent_ns;
}

static void emit_coverage(const struct guard_context *context, struct process *process, u32 phase,
			  struct event_coverage coverage)
{
	nests_emit_coverage(capture_nests(context->capture), phase,
			    (struct event){
				    .kind = EVENT_COVERAGE,
				    .thread = capture_main_thread_id(context->capture, process),
				    .time_ns = clock_now_ns(),
				    .coverage = coverage,
			    });
}

static void cover(struct guard *guard, const struct guard_context *context, struct process *process,
		  bool paused)
{
	u64 now_ns = clock_now_ns(), elapsed_ns = now_ns - guard->covered_until_ns;

	vec_each(phase, &guard->hot_phases)
		emit_coverage(context, process, *phase,
			      (struct event_coverage){ .probed_ns = paused ? 0 : elapsed_ns,
						       .unprobed_ns = paused ? elapsed_ns : 0 });
	guard->covered_until_ns = now_ns;
}

/* Takes the entry, so that the next ranking counts from now. */
static bool take_cost(void *context, const void *key, const void *value)
{
	struct ranking *ranking = context;
	const struct cost_key *cost = key;
	const struct guard *guard = ranking->guard;

	if (cost->process != ranking->process || !cost->phase)
		return false;
	if (!guard->hot_phases.count ||
	    !bsearch(&cost->phase, guard->hot_phases.items, guard->hot_phases.count, sizeof(u32),
		     compare_u32)) {
		vec_push(&ranking->costs, (struct phase_cost){ cost->phase, *(const u64 *)value });
		ranking->total_ns += *(const u64 *)value;
	}
	return true;
}

static int costliest_first(const void *a, const void *b)
{
	return COMPARE(((const struct phase_cost *)b)->ns, ((const struct phase_cost *)a)->ns);
}

static void find_hot_phases(struct guard *guard, const struct guard_context *context,
			    struct process *process)
{
	struct ranking ranking = { guard, process->id };
	double steady_ns =
		(guard->cpu_ns - guard->cpu_at_ranking_ns) * context->budget * STEADY_SHARE;

	bpf_hash_scan(capture_bpf(context->capture)->maps.probe_costs, take_cost, &ranking);
	vec_sort(&ranking.costs, costliest_first);
	vec_each(cost, &ranking.costs) {
		if (ranking.total_ns <= steady_ns)
			break;
		ranking.total_ns -= cost->ns;
		vec_push(&guard->hot_phases, cost->phase);
		emit_coverage(context, process, cost->phase,
			      (struct event_coverage){ .probed_ns = guard->covered_until_ns -
								    guard->probed_since_ns });
	}
	vec_sort(&guard->hot_phases, compare_u32);
	vec_free(&ranking.costs);
	guard->cpu_at_ranking_ns = guard->cpu_ns;
}

bool guard_review(struct guard *guard, const struct guard_context *context, struct process *process,
		  struct probe_wishes *wishes)
{
	struct probe_wishes before = *wishes;
	bool in_slice = guard->hot_phases.count && !wishes->hot_paused;

	settle(guard, context, process);
	cover(guard, context, process, wishes->hot_paused);
	if (in_slice) {
		wishes->hot_paused = guard->credit_ns < SLICE_NS / 2;
	} else if (guard->credit_ns + guard->known_debt_ns < -LOAN_NS / 2) {
		find_hot_phases(guard, context, process);
		wishes->hot_list = probe_sets_add_list(context->sets, guard->hot_phases.items,
						       guard->hot_phases.count);
		wishes->hot_paused = guard->hot_phases.count;
		guard->known_debt_ns = -guard->credit_ns;
	} else if (guard->credit_ns >= SLICE_NS) {
		wishes->hot_paused = false;
	}
	guard->known_debt_ns = MAX(MIN(guard->known_debt_ns, -guard->credit_ns), 0);

	in_slice = guard->hot_phases.count && !wishes->hot_paused;
	set_alarm(guard, context, process,
		  in_slice ? guard->credit_ns : guard->credit_ns + guard->known_debt_ns + LOAN_NS);
	return wishes->hot_list != before.hot_list || wishes->hot_paused != before.hot_paused;
}

void guard_end(struct guard *guard, const struct guard_context *context, struct process *process,
	       const struct probe_wishes *wishes)
{
	cover(guard, context, process, wishes->hot_paused);
	vec_free(&guard->hot_phases);
}
