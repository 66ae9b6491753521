/* The probe handler: finds the sites at an instruction, and the span that each is about. */
#include "span_enter.h"
#include "span_exit.h"

constexpr int MAX_PAIR_DEPTH = 64;
constexpr int CHARGE_BATCH_NS = 200000;

DEFINE_ARRAY(first_sites, struct site, 1);
DEFINE_HASH(sites, __u32, struct site, 1);
DEFINE_ARRAY(attachments, struct attachment_state, 1);
/* How deep a thread is in a pair of points, by a key that has no position. */
DEFINE_HASH(pair_depths, struct span_key, __u64, 1);
DEFINE_HASH(probe_costs, struct cost_key, __u64, 1);
/* By process: the cost at which to wake the overhead guard. */
DEFINE_HASH(cost_alarms, __u32, __u64, 1);

const volatile bool has_attributes;
const volatile bool has_guard;

/* Pairs of points on one thread nest, so their position is their depth. */
__noinline int locate_pair(const struct site *site, struct hit *hit)
{
	if (!site || !hit)
		return false;

	struct span_key key = { hit->key.process, hit->key.phase, hit->key.context };
	__u64 *depth = hash_find_or_add(&pair_depths, &key);

	if (!depth) {
		count_lost_event();
		return false;
	}
	if (site->role == SITE_ENTER && *depth < MAX_PAIR_DEPTH)
		++*depth;
	hit->key.position = *depth;
	if (site->role == SITE_EXIT && (*depth)-- <= 1)
		bpf_map_delete_elem(&pair_depths, &key);
	return true;
}

/* Works out which span the hit is about. */
static __always_inline bool span_locate(const struct site *site, const struct thread_state *thread,
					struct hit *hit)
{
	hit->key = (struct span_key){ .process = thread->process, .phase = site->phase };
	hit->place = (struct stack_place){ .position = hit->sp };
	if (pairs_by_key(site))
		return site_read(site, OPERAND_KEY, &hit->key.context);
	if (pairs_by_thread(site)) {
		hit->key.context = thread->id;
		return locate_pair(site, hit);
	}
	if (site->pairing == PAIR_BY_GOROUTINE) {
		hit->key.context = hit->goroutine;
		hit->place.base = copy_user_word(hit->goroutine + GOROUTINE_STACK_TOP);
	}
	hit->key.position = hit->place.position = site_frame(site, hit->sp) - hit->place.base;
	if (site->flags & SITE_IN_CALLER && site->role == SITE_ENTER)
		hit->place.coming_return = register_read(REG_IP) + site->returns[0];
	return true;
}

static __always_inline __u64 add_cost(__u32 process, __u32 phase, __u64 ns)
{
	__u64 *cost_ns = hash_find_or_add(&probe_costs, &(struct cost_key){ process, phase });

	return cost_ns ? __sync_fetch_and_add(cost_ns, ns) + ns : 0;
}

/* Whichever site fills a thread's batch pays for it, which is fair on average and seldom shared. */
static __always_inline void charge(const struct site *site, struct thread_state *thread)
{
	__u64 batch_ns = thread->uncharged_ns + site->cost_ns;

	thread->uncharged_ns = batch_ns < CHARGE_BATCH_NS ? batch_ns : 0;
	if (thread->uncharged_ns)
		return;
	add_cost(thread->process, site->phase, batch_ns);

	__u64 total_ns = add_cost(thread->process, 0, batch_ns);
	__u64 *alarm_ns = bpf_map_lookup_elem(&cost_alarms, &thread->process);

	if (alarm_ns && total_ns >= *alarm_ns && send_alarm(RECORD_OVER_BUDGET, thread))
		bpf_map_delete_elem(&cost_alarms, &thread->process);
}

/* Runs hit->site, and moves it on to the next. */
static __always_inline void span_run_site(struct hit *hit)
{
	struct thread_state *thread = current_thread();
	struct attachment_state *attachment = array_at(&attachments, hit->attachment);
	const struct site *site = array_at(&first_sites, hit->site)
					  ?: bpf_map_lookup_elem(&sites, copy_of(hit->site));

	hit->site = 0;
	if (!thread || !attachment || !site)
		return;
	if (has_guard)
		charge(site, thread);
	if (attachment->process != thread->process)
		return;
	hit->site = site->next;
	hit->since_ns = attachment->since_ns;
	if (site->condition && !condition_holds(site->condition, hit->flags)) {
		thread->passed_ns += site->cost_ns;
		return;
	}
	if (!span_locate(site, thread, hit))
		return;
	if (site->role == SITE_EXIT)
		span_exit(site, thread, hit);
	else if (!(site->flags & SITE_CONTINUES) || !span_continues(site, thread, hit))
		span_enter(site, thread, hit);
}

static long run_next_site(__u32 index, struct hit *hit)
{
	span_run_site(hit);
	return !hit->site;
}

static __always_inline void send_callers(struct pt_regs *regs, enum stack_origin origin)
{
	const struct thread_state *thread = current_thread();

	/* The test is for the verifier: a sleepable program may not ask for kernel frames. */
	if (thread && origin != STACK_FROM_KERNEL &&
	    !stack_send(regs, thread, record_header(RECORD_CALLERS, thread, bpf_ktime_get_ns()),
			origin))
		count_lost_event();
}

static __always_inline struct hit hit_at(struct pt_regs *regs)
{
	__u64 cookie = bpf_get_attach_cookie(regs);

	return (struct hit){
		.sp = regs->sp,
		.flags = regs->flags,
		.goroutine = regs->r14,
		.site = cookie,
		.attachment = cookie >> COOKIE_ATTACHMENT_SHIFT,
	};
}

SEC("uprobe.s")
int on_sites(struct pt_regs *regs)
{
	struct hit hit = hit_at(regs);

	bpf_loop(MAX_SITES_AT_ONE_ADDRESS, run_next_site, &hit, 0);
	return 0;
}

/* It takes the place of the above for slow calls. The walker would double the time to load that. */
SEC("uprobe.s")
int on_slow_sites(struct pt_regs *regs)
{
	struct hit hit = hit_at(regs);

	bpf_loop(MAX_SITES_AT_ONE_ADDRESS, run_next_site, &hit, 0);
	if (hit.callers)
		send_callers(regs, hit.callers - 1);
	return 0;
}

/*
 * For most probes: one site, which wants no stack. Each call of a function shows in their cost, and
 * a program has no room on its stack for both this and the above.
 */
SEC("uprobe.s")
int on_lone_site(struct pt_regs *regs)
{
	struct hit hit = hit_at(regs);

	span_run_site(&hit);
	return 0;
}
