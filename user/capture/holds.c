#include "capture/holds.h"

#include <errno.h>
#include <link.h>
#include <signal.h>

#include "capture/bpf_loader.h"
#include "probe/attach/attach.h"
#include "process/keeper.h"
#include "util/table.h"

struct loader_hook {
	struct probe_links links;
	u32 live_tid;
};

struct holds {
	struct source source;
	struct capture *capture;
	struct keeper *keeper;
	struct table hooks; /* By process id. */
	u32 stops_swallowed;
};

/* The mapped file that holds an address from the auxiliary vector, or begins there. */
static struct object *object_at_auxv(const struct process *process, u64 type)
{
	scoped_free char *path = xasprintf("/proc/%u/auxv", process->live_tid);
	scoped_file *file = fopen(path, "re");
	Elf64_auxv_t entry;

	while (file && fread(&entry, sizeof(entry), 1, file) == 1) {
		if (entry.a_type != type || !entry.a_un.a_val)
			continue;
		vec_each(mapping, &process->mappings)
			if (mapping->end > entry.a_un.a_val)
				return mapping->object;
	}
	return nullptr;
}

/* Returns whether the loader will call the hook before the program's own code runs. */
static bool hook_loader(struct holds *holds, struct process *process, struct loader_hook *hook)
{
	struct object *loader =
		object_at_auxv(process, AT_BASE) ?: object_at_auxv(process, AT_ENTRY);
	struct binary *binary = loader ? object_binary(loader) : nullptr;
	const struct symbol *function =
		binary ? binary_symbol_named(binary, "_dl_debug_state") : nullptr;
	struct probe_links replaced = hook->links;
	struct error err;

	if (!function)
		return false;

	const struct symbol *debug = binary_symbol_named(binary, "_r_debug");
	struct probe_point point = { .address = function->address };
	struct probe_request request = { capture_bpf(holds->capture)->progs.on_loader_change,
					 process, loader, &point, 1 };

	if (debug)
		point.cookie =
			debug->address + offsetof(struct r_debug, r_state) - function->address;
	hook->links = (struct probe_links){};

	bool attached =
		probes_attach(capture_attacher(holds->capture), &request, &hook->links, &err);

	if (!attached && err.cause != ESRCH)
		capture_abort(holds->capture, &err);
	probes_remove(capture_attacher(holds->capture), &replaced);
	return attached && function->exported;
}

static void holds_process_changed(struct source *source, struct process *process)
{
	struct holds *holds = (struct holds *)source;
	struct loader_hook *hook = table_put(&holds->hooks, &process->id);

	process->awaits_libraries &= holds->keeper != nullptr;
	if (hook->live_tid == process->live_tid || process->exited || !holds->keeper)
		return;
	hook->live_tid = process->live_tid;
	process->kept = proc_status_number(process->live_tid, "TracerPid", 10) ==
			(u64)keeper_pid(holds->keeper);
	process->awaits_libraries &= process->kept && hook_loader(holds, process, hook);
}

/* A thread has one tracer at most, and debuggers and LeakSanitizer need to be it. */
static bool needs_ptrace(const struct process *process)
{
	struct object *program = object_at_auxv(process, AT_ENTRY);
	struct binary *binary = program ? object_binary(program) : nullptr;

	vec_each(mapping, &process->mappings)
		if (mapping->object && (text_starts(mapping->object->name, "libasan") ||
					text_starts(mapping->object->name, "liblsan") ||
					text_starts(mapping->object->name, "libclang_rt.asan")))
			return true;
	return binary && (binary_imports(binary, "ptrace") ||
			  binary_symbol_named(binary, "__lsan_do_leak_check"));
}

static void serve_hold(struct processes *processes, struct process *process, struct hold *hold)
{
	bool starting = hold->point == HOLD_EXEC || process->awaits_libraries;

	if (hold->point == HOLD_ASKED)
		process->awaits_libraries = false;
	if (hold->point == HOLD_LEAVE && hold->tid == process->live_tid)
		process->live_tid = proc_live_tid(process->pid, hold->tid) ?: hold->tid;
	process->hold = hold->point;
	processes_announce(processes, process);
	process->hold = HOLD_NONE;
	hold->let_go = starting && !process->awaits_libraries && needs_ptrace(process);
	if (hold->let_go)
		process->kept = false;
}

