/* Sends the registers and the stack of a walk that missed a table, for user space to finish. */
#include "stack_walker.h"

/* Leaf functions keep data, and epilogues leave saved registers, below the stack pointer. */
constexpr int RED_ZONE_BYTES = 128;
constexpr int MAX_COPY_BYTES = 1024 * 1024;
/* An end further away than this is taken to be some other stack's. */
constexpr int MAX_STACK_BYTES = 16 * 1024 * 1024;
constexpr int UNBOUNDED_COPY_BYTES = 32 * 1024;

/* The kernel puts a ucontext below the aligned FPU state, which it points to. */
constexpr int FPU_STATE_ALIGNMENT = 64;
constexpr int MAX_FPU_STATE_BYTES = 16 * 1024;
constexpr int FPU_STATE_TO_ITS_POINTER = -224;
constexpr int FPU_STATE_TO_SAVED_SP = -288;

struct copying {
	struct walker *walker;
	__u64 address;
	__u64 end;
};

static long copy_page(__u32 index, struct copying *copying)
{
	struct record_stack_copy *copy = &copying->walker->copy;
	__u64 address = copying->address;
	__u64 size = STACK_PAGE_BYTES - address % STACK_PAGE_BYTES;

	/* The last quarter of the ring is kept for finished records. */
	if (address >= copying->end ||
	    bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_bytes - ring_bytes / 4)
		return 1;
	if (size > copying->end - address)
		size = copying->end - address;
	barrier_var(size);
	if (size > STACK_PAGE_BYTES)
		return 1;
	copy->address = address;
	copying->address = address + size;
	/* A large buffer that was never touched leaves a hole, and frames follow it. */
	if (!bpf_probe_read_user(copy->bytes, size, (void *)address))
		ring_send(copy, __builtin_offsetof(struct record_stack_copy, bytes) + size,
			  SEND_BULK);
	return 0;
}

static __always_inline __u64 nearer(__u64 distance, __u64 sp, __u64 end)
{
	/* One that ends right at sp is the stack next door. */
	return end > sp && end - sp < distance ? end - sp : distance;
}

/* Copies from sp to the nearest thing that ends a stack. A thread's own data lies at its top. */
__noinline int walker_copy_stack(struct walker *walker, __u64 sp)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!walker)
		return 0;

	const struct stack_walk *walk = &walker->progress.walk;
	__u64 size = nearer(MAX_STACK_BYTES, sp, task->mm->start_stack);

	size = nearer(size, sp, walk->goroutine.system_stack_high ?: walk->thread_pointer);
	if (sp >= task->sas_ss_sp)
		size = nearer(size, sp, task->sas_ss_sp + task->sas_ss_size);
	if (sp >= walk->goroutine.stack_low)
		size = nearer(size, sp, walk->goroutine.stack_high);
	if (size == MAX_STACK_BYTES)
		size = UNBOUNDED_COPY_BYTES;

	struct copying copying = { walker, sp - RED_ZONE_BYTES, sp + size };

	bpf_loop(MAX_COPY_BYTES / STACK_PAGE_BYTES, copy_page, &copying, 0);
	return 0;
}

struct context_search {
	__u64 top;
	__u64 interrupted_sp;
};

static long try_fpu_state(__u32 index, struct context_search *search)
{
	__u64 state = search->top - (__u64)index * FPU_STATE_ALIGNMENT;

	if (read_user_word(state + FPU_STATE_TO_ITS_POINTER) != state)
		return 0;
	search->interrupted_sp = read_user_word(state + FPU_STATE_TO_SAVED_SP);
	return 1;
}

/* Where the thread was when a signal moved it to its alternate stack, if it is on that. Or 0. */
static __always_inline __u64 sp_before_signal(__u64 sp)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct context_search search = { (task->sas_ss_sp + task->sas_ss_size) &
					 -FPU_STATE_ALIGNMENT };

	if (sp - task->sas_ss_sp < task->sas_ss_size)
		bpf_loop(MAX_FPU_STATE_BYTES / FPU_STATE_ALIGNMENT, try_fpu_state, &search, 0);
	return search.interrupted_sp;
}

/* Go leaves its stack to call the vDSO without saving sp, so the saved one may be old. */
static __always_inline __u64 lowest_in_use(const struct goroutine *goroutine)
{
	__u64 lowest = goroutine->stack_high - UNBOUNDED_COPY_BYTES;

	if (goroutine->sp && goroutine->sp < lowest)
		lowest = goroutine->sp;
	return lowest > goroutine->stack_low ? lowest : goroutine->stack_low;
}

__noinline int walker_send_copy(struct walker *walker)
{
	if (!walker)
		return false;

	struct record_walk *progress = &walker->progress;
	const struct goroutine *goroutine = &progress->walk.goroutine;
	__u64 sp = progress->walk.regs[REG_SP], pending = progress->walk.pending_count;

	walker_seek_goroutine(walker);
	progress->header = walker->copy.header = walker->record.header;
	progress->header.kind = RECORD_WALK;
	walker->copy.header.kind = RECORD_STACK_COPY;
	progress->walker = walker->copy.walker = walker->record.walker;
	barrier_var(pending);
	if (pending > MAX_PENDING_RETURNS ||
	    !ring_send(progress,
		       __builtin_offsetof(struct record_walk, walk.pending) +
			       pending * sizeof(struct pending_return),
		       SEND_BULK))
		return false;
	walker_copy_stack(walker, sp);

	__u64 other_sp = sp_before_signal(sp);

	if (other_sp)
		walker_copy_stack(walker, other_sp);
	if (goroutine->stack_high && (sp < goroutine->stack_low || sp >= goroutine->stack_high))
		walker_copy_stack(walker, lowest_in_use(goroutine));
	return true;
}
