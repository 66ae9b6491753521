/*
 * Follows traced threads on and off the CPU. For any other thread, each hook is a look-up or two
 * that finds nothing.
 */
#include "gauges.h"
#include "open_spans.h"
#include "stack_walker.h"
#include "visible_pid.h"
#include "x86_wait_kind.h"

/* Shorter waits count in the gauges, but are not worth a record. */
constexpr int LEAST_WAIT_NS = 10000;
constexpr int STACK_BURST = 64;
constexpr int LONG_RUN_NS = 500000;

/* The latest thread to have held a CPU for LONG_RUN_NS. */
struct long_run {
	__u64 end_ns;
	struct other_thread thread;
};
DEFINE_SCRATCH(long_runs, struct long_run);

DEFINE_HASH(schedules, __u64, struct schedule, 1);

/* By CPU, then counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

const volatile bool has_schedules;
/* Else only waits inside phases and cycles are sent. */
const volatile bool send_every_wait;
const volatile bool send_no_wait;
const volatile __u32 counter_count;
/* A stack costs a few microseconds, so a thread gets one this often, or a burst of them. */
const volatile __u64 stack_interval_ns;

static __always_inline struct schedule *schedule_of(const struct task_struct *task)
{
	return bpf_map_lookup_elem(&schedules, &(__u64){ (__u64)task });
}

static __always_inline __u64 cpu_counter(__u32 index)
{
	/* Debian's 6.12 lets no program call bpf_perf_event_read_value(). */
	__s64 value =
		bpf_perf_event_read(&counters, bpf_get_smp_processor_id() * MAX_COUNTERS + index);

	return value < 0 ? 0 : value;
}

static __always_inline struct rq *cpu_queue(struct task_struct *task)
{
	return bpf_core_field_exists(task->se.cfs_rq) ? BPF_CORE_READ(task, se.cfs_rq, rq)
						      : nullptr;
}

/*
 * The time that the task's CPU has lost to the hypervisor and to interrupts, where the kernel
 * leaves that out of threads' CPU clocks. To the thread it is a wait for the CPU like any other.
 */
static __always_inline __u64 cpu_stolen_ns(struct task_struct *task)
{
	struct rq *queue = cpu_queue(task);

	return (bpf_core_field_exists(queue->prev_steal_time_rq)
			? BPF_CORE_READ(queue, prev_steal_time_rq)
			: 0) +
	       (bpf_core_field_exists(queue->prev_irq_time) ? BPF_CORE_READ(queue, prev_irq_time)
							    : 0);
}

/* What a CPU counts is the thread's from when it arrives (-1) until it leaves (1). */
static __always_inline void shift_counters(struct schedule *schedule, __s64 sign)
{
	for (__u32 i = 0; i < MAX_COUNTERS && i < counter_count; i++)
		schedule->counter_offsets[i] += sign * cpu_counter(i);
}

/* Of a thread that is running. The kernel can skip a program, and so hide a switch from us. */
static __always_inline bool arrival_was_missed(const struct schedule *schedule)
{
	return schedule->wait.header.time_ns;
}

static __always_inline __u64 missed_arrival_ns(const struct schedule *schedule,
					       struct task_struct *task)
{
	__u64 woken_ns = woken_at_ns(&schedule->wait);

	if (!bpf_core_field_exists(task->sched_info.last_arrival) || !schedule->queue_clock_ns)
		return woken_ns;

	__u64 arrival_ns = schedule->wait.header.time_ns + task->sched_info.last_arrival -
			   schedule->queue_clock_ns;

	return arrival_ns > woken_ns && arrival_ns < bpf_ktime_get_ns() ? arrival_ns : woken_ns;
}

/* The span program may sleep, and so cannot read counters. This one runs just before it. */
SEC("uprobe")
int on_counted_site(void *ctx)
{
	const struct thread_state *thread = current_thread();
	struct schedule *schedule =
		thread ? hash_find_or_add(&schedules, &(__u64){ bpf_get_current_task() }) : nullptr;

	for (__u32 i = 0; schedule && i < MAX_COUNTERS && i < counter_count; i++) {
		volatile __u64 *offset = &schedule->counter_offsets[i];
		__u64 before = *offset;

		schedule->counters[i] =
			before + (arrival_was_missed(schedule) ? 0 : cpu_counter(i));
		/* We were preempted in between, and that will not happen twice in a row. */
		if (*offset != before)
			schedule->counters[i] = *offset + cpu_counter(i);
	}
	return 0;
}