static void stop_keeper(struct holds *holds)
{
	if (holds->capture)
		capture_bpf(holds->capture)->bss->keeper_pid = 0;
	keeper_stop(take(holds->keeper));
}

/* Either nothing is left to hold, or the keeper was killed and the rest runs free. */
static void on_keeper_gone(struct holds *holds)
{
	struct processes *processes = capture_catch_up(holds->capture);

	stop_keeper(holds);

	/* A SIGSTOP that was meant for the keeper has then stopped one of them for real. */
	bool stop_is_loose = capture_bpf(holds->capture)->bss->stops_sent != holds->stops_swallowed;

	table_each(struct loader_hook, hook, &holds->hooks) {
		struct process *process =
			processes_by_id(processes, *(u32 *)table_key(&holds->hooks, hook));

		if (stop_is_loose && process->kept && !process->exited)
			kill(process->pid, SIGCONT);
		process->kept = process->awaits_libraries = false;
	}
}

static void on_hold(void *context)
{
	struct holds *holds = context;
	struct hold hold;

	if (!keeper_next_hold(holds->keeper, &hold)) {
		on_keeper_gone(holds);
		return;
	}

	struct processes *processes = capture_catch_up(holds->capture);
	struct process *process =
		processes_by_pid(processes, proc_status_number(hold.tid, "Tgid", 10));

	holds->stops_swallowed += hold.by_sigstop;
	if (process)
		serve_hold(processes, process, &hold);
	keeper_release(holds->keeper, &hold);
}

static void holds_configure(struct source *source, struct phasetrace_bpf *bpf)
{
	bpf_enable(bpf->progs.on_loader_change);
}

static void holds_describe(struct source *source, struct catalog *catalog,
			   struct event_capture_begin *begin)
{
	begin->keeper_pid = keeper_pid(((struct holds *)source)->keeper);
}

static bool holds_start(struct source *source, struct capture *capture, struct error *err)
{
	struct holds *holds = (struct holds *)source;

	holds->capture = capture;
	capture_bpf(capture)->bss->keeper_pid = keeper_pid(holds->keeper);
	capture_watch(capture, keeper_fd(holds->keeper), on_hold, holds);
	return true;
}

static void holds_process_exited(struct source *source, struct process *process)
{
	struct holds *holds = (struct holds *)source;
	struct loader_hook *hook = table_find(&holds->hooks, &process->id);

	if (hook)
		probes_remove(capture_attacher(holds->capture), &hook->links);
}

static void holds_process_gone(struct source *source, struct process *process)
{
	holds_process_exited(source, process);
	table_remove(&((struct holds *)source)->hooks, &process->id);
}

static void holds_stop(struct source *source)
{
	struct holds *holds = (struct holds *)source;

	table_each(struct loader_hook, hook, &holds->hooks)
		probes_remove(capture_attacher(holds->capture), &hook->links);
	stop_keeper(holds);
}

static void holds_free(struct source *source)
{
	struct holds *holds = (struct holds *)source;

	stop_keeper(holds);
	table_free(&holds->hooks);
	free(holds);
}

struct source *holds_new(int command_pid, struct error *err)
{
	struct keeper *keeper = keeper_start(command_pid, err);

	if (!keeper)
		return nullptr;

	struct holds *holds = xmalloc(sizeof(*holds));

	*holds = (struct holds){
		.source = {
			.buffer_bytes = LEAST_BUFFER_BYTES,
			.configure = holds_configure,
			.start = holds_start,
			.describe = holds_describe,
			.process_changed = holds_process_changed,
			.process_exited = holds_process_exited,
			.process_gone = holds_process_gone,
			.stop = holds_stop,
			.free = holds_free,
		},
		.keeper = keeper,
		.hooks = TABLE(u32, struct loader_hook),
	};
	return &holds->source;
}
