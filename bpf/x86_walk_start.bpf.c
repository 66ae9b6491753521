/* Finds where a walk begins: the thread's user registers, and what uprobes have done to them. */
#include "stack_walker.h"

#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000
#define USER_CODE_SEGMENT 0x33
#define SYSCALL_CLONE 56
#define SYSCALL_CLONE3 435
#define NO_SYSCALL (-1ULL)
#define FUNCTION_ALIGNMENT 16

/* Go's runtime.g and runtime.m. The place of m.curg varies with the release. */
#define G_STACK_LOW 0
#define G_STACK_HIGH 8
#define G_M 48
#define G_SAVED_SP 56
#define G_SAVED_PC 64
#define M_G0 0
#define M_CURG_FIRST 184
#define M_CURG_LAST 200

static __always_inline bool is_goroutine_of(__u64 g, __u64 m)
{
	return g && m && read_user_word(g + G_M) == m;
}

/* In a thread that runs no Go, this finds nothing after a read or two. */
__noinline int walker_seek_goroutine(struct walker *walker)
{
	if (!walker || walker->goroutine_sought)
		return 0;

	struct stack_walk *walk = &walker->progress.walk;
	__u64 running = read_user_word(walk->thread_pointer - WORD_BYTES);
	__u64 m = running ? read_user_word(running + G_M) : 0;

	walker->goroutine_sought = true;
	walk->goroutine = (struct goroutine){};
	if (!m || !is_goroutine_of(read_user_word(m + M_G0), m))
		return 0;
	for (__u64 field = M_CURG_FIRST; field <= M_CURG_LAST; field += WORD_BYTES) {
		__u64 g = read_user_word(m + field);

		if (is_goroutine_of(g, m)) {
			walk->goroutine = (struct goroutine){ read_user_word(g + G_STACK_LOW),
							      read_user_word(g + G_STACK_HIGH),
							      read_user_word(g + G_SAVED_SP),
							      read_user_word(g + G_SAVED_PC) };
			break;
		}
	}
	return 0;
}

__noinline int walker_load_uprobe_state(struct walker *walker)
{
	struct uprobe_task *state = bpf_get_current_task_btf()->utask;

	if (!walker || !state)
		return 0;

	struct stack_walk *walk = &walker->progress.walk;
	struct return_instance *pending = BPF_CORE_READ(state, return_instances);

	walk->copied_instruction = state->xol_vaddr;
	walk->probed_instruction = state->vaddr;
	for (__u32 i = 0; i < MAX_PENDING_RETURNS && pending; i++) {
		walk->pending[i].slot = BPF_CORE_READ(pending, stack);
		walk->pending[i].address = BPF_CORE_READ(pending, orig_ret_vaddr);
		walk->pending_count = i + 1;
		pending = BPF_CORE_READ(pending, next);
	}
	return 0;
}

static __always_inline bool follows_breakpoint(const struct pt_regs *regs)
{
	const __u8 breakpoint = 0xcc;
	__u8 before[2];

	if (regs->orig_ax != NO_SYSCALL ||
	    bpf_probe_read_user(before, sizeof(before), (void *)regs->ip - sizeof(before)))
		return false;
	/* Linkers pad between functions with the same byte. */
	return before[1] == breakpoint &&
	       (regs->ip % FUNCTION_ALIGNMENT || before[0] != breakpoint);
}

/* Its registers are still those of the thread that made it, but its stack is empty. */
static __always_inline bool is_newborn_thread(const struct pt_regs *regs)
{
	return regs->ax == 0 &&
	       (regs->orig_ax == SYSCALL_CLONE3 || (regs->orig_ax == SYSCALL_CLONE && regs->si));
}

/* Exit drops the address space, and exec replaces it long before it sets the registers. */
static __always_inline bool has_user_stack(struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && task->mm && task->mm->start_code;
}

__noinline int walker_start(struct walker *walker, int origin)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!walker)
		return STACK_BAD_FRAME;

	struct stack_walk *walk = &walker->progress.walk;
	struct pt_regs *regs = (void *)&walk->regs[REG_NONE + 1];

	walker->record.state = walker->record.flags = 0;
	bpf_probe_read_kernel(regs, sizeof(*regs), (void *)bpf_task_pt_regs(task));
	if (!has_user_stack(task))
		return STACK_COMPLETE;
	if (origin == STACK_FROM_KERNEL &&
	    (regs->sp == task->mm->start_stack || is_newborn_thread(regs)))
		return STACK_COMPLETE;
	if ((__u16)regs->cs != USER_CODE_SEGMENT)
		return STACK_NO_RULE;

	walker->goroutine_sought = false;
	walker->progress.code_pages = task->mm->exec_vm;
	walk->interrupted = origin != STACK_FROM_RETURN;
	walk->skip_frame = origin == STACK_FROM_CALLEE;
	walk->unreadable = false;
	walk->thread_pointer = task->thread.fsbase;
	walk->pending_count = 0;
	walk->uprobe_page = 0;
	if (task->mm->uprobes_state.xol_area) {
		walk->uprobe_page = task->mm->uprobes_state.xol_area->vaddr;
		walker_load_uprobe_state(walker);
	}
	walk->first_ip = regs->ip;
	walk->first_sp = regs->sp;
	walk->first_bp = regs->bp;
	walk->first_bx = regs->bx;
	walk->maybe_trapped = origin == STACK_FROM_KERNEL && follows_breakpoint(regs);
	regs->ip -= walk->maybe_trapped;
	return WALK_GOES_ON;
}