__noinline int gauges_advance(struct gauges *gauges)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct schedule *schedule = schedule_of(task);

	if (!gauges)
		return 0;

	__u64 *values = gauges->values;

	for (int i = 0; i < WAIT_KINDS; i++)
		values[i] = (schedule ? schedule->waited_ns[i] : 0) - values[i];
	for (int i = 0; i < MAX_COUNTERS; i++)
		values[GAUGE_COUNTER + i] =
			(schedule ? schedule->counters[i] : 0) - values[GAUGE_COUNTER + i];
	if (schedule && arrival_was_missed(schedule)) {
		__u64 arrival_ns = missed_arrival_ns(schedule, task), kind = schedule->wait.kind;
		__u64 woken_ns = blocked_until_ns(&schedule->wait, arrival_ns);

		values[WAIT_RUNQUEUE] += arrival_ns - woken_ns;
		if (kind < WAIT_KINDS)
			values[kind] += woken_ns - schedule->wait.header.time_ns;
	} else {
		values[WAIT_RUNQUEUE] +=
			cpu_stolen_ns(task) - (schedule ? schedule->stolen_at_arrival_ns : 0);
	}
	values[GAUGE_FAULTS] = task->min_flt + task->maj_flt - values[GAUGE_FAULTS];
	values[GAUGE_SWITCHES] = task->nvcsw + task->nivcsw - values[GAUGE_SWITCHES];
	values[GAUGE_MIGRATIONS] = task->se.nr_migrations - values[GAUGE_MIGRATIONS];
	return 0;
}

/* The time that a run queue has spent throttled, for its own quota or an ancestor's. */
static __always_inline __u64 throttle_clock_ns(struct cfs_rq *queue)
{
	if (bpf_core_field_exists(queue->throttled_clock_self_time))
		return BPF_CORE_READ(queue, throttled_clock_self_time);
	return bpf_core_field_exists(queue->throttled_clock_pelt_time)
		       ? BPF_CORE_READ(queue, throttled_clock_pelt_time)
		       : 0;
}

static __always_inline void become_ready(struct schedule *schedule, struct task_struct *task)
{
	struct cfs_rq *queue =
		bpf_core_field_exists(task->se.cfs_rq) ? BPF_CORE_READ(task, se.cfs_rq) : nullptr;

	schedule->run_queue = (__u64)queue;
	schedule->throttle_clock_ns = throttle_clock_ns(queue);
}

static __always_inline void name_task(struct other_thread *other, struct task_struct *task)
{
	other->pid = visible_pid(task);
	other->tid = visible_tid(task);
	BPF_CORE_READ_STR_INTO(&other->comm, task, comm);
	BPF_CORE_READ_STR_INTO(&other->process_comm, task, group_leader, comm);
}

static __always_inline bool may_take_stack(struct schedule *schedule, __u64 now_ns)
{
	if (schedule->stacks_paid_until_ns > now_ns + STACK_BURST * stack_interval_ns)
		return false;
	if (schedule->stacks_paid_until_ns < now_ns)
		schedule->stacks_paid_until_ns = now_ns;
	schedule->stacks_paid_until_ns += stack_interval_ns;
	return true;
}

/* This costs an untraced thread something only after it has run for a good while. */
static __always_inline void note_long_run(struct task_struct *task)
{
	if (task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime < LONG_RUN_NS || !task->pid)
		return;

	struct long_run *run = array_at(&long_runs, 0);

	if (!run)
		return;
	run->end_ns = bpf_ktime_get_ns();
	name_task(&run->thread, task);
}

/* Whoever ran last may have come by only for a moment. */
static __always_inline void name_holder(struct record_wait *wait, struct task_struct *previous)
{
	const struct long_run *run = array_at(&long_runs, 0);

	if (run && run->end_ns > woken_at_ns(wait))
		wait->holder = run->thread;
	else if (previous->pid)
		name_task(&wait->holder, previous);
}

static __noinline void end_wait(struct schedule *schedule, __u64 resumed_ns)
{
	struct record_wait *wait = &schedule->wait;
	__u64 left_ns = wait->header.time_ns, kind = wait->kind;

	wait->woken_ns = blocked_until_ns(wait, resumed_ns);

	__u64 ready_ns = resumed_ns - wait->woken_ns;
	__u64 throttled_ns =
		throttle_clock_ns((void *)schedule->run_queue) - schedule->throttle_clock_ns;

	wait->throttled_ns = throttled_ns < ready_ns ? throttled_ns : ready_ns;
	wait->resumed_ns = resumed_ns;
	wait->cpu = bpf_get_smp_processor_id();
	if (kind < WAIT_KINDS)
		schedule->waited_ns[kind] += wait->woken_ns - left_ns;
	schedule->waited_ns[WAIT_THROTTLED] += wait->throttled_ns;
	schedule->waited_ns[WAIT_RUNQUEUE] += ready_ns - wait->throttled_ns;
	if (!send_no_wait && resumed_ns - left_ns >= LEAST_WAIT_NS &&
	    (send_every_wait || wait->nest || wait->cycle ||
	     (has_cycles && cycle_newest(schedule->process))) &&
	    !ring_send(wait, sizeof(*wait), SEND_BULK))
		count_lost_event();
	wait->header.time_ns = 0;
}

