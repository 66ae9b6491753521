#include "hotspot/stacks/java_source.h"

#include "capture/bpf_loader.h"
#include "capture/stacks/stacks.h"
#include "hotspot/libjvm.h"
#include "hotspot/stacks/exit_hold.h"
#include "hotspot/stacks/java_frames.h"
#include "hotspot/stacks/thread_names.h"
#include "hotspot/stacks/walk_layout.h"
#include "process/proc_fs.h"
#include "process/target.h"
#include "util/clock.h"

/* A process that maps a libjvm.so. Each part is made once the JVM has started far enough. */
struct java_process {
	struct process *process;
	struct libjvm libjvm;
	struct vm *vm;
	struct java_threads *threads;
	struct hotspot_layout layout;
	struct java_frames *frames; /* With `layout`. */
	struct thread_names names;
	struct exit_hold *exit_hold;
	u64 tried_ns;
	u32 first_unloads; /* Stands for the count in walks that began before BPF had `layout`. */
	bool is_unknown;   /* It is no JVM that we can walk. */
	bool hold_was_tried;
};

struct java_source {
	struct source source;
	struct stack_runtime runtime;
	struct capture *capture;
	struct table processes; /* Pointers, by the id of the process. */
	struct exit_hold *command_hold;
	struct hotspot_walker *walker; /* For the walks that are finished here. */
};

static struct java_source *source_of(struct stack_runtime *runtime)
{
	return (void *)((char *)runtime - offsetof(struct java_source, runtime));
}

static struct java_process *find(const struct java_source *source, const struct process *process)
{
	struct java_process **java = table_find(&source->processes, &process->id);

	return java ? *java : nullptr;
}

static bool walks_stacks(const struct java_source *source)
{
	return capture_bpf(source->capture)->rodata->walker_count > 1;
}

static bool open_vm(struct java_process *java)
{
	if (!java->libjvm.process && !libjvm_find(&java->libjvm, java->process)) {
		java->is_unknown = true;
		return false;
	}
	if (!java->vm && (java->vm = vm_open(libjvm_image(&java->libjvm))))
		java->threads = java_threads_new(java->vm);
	return java->vm;
}

static u32 read_count(const struct java_process *java, u64 address)
{
	return image_number(&java->vm->image, address, sizeof(u32));
}

static void publish(struct java_source *source, struct java_process *java)
{
	struct phasetrace_bpf *bpf = capture_bpf(source->capture);
	struct region code = binary_section(java->libjvm.binary, ".text");

	java->layout.process = java->process->id;
	java->layout.libjvm_low = code.address + java->libjvm.bias;
	java->layout.libjvm_bytes = code.size;
	java->first_unloads = java->process->launched ? 0 : read_count(java, java->layout.unloads);
	java->frames = java_frames_new(java->vm, &java->layout, capture_stream(source->capture),
				       capture_main_thread_id(source->capture, java->process));
	/* If the map is full, its walks all miss, and are finished here. */
	bpf_hash_put(bpf->maps.hotspot_layouts, &java->process->id, &java->layout);
	bpf->bss->has_hotspot_layouts = true;
}

/* One try serves every record that was made before it. */
static void get_to_know(struct java_source *source, struct java_process *java, u64 record_ns)
{
	if (java->frames || java->is_unknown || record_ns < java->tried_ns)
		return;
	java->tried_ns = clock_now_ns();
	if (open_vm(java) && walks_stacks(source)) {
		enum layout_status status =
			walk_layout_read(java->vm, java->threads, &java->layout);

		if (status == LAYOUT_READ)
			publish(source, java);
		java->is_unknown = status == LAYOUT_UNKNOWN;
		if (java->is_unknown)
			stream_note(
				capture_stream(source->capture),
				"Java frames are missing for HotSpot %s, whose layout is unknown.",
				java->vm->release);
	}
	if (java->frames || java->is_unknown)
		stacks_code_changed(capture_stacks(source->capture), java->process);
}

/* Until the bounds of the code cache are known, any generated code is taken to be in it. */
static bool claims(struct stack_runtime *self, const struct process *process,
		   const struct mapping *mapping)
{
	const struct java_process *java = find(source_of(self), process);

	if (!java || java->is_unknown)
		return false;
	return java->frames ? mapping->start - java->layout.code_low < java->layout.code_bytes
			    : !mapping->object;
}

static void *workspace(struct stack_runtime *self, const struct process *process)
{
	struct java_source *source = source_of(self);
	const struct java_process *java = find(source, process);

	if (!java || !java->frames)
		return nullptr;
	if (!source->walker)
		source->walker = xcalloc(1, sizeof(*source->walker));
	source->walker->layout = java->layout;
	source->walker->collections = read_count(java, java->layout.collections);
	source->walker->active = true;
	return source->walker;
}

static void review(struct stack_runtime *self, const struct process *process,
		   const struct stack_walk *walk, struct record_stack *record, u32 first)
{
	const struct java_process *java = find(source_of(self), process);

	if (java && java->frames &&
	    read_count(java, java->layout.unloads) != (walk->java.unloads ?: java->first_unloads))
		java_frames_disown_strangers(java->frames, record, first);
}

static u32 add_frames(struct stack_runtime *self, struct process *process, u32 caller,
		      const u64 *word)
{
	const struct java_process *java = find(source_of(self), process);

	return java && java->frames ? java_frames_add(java->frames, caller, word) : caller;
}

