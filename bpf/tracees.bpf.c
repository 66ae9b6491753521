/* Follows fork, exec and exit, and gives each traced process and thread an id. */
#include "visible_pid.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

constexpr int SIGNAL_GROUP_EXIT = 0x4;
constexpr int SIGCHLD = 17;
constexpr int SIGSTOP = 19;

const volatile __u64 ring_bytes;
/* Whether a process is traced without descending from one that is. */
const volatile bool follow_every_process;

__u64 lost_events;
/* Not exact: a change tells user space to look for losses. */
__u64 ring_refusals;
/* Lost by threads whose exit could not be reported. */
__u64 lost_samples;
/* Records of forks, execs and exits: user space then has to read /proc again. */
__u64 lost_process_records;
__u32 last_process_id;
__u32 last_thread_id;

/* The collector, its PID namespace, and the process that holds its command with ptrace. */
__u64 our_task;
__u64 our_namespace;
__u32 our_level;
__u32 keeper_pid;
/* How many holds began with SIGSTOP. */
__u32 stops_sent;

/* Processes that we follow in case they come to match the target, by id. */
DEFINE_HASH(ignored_processes, __u32, __u8, MAX_PROCESSES);

/* User space runs this once, to make itself known. */
SEC("raw_tp")
int learn_namespace(void *ctx)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_pid);
	int number;

	our_task = bpf_get_current_task();
	our_level = BPF_CORE_READ(pid, level);
	read_upid(pid, our_level, &number, &our_namespace);
	return 0;
}

static __u32 process_id(__u32 pid)
{
	struct process_state *process = bpf_map_lookup_elem(&processes, &pid);

	return process ? process->id : 0;
}

static bool send_thread(enum record_kind kind, const struct thread_state *thread)
{
	struct record_thread record = {
		.header = record_header(kind, thread, bpf_ktime_get_ns()),
		.process = thread->process,
		.pid = thread->pid,
		.tid = thread->tid,
		.lost_samples = thread->lost_samples,
	};

	__builtin_memcpy(record.comm, thread->comm, COMM_BYTES);
	/* A name that fills comm may be cut. A runtime has the rest while the thread lives. */
	return ring_send(&record, sizeof(record),
			 kind == RECORD_THREAD && record.comm[COMM_BYTES - 2] ? SEND_VITAL_NOW
									      : SEND_VITAL);
}

__noinline int thread_introduce(__u64 key)
{
	struct task_struct *task = (void *)key;
	struct thread_state *thread = bpf_map_lookup_elem(&threads, &key);

	if (!thread) {
		struct thread_state fresh = { .pid = visible_pid(task) };

		fresh.process = process_id(fresh.pid);
		if (!fresh.process || bpf_map_lookup_elem(&ignored_processes, &fresh.process))
			return false;
		fresh.id = __sync_fetch_and_add(&last_thread_id, 1) + 1;
		fresh.tid = visible_tid(task);
		BPF_CORE_READ_STR_INTO(&fresh.comm, task, comm);
		bpf_map_update_elem(&threads, &key, &fresh, BPF_NOEXIST);
		thread = bpf_map_lookup_elem(&threads, &key);
		if (!thread) {
			count_lost_event();
			return false;
		}
	}
	if (!thread->announced)
		thread->announced = send_thread(RECORD_THREAD, thread);
	return true;
}

static void forget_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;
	struct thread_state *thread = bpf_map_lookup_elem(&threads, &key);

	if (!thread)
		return;
	if (!send_thread(RECORD_THREAD_EXIT, thread))
		__sync_fetch_and_add(&lost_samples, thread->lost_samples);
	bpf_map_delete_elem(&threads, &key);
}

static void send_process(struct record_process *record, const char *comm)
{
	record->header = (struct record_header){ RECORD_PROCESS, 0, bpf_ktime_get_ns() };
	bpf_probe_read_kernel_str(record->comm, COMM_BYTES, comm);
	if (!ring_send(record, sizeof(*record), SEND_VITAL_NOW))
		__sync_fetch_and_add(&lost_process_records, 1);
}

