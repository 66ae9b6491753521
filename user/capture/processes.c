#include "capture/processes.h"

#include <errno.h>
#include <sys/utsname.h>

#include <bpf/bpf.h>

#include "capture/bpf_loader.h"
#include "process/mapping_watch.h"
#include "util/clock.h"
#include "util/table.h"

struct tracee {
	struct process process;
	char comm[COMM_BYTES + 1];
	char *memberships; /* Its cgroups. */
	u32 parent_pid;
	u32 thread_count;
	u32 catalog_id;
	bool selected; /* It is part of the target, or has been. */
	bool has_left;
	bool changed;
	bool announced;
	bool in_exec;
	/* The kernel maps the next program before BPF hears of the exec. */
	struct mappings next_mappings;
};

struct processes {
	const struct target *target;
	struct phasetrace_bpf *bpf;
	struct stream *stream;
	struct process_listener listener;
	struct objects *objects;
	struct mapping_watch *watch;
	struct table by_id;
	struct table by_pid; /* The latest to have each. */
	VEC(u32) changed_ids;
	u64 repaired_losses;
	bool mappings_lost;
	bool noted_unopened;
	u32 host;
};

static struct tracee *tracee_of(const struct process *process)
{
	return (struct tracee *)process;
}

static struct tracee *find(const struct table *table, u32 key)
{
	struct tracee **slot = table_find(table, &key);

	return slot ? *slot : NULL;
}

static u32 id_in_bpf(const struct processes *processes, u32 pid)
{
	struct process_state state = {};

	bpf_hash_get(processes->bpf->maps.processes, &pid, &state);
	return state.id;
}

static bool is_traced(void *context, u32 pid)
{
	struct processes *processes = context;
	u32 id = id_in_bpf(processes, pid);

	return id && !bpf_hash_get(processes->bpf->maps.ignored_processes, &id, &(u8){ 0 });
}

struct processes *processes_new(const struct target *target, struct phasetrace_bpf *bpf,
				struct stream *stream, struct process_listener listener,
				struct error *err)
{
	struct processes *processes = xmalloc(sizeof(*processes));
	struct utsname system = {};

	uname(&system);
	*processes = (struct processes){
		.target = target,
		.bpf = bpf,
		.stream = stream,
		.listener = listener,
		.objects = objects_new(),
		.by_id = TABLE(u32, struct tracee *),
		.by_pid = TABLE(u32, struct tracee *),
		.host = catalog_add_string(stream->catalog, system.nodename),
	};
	processes->watch = mapping_watch_start(processes->objects, is_traced, processes, err);
	if (processes->watch)
		return processes;
	processes_free(processes);
	return NULL;
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	processes_forget_all(processes);
	mapping_watch_free(processes->watch);
	objects_free(processes->objects);
	table_free(&processes->by_id);
	table_free(&processes->by_pid);
	vec_free(&processes->changed_ids);
	free(processes);
}

int processes_fd(const struct processes *processes)
{
	return mapping_watch_fd(processes->watch);
}

static void mark_changed(struct processes *processes, struct tracee *tracee, u64 time_ns)
{
	tracee->process.mappings_version++;
	if (tracee->changed || !process_is_traced(&tracee->process))
		return;
	tracee->changed = true;
	tracee->process.changed_ns = time_ns;
	vec_push(&processes->changed_ids, tracee->process.id);
}

static void note_unopened(struct processes *processes, const struct process *process)
{
	const struct object *object =
		processes->noted_unopened ? NULL : process_unopened_file(process);

	if (!object)
		return;
	processes->noted_unopened = true;
	stream_note(
		processes->stream,
		"Some files were gone, or closed to us, and have no probes or names. The first was %s.",
		object->path);
}

void processes_announce(struct processes *processes, struct process *process)
{
	struct tracee *tracee = tracee_of(process);
	bool is_due = tracee->changed || process->hold;

	tracee->changed = false;
	if (!is_due || !process_is_traced(process))
		return;
	tracee->announced = true;
	note_unopened(processes, process);
	processes->listener.changed(processes->listener.context, process);
}

void processes_announce_all(struct processes *processes)
{
	vec_each(id, &processes->changed_ids) {
		struct tracee *tracee = find(&processes->by_id, *id);

		if (tracee)
			processes_announce(processes, &tracee->process);
	}
	processes->changed_ids.count = 0;
}

static void mark_exited(struct processes *processes, struct tracee *tracee)
{
	if (!tracee || tracee->process.exited)
		return;
	tracee->process.exited = true;
	if (tracee->announced)
		processes->listener.exited(processes->listener.context, &tracee->process);
}

