#include "capture/processes_internal.h"

#include <sys/utsname.h>

#include "capture/bpf_loader.h"

static struct tracee *tracee_of(const struct process *process)
{
	return (struct tracee *)process;
}

struct tracee *tracee_find(const struct table *table, u32 key)
{
	struct tracee **slot = table_find(table, &key);

	return slot ? *slot : nullptr;
}

u32 tracee_id_in_bpf(const struct processes *processes, u32 pid)
{
	struct process_state state = {};

	bpf_hash_get(processes->bpf->maps.processes, &pid, &state);
	return state.id;
}

static bool is_traced(void *context, u32 pid)
{
	struct processes *processes = context;
	u32 id = tracee_id_in_bpf(processes, pid);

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
	return nullptr;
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
		processes->noted_unopened ? nullptr : process_unopened_file(process);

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
		struct tracee *tracee = tracee_find(&processes->by_id, *id);

		if (tracee)
			processes_announce(processes, &tracee->process);
	}
	processes->changed_ids.count = 0;
}

void tracee_mark_exited(struct processes *processes, struct tracee *tracee)
{
	if (!tracee || tracee->process.exited)
		return;
	tracee->process.exited = true;
	if (tracee->announced)
		processes->listener.exited(processes->listener.context, &tracee->process);
}

struct tracee *tracee_add(struct processes *processes, u32 id, u32 pid, const char *comm)
{
	struct tracee *tracee = xcalloc(1, sizeof(*tracee));

	tracee->process = (struct process){ .id = id, .pid = pid, .live_tid = pid };
	tracee->process.launched = processes->target->command;
	memcpy(tracee->comm, comm, strnlen(comm, COMM_BYTES));
	tracee_mark_exited(processes, tracee_find(&processes->by_pid, pid));
	*(struct tracee **)table_put(&processes->by_id, &id) = tracee;
	*(struct tracee **)table_put(&processes->by_pid, &pid) = tracee;
	return tracee;
}

/* A name that has matched once goes on matching. Leaving the cgroup ends the tracing. */
void tracee_select_if_matching(struct processes *processes, struct tracee *tracee, u64 time_ns)
{
	const struct target *target = processes->target;
	const struct mappings *mappings = &tracee->process.mappings;
	const struct object *program = mappings->count ? mappings->items[0].object : nullptr;
	char *memberships = proc_memberships(tracee->process.live_tid);
	bool was_traced = process_is_traced(&tracee->process);
	bool matches = target_has_cgroup(target, memberships ?: tracee->memberships) &&
		       (tracee->selected ||
			target_has_name(target, tracee->comm, program ? program->name : nullptr));
	u32 id = tracee->process.id;

	tracee->selected |= matches;
	processes->selected_any |= matches;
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

static void receive_change(void *context, struct mapping_change *change)
{
	struct processes *processes = context;
	struct tracee *tracee = tracee_find(&processes->by_pid, change->pid);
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
	struct tracee *origin = tracee_find(&processes->by_id, record->origin);
	bool forked = record->change == PROCESS_FORKED;

	if (tracee_find(&processes->by_id, record->id))
		return;
	if (!origin || !(forked || origin->in_exec)) {
		processes_adopt(processes, record->id, record->pid, record->comm)->began_ns =
			record->header.time_ns;
		return;
	}

	struct tracee *tracee = tracee_add(processes, record->id, record->pid, record->comm);

	tracee->process.began_ns = record->header.time_ns;
	tracee->parent_pid = forked ? origin->process.pid : origin->parent_pid;
	tracee->memberships =
		origin->memberships && !origin->has_left ? xstrdup(origin->memberships) : nullptr;
	tracee->process.awaits_libraries = !forked && tracee->process.launched;
	mappings_copy(&tracee->process.mappings,
		      forked ? &origin->process.mappings : &origin->next_mappings);
	tracee_select_if_matching(processes, tracee, record->header.time_ns);
}

void processes_handle(struct processes *processes, const struct record_process *record)
{
	struct tracee *tracee = tracee_find(&processes->by_id, record->id);
	u32 live_tid;

	switch (record->change) {
	case PROCESS_FORKED:
	case PROCESS_EXECUTED:
		begin(processes, record);
		break;
	case PROCESS_EXITED:
		tracee_mark_exited(processes, tracee);
		break;
	case PROCESS_MOVED:
		if (tracee) {
			memcpy(tracee->comm, record->comm, COMM_BYTES);
			tracee_select_if_matching(processes, tracee, record->header.time_ns);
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
		if (tracee_find(&processes->by_pid, process->pid) == tracee)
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

bool processes_matched_any(const struct processes *processes)
{
	return processes->selected_any;
}

void processes_forget_all(struct processes *processes)
{
	forget(processes, true);
}

struct process *processes_by_id(struct processes *processes, u32 id)
{
	return (struct process *)tracee_find(&processes->by_id, id);
}

struct process *processes_by_pid(struct processes *processes, u32 pid)
{
	return (struct process *)tracee_find(&processes->by_pid, pid);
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