static void begin_process(enum process_change change, struct task_struct *task, __u32 origin)
{
	struct record_process record = { .change = change,
					 .pid = visible_pid(task),
					 .origin = origin };

	if (!record.pid || !(origin || follow_every_process))
		return;
	record.id = __sync_fetch_and_add(&last_process_id, 1) + 1;
	if (bpf_map_update_elem(&processes, &record.pid, &(struct process_state){ record.id },
				BPF_ANY))
		count_lost_event();
	else
		send_process(&record, task->comm);
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	/* Under load an entry can outlast on_free(), and this new task reuse its key. */
	forget_thread(child);
	if (child->pid == child->tgid)
		begin_process(PROCESS_FORKED, child, process_id(visible_pid(parent)));
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	/* First, or a sample in between could announce a thread before its new process. */
	current_thread();
	begin_process(PROCESS_EXECUTED, task, process_id(visible_pid(task)));
	/* Last, or a sample in between would tie the thread to the old program again. */
	forget_thread(task);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct record_process record = { .change = PROCESS_EXITED, .pid = visible_pid(task) };

	record.id = process_id(record.pid);
	if (!record.id)
		return 0;
	/* Tearing a process down takes CPU time, which is its own even once it has left the map. */
	current_thread();
	if (!BPF_CORE_READ(task, signal, live.counter)) {
		if (!bpf_map_delete_elem(&processes, &record.pid))
			send_process(&record, task->comm);
	} else if (BPF_CORE_READ(task, group_leader, flags) & PF_EXITING &&
		   !(BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT)) {
		record.change = PROCESS_LEADERLESS;
		record.tid = visible_tid(task);
		send_process(&record, task->comm);
	}
	return 0;
}

static void send_moved(struct task_struct *task, const char *comm)
{
	struct record_process record = { .change = PROCESS_MOVED, .pid = visible_pid(task) };

	record.id = process_id(record.pid);
	if (record.id)
		send_process(&record, comm);
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, void *cgroup, const char *path, struct task_struct *task)
{
	send_moved(task, task->group_leader->comm);
	return 0;
}

/* A thread runs on for a while after its exit, and is sampled there. This comes after that. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(on_free, struct task_struct *task)
{
	forget_thread(task);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *comm)
{
	__u64 key = (__u64)task;
	struct thread_state *thread = bpf_map_lookup_elem(&threads, &key);

	/* In exec the new name is the next process's. */
	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		return 0;
	if (follow_every_process && task->pid == task->tgid)
		send_moved(task, comm);
	if (thread) {
		bpf_probe_read_kernel_str(thread->comm, COMM_BYTES, comm);
		thread->announced = send_thread(RECORD_THREAD, thread);
	}
	return 0;
}

/*
 * The keeper swallows the signal, and resumes the thread when the collector says so. If both
 * die first, a stray SIGCHLD is harmless, so SIGSTOP is only for a thread that blocks SIGCHLD.
 */
__noinline int thread_hold(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct task_struct *collector = (void *)our_task;

	if (!keeper_pid || visible_pid(BPF_CORE_READ(task, parent)) != keeper_pid ||
	    BPF_CORE_READ(collector, flags) & PF_EXITING)
		return false;

	__u64 blocked = BPF_CORE_READ(task, blocked.sig[0]);

	if (!(blocked >> (SIGCHLD - 1) & 1))
		return !bpf_send_signal_thread(SIGCHLD);
	if (bpf_send_signal_thread(SIGSTOP))
		return false;
	__sync_fetch_and_add(&stops_sent, 1);
	return true;
}

/*
 * The dynamic loader calls this function for debuggers, before and after it changes the list of
 * libraries. The cookie is the distance to r_debug.r_state, if known, which is 0 after.
 */
SEC("uprobe.s")
int on_loader_change(struct pt_regs *regs)
{
	__s64 distance = bpf_get_attach_cookie(regs);
	int state = 0;

	if (distance)
		bpf_copy_from_user(&state, sizeof(state), (void *)regs->ip + distance);
	if (!state)
		thread_hold();
	return 0;
}