static struct tracee *add(struct processes *processes, u32 id, u32 pid, const char *comm)
{
	struct tracee *tracee = xcalloc(1, sizeof(*tracee));

	tracee->process = (struct process){ .id = id, .pid = pid, .live_tid = pid };
	tracee->process.launched = processes->target->command;
	memcpy(tracee->comm, comm, strnlen(comm, COMM_BYTES));
	mark_exited(processes, find(&processes->by_pid, pid));
	*(struct tracee **)table_put(&processes->by_id, &id) = tracee;
	*(struct tracee **)table_put(&processes->by_pid, &pid) = tracee;
	return tracee;
}

/* A name that has matched once goes on matching. Leaving the cgroup ends the tracing. */
static void select_if_matching(struct processes *processes, struct tracee *tracee, u64 time_ns)
{
	const struct target *target = processes->target;
	const struct mappings *mappings = &tracee->process.mappings;
	const struct object *program = mappings->count ? mappings->items[0].object : NULL;
	char *memberships = proc_memberships(tracee->process.live_tid);
	bool was_traced = process_is_traced(&tracee->process);
	bool matches = target_has_cgroup(target, memberships ?: tracee->memberships) &&
		       (tracee->selected ||
			target_has_name(target, tracee->comm, program ? program->name : NULL));
	u32 id = tracee->process.id;

	tracee->selected |= matches;
	tracee->has_left = tracee->selected && !matches;
	/* What it did before it left belongs to the cgroup that it was in. */
	if (memberships && !tracee->has_left) {
		free(tracee->memberships);
		tracee->memberships = take(memberships);
	}
	free(memberships);
	if (!matches)
		bpf_hash_put(processes->bpf->maps.ignored_processes, &id, &(u8){ 1 });
	else if (target_is_narrowed(target))
		bpf_hash_delete(processes->bpf->maps.ignored_processes, &id);
	if (was_traced && !matches && tracee->announced)
		processes->listener.exited(processes->listener.context, &tracee->process);
	mark_changed(processes, tracee, time_ns);
}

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

	select_if_matching(processes, tracee, clock_now_ns());
	return (listed && !process_unopened_file(process)) || !proc_is_forbidden(process->live_tid);
}

struct process *processes_adopt(struct processes *processes, u32 id, u32 pid, const char *comm)
{
	bool is_running = id_in_bpf(processes, pid) == id;
	struct tracee *latest = find(&processes->by_pid, pid);

	/* An earlier holder of the pid must not displace the present one. */
	if (!is_running)
		table_remove(&processes->by_pid, &pid);

	struct tracee *tracee = add(processes, id, pid, comm);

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

/* NULL if it has gone, or BPF has found it first. */
static struct tracee *add_running(struct processes *processes, u32 pid)
{
	const struct bpf_map *map = processes->bpf->maps.processes;
	struct process_state state = { __sync_add_and_fetch(&processes->bpf->bss->last_process_id,
							    1) };

	if (bpf_map_update_elem(bpf_map__fd(map), &pid, &state, BPF_NOEXIST))
		return NULL;

	/* Read after the entry is in: from here on BPF sees the exit. */
	scoped_free char *comm = read_comm(pid), *status = proc_status(pid, "State");

