/* Finds where a walk begins: the thread's user registers, and what uprobes have done to them. */
#include "fresh_returns.h"
#include "stack_walker.h"

constexpr int PF_IO_WORKER = 0x00000010;
constexpr int PF_KTHREAD = 0x00200000;
constexpr int USER_CODE_SEGMENT = 0x33;
constexpr int SYSCALL_CLONE = 56;
constexpr int SYSCALL_CLONE3 = 435;
constexpr __u64 NO_SYSCALL = -1ULL;
constexpr int FUNCTION_ALIGNMENT = 16;
constexpr int TRAMPOLINE_BYTES = 24; /* What the return trampoline pushes. */

/* Go's runtime.g and runtime.m. The place of m.curg varies with the release. */
constexpr int G_STACK_LOW = 0;
constexpr int G_STACK_HIGH = 8;
constexpr int G_M = 48;
constexpr int G_SAVED_SP = 56;
constexpr int G_SAVED_PC = 64;
constexpr int M_G0 = 0;
constexpr int M_CURG_FIRST = 184;
constexpr int M_CURG_LAST = 200;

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
	__u64 g0 = m ? read_user_word(m + M_G0) : 0;

	walker->goroutine_sought = true;
	walk->goroutine = (struct goroutine){};
	if (!is_goroutine_of(g0, m))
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
	/* Without libc, a thread's own data lies in its m, anywhere in the heap. */
	if (walk->thread_pointer - m < M_CURG_FIRST)
		walk->goroutine.system_stack_high = read_user_word(g0 + G_STACK_HIGH);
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

static __always_inline bool guess(struct stack_walk *walk, struct walk_guess first,
				  struct walk_guess second)
{
	walk->guesses[0] = first;
	walk->guesses[1] = second;
	walk->first_bp = walk->regs[REG_BP];
	walk->first_bx = walk->regs[REG_BX];
	walk->regs[REG_IP] = first.ip;
	walk->regs[REG_SP] = first.sp;
	return true;
}

/* While the kernel handles a uprobe, it changes ip and sp one at a time. Only a walk can tell. */
static __always_inline bool guess_at_uprobe(struct stack_walk *walk,
					    const struct pending_return *fresh)
{
	const __u8 breakpoint = 0xcc;
	struct walk_guess now = { walk->regs[REG_IP], walk->regs[REG_SP] };
	struct {
		__u8 earlier, before, at;
	} code;

	/* The trampoline's system call takes what it had pushed off the stack, and puts it back. */
	if (now.ip - walk->uprobe_page < STACK_PAGE_BYTES)
		return guess(walk, now, (struct walk_guess){ now.ip, now.sp - TRAMPOLINE_BYTES });
	if (fresh->address == now.ip && fresh->slot + WORD_BYTES == now.sp + TRAMPOLINE_BYTES)
		return guess(walk, (struct walk_guess){ now.ip, now.sp + TRAMPOLINE_BYTES }, now);
	if (bpf_probe_read_user(&code, sizeof(code), (void *)(now.ip - 2)))
		return false;
	/*
	 * A trap leaves ip one byte into the probed instruction, and so does emulating a one-byte
	 * push. Linkers pad between functions with the same byte.
	 */
	if (code.before == breakpoint &&
	    (now.ip % FUNCTION_ALIGNMENT || code.earlier != breakpoint))
		return guess(walk, (struct walk_guess){ now.ip - 1, now.sp }, now);
	return code.at == breakpoint &&
	       guess(walk, now, (struct walk_guess){ now.ip, now.sp + WORD_BYTES });
}

__noinline int walker_allow_for_uprobe(struct walker *walker)
{
	const struct pending_return *noted = fresh_return();
	struct pending_return fresh = noted ? *noted : (struct pending_return){};

	if (!walker)
		return 0;

	struct stack_walk *walk = &walker->progress.walk;
	__u64 count = walk->pending_count;

	walk->guessing = guess_at_uprobe(walk, &fresh);
	barrier_var(count);
	if (walk->guessing && count < MAX_PENDING_RETURNS) {
		walk->pending[count] = fresh;
		walk->pending_count++;
	}
	return 0;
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
	/* exec_vm leaves out code that is writable, and total_vm misses an mprotect(). */
	walker->progress.mapped_pages = task->mm->total_vm << 32 ^ task->mm->exec_vm;
	walk->interrupted = origin != STACK_FROM_RETURN;
	walk->skip_frame = origin == STACK_FROM_CALLEE;
	walk->unreadable = false;
	walk->thread_pointer = task->thread.fsbase;
	walk->pending_count = 0;
	walk->uprobe_page = 0;
	if (task->mm->uprobes_state.xol_area) {
		walk->uprobe_page = task->mm->uprobes_state.xol_area->vaddr;
		walk->trampoline_opcode = (__u8)read_user_word(walk->uprobe_page);
		walker_load_uprobe_state(walker);
	}
	walk->guessing = false;
	if (origin == STACK_FROM_KERNEL && regs->orig_ax == NO_SYSCALL)
		walker_allow_for_uprobe(walker);
	return WALK_GOES_ON;
}