static __always_inline void end_run(struct schedule *schedule, struct task_struct *task)
{
	if (arrival_was_missed(schedule)) {
		end_wait(schedule, missed_arrival_ns(schedule, task));
		return;
	}
	schedule->waited_ns[WAIT_RUNQUEUE] += cpu_stolen_ns(task) - schedule->stolen_at_arrival_ns;
	shift_counters(schedule, 1);
}

static __always_inline void leave_cpu(void *ctx, struct task_struct *task, __u32 state)
{
	__u64 key = (__u64)task;
	/* A thread that has been in no phase yet has no state, and needs none. */
	const struct thread_state *thread =
		send_every_wait ? current_thread() : bpf_map_lookup_elem(&threads, &key);
	struct schedule *schedule = thread ? hash_find_or_add(&schedules, &key) : nullptr;

	if (!schedule || task->flags & PF_EXITING)
		return;

	struct record_wait *wait = &schedule->wait;
	struct rq *queue = cpu_queue(task);
	struct open_phases phases = {};
	__u64 now_ns = bpf_ktime_get_ns();

	end_run(schedule, task);
	schedule->queue_clock_ns = BPF_CORE_READ(queue, clock);
	if (!send_no_wait)
		open_phases_find(user_registers(task)->sp, user_registers(task)->r14, &phases);
	schedule->process = thread->process;
	wait->header = record_header(RECORD_WAIT, thread, now_ns);
	wait->kind = state ? blocked_on(task, state) : WAIT_RUNQUEUE;
	wait->nest = phases.nest;
	wait->cycle = phases.cycle;
	wait->holder = (struct other_thread){};
	if (!state) {
		wait->woken_ns = now_ns;
		become_ready(schedule, task);
	}
	if (!send_no_wait && (send_every_wait || phases.nest || phases.cycle) &&
	    may_take_stack(schedule, now_ns))
		stack_send(ctx, thread, record_header(RECORD_WAIT_STACK, thread, now_ns),
			   STACK_FROM_KERNEL);
}

static __always_inline void regain_cpu(struct task_struct *task, struct task_struct *previous)
{
	struct schedule *schedule = schedule_of(task);

	if (!schedule || !schedule->wait.header.time_ns)
		return;
	if (!send_no_wait)
		name_holder(&schedule->wait, previous);
	end_wait(schedule, bpf_ktime_get_ns());
	schedule->stolen_at_arrival_ns = cpu_stolen_ns(task);
	shift_counters(schedule, -1);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
	     unsigned int state)
{
	leave_cpu(ctx, previous, preempted ? 0 : state);
	if (!send_no_wait)
		note_long_run(previous);
	regain_cpu(next, previous);
	return 0;
}

/* It runs in the waker, but before the thread has been given a run queue. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct schedule *schedule = schedule_of(task);
	struct task_struct *waker = bpf_get_current_task_btf();

	if (!schedule || (schedule->wait.header.time_ns && schedule->wait.kind == WAIT_RUNQUEUE))
		return 0;
	schedule->wait.woken_ns = bpf_ktime_get_ns();
	schedule->wait.waker = (struct other_thread){};
	/* A timer or device wakes it from an interrupt, and whoever that falls on is no waker. */
	if (!send_no_wait && waker->mm && system_call(waker) >= 0 &&
	    schedule->wait.kind != WAIT_SLEEP)
		name_task(&schedule->wait.waker, waker);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	struct schedule *schedule = schedule_of(task);

	if (schedule && !(schedule->wait.header.time_ns && schedule->wait.kind == WAIT_RUNQUEUE))
		become_ready(schedule, task);
	return 0;
}

/* The verifier lets a global function take an address only once it has forgotten its type. */
static __always_inline __u64 plain_address(const void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), (const void *)&pointer);
	return address;
}

/* A thread that is made during a cycle may wait for a CPU before it reaches any probe. */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_wakeup, struct task_struct *task)
{
	const struct thread_state *maker =
		bpf_map_lookup_elem(&threads, &(__u64){ bpf_get_current_task() });
	__u64 key = (__u64)task;

	if (!has_cycles || !maker || task->pid == task->tgid || !cycle_newest(maker->process) ||
	    !thread_introduce(plain_address(task)))
		return 0;

	const struct thread_state *thread = bpf_map_lookup_elem(&threads, &key);
	struct schedule *schedule = thread ? hash_find_or_add(&schedules, &key) : nullptr;

	if (!schedule)
		return 0;
	schedule->process = thread->process;
	schedule->wait.header = record_header(RECORD_WAIT, thread, bpf_ktime_get_ns());
	schedule->wait.kind = WAIT_RUNQUEUE;
	become_ready(schedule, task);
	return 0;
}

SEC("tp_btf/sched_process_free")
int BPF_PROG(on_schedule_free, struct task_struct *task)
{
	bpf_map_delete_elem(&schedules, &(__u64){ (__u64)task });
	return 0;
}