	if (comm && status && (*status != 'Z' || proc_live_tid(pid, 0)))
		return add(processes, state.id, pid, comm);
	bpf_hash_delete(map, &pid);
	return NULL;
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

static void receive_change(void *context, struct mapping_change *change)
{
	struct processes *processes = context;
	struct tracee *tracee = find(&processes->by_pid, change->pid);
	scoped_free struct mapped_file *unopened = change->unopened;

	processes->mappings_lost |= change->kind == MAPPING_CHANGES_LOST;
	if (!tracee || tracee->process.exited) {
		object_release(change->mapping.object);
	} else if (change->kind == MAPPING_EXEC_BEGAN) {
		tracee->in_exec = true;
	} else {
		if (unopened)
			change->mapping = objects_open(processes->objects, change->pid,
						       tracee->parent_pid, unopened);
		mappings_insert(tracee->in_exec ? &tracee->next_mappings
						: &tracee->process.mappings,
				change->mapping);
		if (!tracee->in_exec)
			mark_changed(processes, tracee, change->time_ns);
	}
}

void processes_catch_up(struct processes *processes, u64 until_ns)
{
	mapping_watch_deliver(processes->watch, until_ns, receive_change, processes);
}

static void begin(struct processes *processes, const struct record_process *record)
{
	struct tracee *origin = find(&processes->by_id, record->origin);
	bool forked = record->change == PROCESS_FORKED;

	if (find(&processes->by_id, record->id))
		return;
	if (!origin || !(forked || origin->in_exec)) {
		processes_adopt(processes, record->id, record->pid, record->comm);
		return;
	}

	struct tracee *tracee = add(processes, record->id, record->pid, record->comm);

	tracee->parent_pid = forked ? origin->process.pid : origin->parent_pid;
	tracee->memberships =
		origin->memberships && !origin->has_left ? xstrdup(origin->memberships) : NULL;
	tracee->process.awaits_libraries = !forked && tracee->process.launched;
	mappings_copy(&tracee->process.mappings,
		      forked ? &origin->process.mappings : &origin->next_mappings);
	select_if_matching(processes, tracee, record->header.time_ns);
}

void processes_handle(struct processes *processes, const struct record_process *record)
{
	struct tracee *tracee = find(&processes->by_id, record->id);
	u32 live_tid;

	switch (record->change) {
	case PROCESS_FORKED:
	case PROCESS_EXECUTED:
		begin(processes, record);
		break;
	case PROCESS_EXITED:
		mark_exited(processes, tracee);
		break;
	case PROCESS_MOVED:
		if (tracee) {
			memcpy(tracee->comm, record->comm, COMM_BYTES);
			select_if_matching(processes, tracee, record->header.time_ns);
		}
		break;
	case PROCESS_LEADERLESS:
		if (tracee && tracee->process.live_tid == record->tid &&
		    (live_tid = proc_live_tid(record->pid, record->tid))) {
			tracee->process.live_tid = live_tid;
			mark_changed(processes, tracee, record->header.time_ns);
		}
	}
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

		if (id_in_bpf(processes, tracee->process.pid) != tracee->process.id)
			mark_exited(processes, tracee);
		else if (processes->mappings_lost && tracee->memberships)
			read_from_proc(processes, tracee);
	}
	bpf_hash_scan(processes->bpf->maps.processes, adopt_if_unknown, processes);
	processes->repaired_losses = losses;
	processes->mappings_lost = false;
}

static void forget(struct processes *processes, bool everything)
{
	scoped_vec VEC(struct tracee *) leaving = {};

	table_each(struct tracee *, slot, &processes->by_id)
		if (everything || ((*slot)->process.exited && !(*slot)->thread_count))
			vec_push(&leaving, *slot);
	vec_each(slot, &leaving) {
		struct tracee *tracee = *slot;
		struct process *process = &tracee->process;

		if (tracee->announced)
			processes->listener.gone(processes->listener.context, process);
		if (!process_is_traced(process))
			bpf_hash_delete(processes->bpf->maps.ignored_processes, &process->id);
		if (find(&processes->by_pid, process->pid) == tracee)
			table_remove(&processes->by_pid, &process->pid);
		table_remove(&processes->by_id, &process->id);
		mappings_free(&process->mappings);
		mappings_free(&tracee->next_mappings);
		free(tracee->memberships);
		free(tracee);
	}
}

void processes_reap(struct processes *processes, u64 now_ns)
{
	forget(processes, false);
	objects_evict(processes->objects, now_ns, processes->listener.object_gone,
		      processes->listener.context);
}

void processes_forget_all(struct processes *processes)
{
	forget(processes, true);
}

struct process *processes_by_id(struct processes *processes, u32 id)
{
	return (struct process *)find(&processes->by_id, id);
}

struct process *processes_by_pid(struct processes *processes, u32 pid)
{
	return (struct process *)find(&processes->by_pid, pid);
}

bool process_is_selected(const struct process *process)
{
	return tracee_of(process)->selected;
}

bool process_is_traced(const struct process *process)
{
	return tracee_of(process)->selected && !tracee_of(process)->has_left;
}

void process_count_threads(struct process *process, int change)
{
	tracee_of(process)->thread_count += change;
}

const char *process_name(const struct process *process)
{
	return tracee_of(process)->comm;
}

u32 processes_catalog_id(struct processes *processes, struct process *process)
{
	struct tracee *tracee = tracee_of(process);
	struct catalog *catalog = processes->stream->catalog;

	if (tracee->catalog_id)
		return tracee->catalog_id;

	scoped_free char *cgroup = cgroup_path_of(tracee->memberships ?: "");
	scoped_free char *container = cgroup_container_of(cgroup ?: "");

	tracee->catalog_id = catalog_add_process(
		catalog, &(struct def_process){
				 .pid = process->pid,
				 .serial = process->id,
				 .name = catalog_add_string(catalog, tracee->comm),
				 .cgroup = catalog_add_string(catalog, cgroup),
				 .container = catalog_add_string(catalog, container),
				 .host = processes->host,
			 });
	return tracee->catalog_id;
}