static void annotate(struct stack_runtime *self, const struct process *process,
		     const struct record_stack *record, struct resolved_stack *resolved)
{
	const struct java_process *java = find(source_of(self), process);

	if (java && java->frames)
		java_frames_annotate(java->frames, record, resolved);
}

static void refresh(struct java_process *java, bool is_final)
{
	thread_names_refresh(&java->names, java->threads);
	if (java->frames && !java->process->exited)
		java_frames_collect(java->frames, is_final);
}

static void last_look(void *java)
{
	refresh(java, true);
}

static bool maps_libjvm(const struct process *process)
{
	vec_each(mapping, &process->mappings)
		if (mapping->object && text_starts(mapping->object->name, "libjvm.so"))
			return true;
	return false;
}

/* The child of a JVM's fork has its mappings, and only the thread that forked. */
static bool wants_exit_hold(const struct java_source *source, const struct java_process *java)
{
	const struct process *process = java->process;

	if (source->command_hold && process->pid == (u32)capture_command_pid(source->capture))
		return false;
	return process->launched && !process->kept && !process->exited && !java->hold_was_tried &&
	       walks_stacks(source) && !capture_has_stopped(source->capture) &&
	       proc_status_number(process->pid, "Threads", 10) > 1;
}

static void last_look_at_command(void *context)
{
	struct java_source *source = context;

	table_each(struct java_process *, java, &source->processes)
		if ((*java)->process->pid == (u32)capture_command_pid(source->capture))
			last_look(*java);
}

/* A JVM can be over before we have seen it start, so a command named like one is held at once. */
static bool java_ready(struct source *self, struct error *err)
{
	struct java_source *source = (struct java_source *)self;
	char *const *command = capture_target(source->capture)->command;

	if (command && walks_stacks(source) && text_starts(lbasename(command[0]), "java"))
		source->command_hold =
			exit_hold_new(source->capture, capture_command_pid(source->capture),
				      last_look_at_command, source);
	return true;
}

static void java_process_changed(struct source *self, struct process *process)
{
	struct java_source *source = (struct java_source *)self;
	struct java_process *java = find(source, process);

	if (!java && !maps_libjvm(process))
		return;
	if (!java) {
		java = xcalloc(1, sizeof(*java));
		java->process = process;
		java->names = thread_names_make(source->capture);
		*(struct java_process **)table_put(&source->processes, &process->id) = java;
	}
	if (process->hold == HOLD_EXIT) {
		last_look(java);
	} else if (wants_exit_hold(source, java)) {
		java->hold_was_tried = true;
		java->exit_hold = exit_hold_new(source->capture, process->pid, last_look, java);
	}
}

static void java_record(struct source *self, struct thread *thread,
			const struct record_header *record, size_t size)
{
	struct java_source *source = (struct java_source *)self;
	struct java_process *java = thread ? find(source, thread->process) : nullptr;

	if (!java)
		return;
	get_to_know(source, java, record->time_ns);
	if (record->kind == RECORD_JAVA_METHOD && java->frames)
		java_frames_meet(java->frames, (const void *)record);
	thread_names_notice(&java->names, java->threads, thread, record);
}

static void java_collect(struct source *self, u64 now_ns)
{
	struct java_source *source = (struct java_source *)self;

	table_each(struct java_process *, java, &source->processes) {
		if ((*java)->names.threads.count)
			get_to_know(source, *java, now_ns);
		refresh(*java, capture_has_stopped(source->capture));
	}
}

static void java_stop(struct source *self)
{
	struct java_source *source = (struct java_source *)self;

	exit_hold_free(take(source->command_hold));
	table_each(struct java_process *, java, &source->processes)
		exit_hold_free(take((*java)->exit_hold));
}

static void java_process_free(struct java_process *java)
{
	exit_hold_free(java->exit_hold);
	thread_names_free(&java->names);
	java_frames_free(java->frames);
	java_threads_free(java->threads);
	vm_close(java->vm);
	free(java);
}

static void java_process_gone(struct source *self, struct process *process)
{
	struct java_source *source = (struct java_source *)self;
	struct java_process *java = find(source, process);

	if (!java)
		return;
	bpf_hash_delete(capture_bpf(source->capture)->maps.hotspot_layouts, &process->id);
	table_remove(&source->processes, &process->id);
	java_process_free(java);
}

static bool java_start(struct source *self, struct capture *capture, struct error *err)
{
	struct java_source *source = (struct java_source *)self;

	source->capture = capture;
	stacks_add_runtime(capture_stacks(capture), &source->runtime);
	return true;
}

static void java_source_free(struct source *self)
{
	struct java_source *source = (struct java_source *)self;

	table_each(struct java_process *, java, &source->processes)
		java_process_free(*java);
	table_free(&source->processes);
	exit_hold_free(source->command_hold);
	free(source->walker);
	free(source);
}

struct source *java_source_new(void)
{
	struct java_source *source = xmalloc(sizeof(*source));

	*source = (struct java_source){
		.source = {
			.buffer_bytes = LEAST_BUFFER_BYTES,
			.start = java_start,
			.process_changed = java_process_changed,
			.ready = java_ready,
			.record = java_record,
			.collect = java_collect,
			.process_gone = java_process_gone,
			.stop = java_stop,
			.free = java_source_free,
		},
		.runtime = { CODE_HOTSPOT, claims, add_frames, workspace, review, annotate },
		.processes = TABLE(u32, struct java_process *),
	};
	return &source->source;
}
