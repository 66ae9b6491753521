/* Takes a sample each time a perf event overflows. */
#include "open_spans.h"
#include "stack_walker.h"

constexpr __u64 THROTTLED = ~0ULL; /* The kernel's MAX_INTERRUPTS. */
constexpr int PRIVILEGE_MASK = 3;

const volatile bool is_sampling;
const volatile __u64 sample_interval_ns = 1;
const volatile __u64 kernel_tick_ns;
const volatile bool sampling_a_clock;
const volatile bool sample_only_in_phases;

/* How many intervals all samples stand for, the lost ones too. */
__u64 sampled_intervals;

struct previous_sample {
	__u64 accounted_ns;
	__u64 switches;
	__u32 thread;
	__u32 throttled;
};

DEFINE_SCRATCH(previous_samples, struct previous_sample);

/* The sample that reaches the limit is delivered, and then none until the kernel's next tick. */
static __always_inline bool is_throttled(struct bpf_perf_event_data *ctx)
{
	struct bpf_perf_event_data_kern *data = (void *)ctx;

	return BPF_CORE_READ(data, event, hw.interrupts) == THROTTLED;
}

/*
 * Counts what throttling withheld as lost. The kernel also skips samples without a word: with
 * interrupts off, or while another BPF program runs. If the thread has kept the CPU since its
 * last sample, that time was its own, and this sample stands for it. Returns the period.
 */
static __always_inline __u64 account_for_gap(struct bpf_perf_event_data *ctx,
					     struct thread_state *thread,
					     struct previous_sample *previous, __u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 switches = task->nvcsw + task->nivcsw, intervals = 1;
	__u64 gap_ns = now_ns > previous->accounted_ns ? now_ns - previous->accounted_ns : 0;
	bool kept_cpu = previous->thread == thread->id && previous->switches == switches;

	if (previous->throttled && !kept_cpu && gap_ns > kernel_tick_ns)
		gap_ns = kernel_tick_ns;
	if ((kept_cpu || previous->throttled) && gap_ns > sample_interval_ns)
		intervals = gap_ns / sample_interval_ns;
	previous->accounted_ns = kept_cpu && sampling_a_clock
					 ? previous->accounted_ns + intervals * sample_interval_ns
					 : now_ns;
	__sync_fetch_and_add(&sampled_intervals, intervals);
	if (previous->throttled) {
		__sync_fetch_and_add(&thread->lost_samples, intervals - 1);
		intervals = 1;
	}
	previous->thread = thread->id;
	previous->switches = switches;
	previous->throttled = is_throttled(ctx);
	return sampling_a_clock ? intervals * sample_interval_ns : ctx->sample_period;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *ctx)
{
	struct previous_sample *previous = array_at(&previous_samples, 0);
	struct thread_state *thread = current_thread();

	if (!previous)
		return 0;
	if (!thread) {
		previous->throttled = false;
		return 0;
	}

	__u64 now_ns = bpf_ktime_get_ns();
	__u64 period = account_for_gap(ctx, thread, previous, now_ns);
	struct walker *walker =
		stack_begin(ctx, thread, record_header(RECORD_SAMPLE, thread, now_ns),
			    ctx->regs.cs & PRIVILEGE_MASK ? STACK_FROM_USER : STACK_FROM_KERNEL);

	if (walker) {
		const __u64 *regs = walker->progress.walk.regs;
		struct open_phases phases = {};

		open_phases_find(regs[REG_SP], regs[REG_14], &phases);
		if (sample_only_in_phases && !phases.nest && !phases.cycle) {
			walker->taken = 0;
			return 0;
		}
		walker->record.period = period;
		walker->record.nest = phases.nest;
		walker->record.cycle = phases.cycle;
		walker->record.cpu = bpf_get_smp_processor_id();
	}
	if (!stack_finish(walker))
		__sync_fetch_and_add(&thread->lost_samples, 1);
	return 0;
}
