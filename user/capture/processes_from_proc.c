/* Reads /proc for the processes that were running already, or whose records were lost. */
#include "capture/processes_internal.h"

#include <errno.h>

#include <bpf/bpf.h>

#include "capture/bpf_loader.h"
#include "util/clock.h"

struct reading {
	struct objects *objects;
	struct process *process;
};

static void add_mapping(void *context, const struct mapped_file *file)
{
	struct reading *reading = context;

	mappings_insert(&reading->process->mappings,
			objects_open(reading->objects, reading->process->live_tid, 0, file));
}

/* False if we may not. New kernels show us mappings whose files are closed to us. */
static bool read_from_proc(struct processes *processes, struct tracee *tracee)
{
	struct process *process = &tracee->process;

	process->live_tid = proc_live_tid(process->pid, 0) ?: process->pid;

	bool listed = proc_visit_code(process->live_tid, add_mapping,
				      &(struct reading){ processes->objects, process });

	tracee_select_if_matching(processes, tracee, clock_now_ns());
	return (listed && !process_unopened_file(process)) || !proc_is_forbidden(process->live_tid);
}

struct process *processes_adopt(struct processes *processes, u32 id, u32 pid, const char *comm)
{
	bool is_running = tracee_id_in_bpf(processes, pid) == id;
	struct tracee *latest = tracee_find(&processes->by_pid, pid);

	/* An earlier holder of the pid must not displace the present one. */
	if (!is_running)
		table_remove(&processes->by_pid, &pid);

	struct tracee *tracee = tracee_add(processes, id, pid, comm);

	tracee->process.exited = !is_running;
	if (is_running)
		read_from_proc(processes, tracee);
	else
		tracee->selected = !target_is_narrowed(processes->target);
	if (!is_running && latest)
		*(struct tracee **)table_put(&processes->by_pid, &pid) = latest;
	return &tracee->process;
}

static char *read_comm(u32 pid)
{
	char *comm = proc_read(pid, "comm");

	if (comm && *comm)
		comm[strlen(comm) - 1] = '\0';
	return comm;
}

/* nullptr if it has gone, or BPF has found it first. */
static struct tracee *add_running(struct processes *processes, u32 pid)
{
	const struct bpf_map *map = processes->bpf->maps.processes;
	struct process_state state = { __sync_add_and_fetch(&processes->bpf->bss->last_process_id,
							    1) };

	if (bpf_map_update_elem(bpf_map__fd(map), &pid, &state, BPF_NOEXIST))
		return nullptr;

	/* Read after the entry is in: from here on BPF sees the exit. */
	scoped_free char *comm = read_comm(pid), *status = proc_status(pid, "State");

	if (comm && status && (*status != 'Z' || proc_live_tid(pid, 0)))
		return tracee_add(processes, state.id, pid, comm);
	bpf_hash_delete(map, &pid);
	return nullptr;
}

bool processes_add_target(struct processes *processes, u32 command_pid, struct error *err)
{
	scoped_vec struct pids pids = {};
	size_t forbidden = 0;

	if (command_pid)
		add_running(processes, command_pid);
	if (processes->target->every_process)
		proc_list_processes(&pids);
	vec_each(pid, &processes->target->pids)
		vec_push(&pids, *pid);
	vec_each(pid, &pids) {
		struct tracee *tracee = add_running(processes, *pid);

		if (!tracee || read_from_proc(processes, tracee))
			continue;
		if (!processes->target->every_process) {
			error_set(err, EACCES, "cannot read the mappings of process %u", *pid);
			return error_advise(err, "run as root, or with CAP_SYS_PTRACE");
		}
		forbidden += tracee->selected;
	}
	if (forbidden)
		stream_note(
			processes->stream,
			"%zu processes have no probes or names: reading their mappings takes CAP_SYS_PTRACE.",
			forbidden);
	return true;
}

static bool adopt_if_unknown(void *context, const void *key, const void *value)
{
	const struct process_state *state = value;
	u32 pid = *(const u32 *)key;

	if (!processes_by_id(context, state->id)) {
		scoped_free char *comm = read_comm(pid);

		processes_adopt(context, state->id, pid, comm ?: "");
	}
	return false;
}

void processes_repair(struct processes *processes)
{
	u64 losses = processes->bpf->bss->lost_process_records;

	if (losses == processes->repaired_losses && !processes->mappings_lost)
		return;
	stream_note(
		processes->stream,
		"The collector fell behind and missed some starts of processes or libraries, which may lack probes and names.");
	table_each(struct tracee *, slot, &processes->by_id) {
		struct tracee *tracee = *slot;

		if (tracee_id_in_bpf(processes, tracee->process.pid) != tracee->process.id)
			tracee_mark_exited(processes, tracee);
		else if (processes->mappings_lost && tracee->memberships)
			read_from_proc(processes, tracee);
	}
	bpf_hash_scan(processes->bpf->maps.processes, adopt_if_unknown, processes);
	processes->repaired_losses = losses;
	processes->mappings_lost = false;
}
