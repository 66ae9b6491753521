#include "hotspot/jvm_source.h"

#include <errno.h>

#include "capture/bpf_loader.h"
#include "hotspot/sites.h"
#include "probe/attach/attach.h"
#include "process/target.h"
#include "util/clock.h"

/* Each attempt replaces the instructions that the kernel refused in the one before. */
constexpr int MAX_ATTEMPTS = 4;
/* How long a running process may take from mapping libjvm to having a heap. */
constexpr u64 START_WAIT_NS = 60 * NS_PER_S;

/* A process that has mapped libjvm. */
struct watched {
	struct process *process;
	struct libjvm libjvm;
	u64 found_ns;
	struct vm *vm; /* Until `jvm` takes it over. */
	struct jvm *jvm;
	struct placed_sites sites;
	u64 times_object; /* As BPF has it. */
	struct probe_links links;
	u32 probed_tid;
	VEC(u64) refused;
};

struct jvm_source {
	struct source source;
	struct jvm_settings settings;
	struct capture *capture;
	struct table watched; /* Pointers, by the id of the process. */
	bool found_any;
	bool has_begun; /* The processes that existed at the start have been seen. */
};

static u64 cookie_of(const struct watched *watched, const struct placed_site *placed)
{
	return (u64)watched->process->id << 32 | (placed - watched->sites.items);
}

static const struct bpf_map *sites_map(const struct jvm_source *source)
{
	return capture_bpf(source->capture)->maps.jvm_sites;
}

static bool write_sites(struct jvm_source *source, struct watched *watched, struct error *err)
{
	watched->times_object = watched->jvm->times_layout.object;
	vec_each(placed, &watched->sites) {
		u64 cookie = cookie_of(watched, placed);

		placed->site.times.object = watched->times_object;
		if (!bpf_hash_put(sites_map(source), &cookie, &placed->site))
			return error_set(err, errno, "cannot describe the probes of JVM %u to BPF",
					 watched->process->pid);
	}
	return true;
}

static void detach(struct jvm_source *source, struct watched *watched)
{
	probes_remove(capture_attacher(source->capture), &watched->links);
	vec_each(placed, &watched->sites)
		bpf_hash_delete(sites_map(source), &(u64){ cookie_of(watched, placed) });
	vec_free(&watched->sites);
}

static void add_refused(void *context, u64 address)
{
	vec_push(&((struct watched *)context)->refused, address);
}

static bool try_attach(struct jvm_source *source, struct watched *watched, struct error *err)
{
	struct attacher *attacher = capture_attacher(source->capture);
	scoped_vec VEC(struct probe_point) points = {};

	watched->sites = sites_place(watched->jvm, &watched->libjvm, watched->refused.items,
				     watched->refused.count);
	vec_each(placed, &watched->sites)
		vec_push(&points, (struct probe_point){ placed->address,
							.cookie = cookie_of(watched, placed) });

	struct probe_request request = { capture_bpf(source->capture)->progs.on_jvm_site,
					 watched->process, watched->libjvm.object, points.items,
					 points.count };

	/* The sites come last: the probes go in one by one, and must all begin to count at once. */
	if (!points.count || probes_attach(attacher, &request, &watched->links, err))
		return write_sites(source, watched, err);
	if (err->cause == ENOTSUP)
		probes_find_refused(attacher, &request, add_refused, watched);
	return false;
}

static bool attach(struct jvm_source *source, struct watched *watched)
{
	struct error err = { .cause = ENOTSUP };

	watched->probed_tid = watched->process->live_tid;
	for (int attempt = 0; attempt < MAX_ATTEMPTS && err.cause == ENOTSUP; attempt++) {
		detach(source, watched);
		if (attempt || watched->jvm->began_ns)
			probes_await_removal(capture_attacher(source->capture));
		if (try_attach(source, watched, &err))
			return true;
	}

	scoped_free char *reason = error_line(&err);

	detach(source, watched);
	/* Among all processes, one JVM that cannot be probed is no reason to give up the others. */
	if (err.cause != ESRCH && capture_target(source->capture)->every_process)
		stream_note(capture_stream(source->capture), "A JVM is missing: %s.", reason);
	else if (err.cause != ESRCH)
		capture_abort(source->capture, &err);
	return false;
}

static void begin(struct jvm_source *source, struct watched *watched)
{
	struct process *process = watched->process;
	struct stream *stream = capture_stream(source->capture);

	watched->jvm = jvm_new(take(watched->vm), &source->settings, stream,
			       capture_main_thread_id(source->capture, process));
	if (!attach(source, watched))
		return;
	jvm_begin(watched->jvm, clock_now_ns());
	if (source->has_begun && process->hold == HOLD_NONE)
		stream_note(stream,
			    "A JVM that starts during the capture is not held, so the first "
			    "moments of its life are missing.");
}

/* The child of a JVM's fork has its memory, and only the thread that forked. */
static bool has_several_threads(const struct process *process)
{
	return proc_status_number(process->pid, "Threads", 10) > 1;
}

/*
 * Every release loads a library between reading its options and making its heap, so that our
 * command is held in time. Any other process might be in the middle of its options.
 */
static bool is_ready(struct watched *watched)
{
	if (!has_several_threads(watched->process))
		return false;
	if (!watched->vm)
		watched->vm = vm_open(libjvm_image(&watched->libjvm));
	return watched->vm && jvm_is_configured(watched->vm) &&
	       (watched->process->hold != HOLD_NONE ||
		vm_static_word(watched->vm, "Universe", "_collectedHeap"));
}

static void watch(struct jvm_source *source, struct watched *watched)
{
	struct process *process = watched->process;

	if (process->exited || capture_has_stopped(source->capture))
		return;
	if (watched->jvm) {
		if (watched->links.count && watched->probed_tid != process->live_tid &&
		    process->hold != HOLD_EXIT)
			attach(source, watched);
	} else if (is_ready(watched)) {
		begin(source, watched);
	}
}

static struct watched *find_watched(struct jvm_source *source, const struct process *process)
{
	struct watched **watched = table_find(&source->watched, &process->id);

	return watched ? *watched : nullptr;
}

static void jvm_process_changed(struct source *self, struct process *process)
{
	struct jvm_source *source = (struct jvm_source *)self;
	struct watched *watched = find_watched(source, process);
	struct libjvm libjvm;

	if (!watched && libjvm_find(&libjvm, process)) {
		watched = xmalloc(sizeof(*watched));
		*watched = (struct watched){ process, libjvm, clock_now_ns() };
		*(struct watched **)table_put(&source->watched, &process->id) = watched;
		source->found_any = true;
	}
	if (watched)
		watch(source, watched);
}

static void jvm_tick(struct source *self, u64 now_ns)
{
	struct jvm_source *source = (struct jvm_source *)self;

	table_each(struct watched *, watched, &source->watched)
		if (!(*watched)->jvm && now_ns - (*watched)->found_ns < START_WAIT_NS)
			watch(source, *watched);
}

static void jvm_source_record(struct source *self, struct thread *thread,
			      const struct record_header *record, size_t size)
{
	struct jvm_source *source = (struct jvm_source *)self;
	struct error err;

	if (!thread || (record->kind != RECORD_JVM_HIT && record->kind != RECORD_JVM_ARRAY &&
			record->kind != RECORD_JVM_TIMES))
		return;

	struct watched *watched = find_watched(source, thread->process);

	if (!watched || !watched->jvm)
		return;
	jvm_record(watched->jvm, capture_thread_id(source->capture, thread), record, size);
	if (watched->times_object != watched->jvm->times_layout.object &&
	    !write_sites(source, watched, &err))
		capture_abort(source->capture, &err);
}

static void jvm_amend_sample(struct source *self, struct thread *thread, struct event *sample)
{
	struct watched *watched = find_watched((struct jvm_source *)self, thread->process);

	if (watched && watched->jvm)
		jvm_sample(watched->jvm, sample);
}

static void jvm_process_exited(struct source *self, struct process *process)
{
	struct jvm_source *source = (struct jvm_source *)self;
	struct watched *watched = find_watched(source, process);

	if (!watched)
		return;
	if (watched->jvm)
		jvm_stop(watched->jvm, clock_now_ns());
	detach(source, watched);
}

static void watched_free(struct watched *watched)
{
	jvm_free(watched->jvm);
	vm_close(watched->vm);
	vec_free(&watched->sites);
	vec_free(&watched->refused);
	free(watched);
}

static void jvm_process_gone(struct source *self, struct process *process)
{
	struct jvm_source *source = (struct jvm_source *)self;
	struct watched *watched = find_watched(source, process);

	if (!watched)
		return;
	jvm_process_exited(self, process);
	if (watched->jvm)
		jvm_finish(watched->jvm);
	table_remove(&source->watched, &process->id);
	watched_free(watched);
}

static void jvm_source_stop(struct source *self)
{
	table_each(struct watched *, watched, &((struct jvm_source *)self)->watched)
		jvm_process_exited(self, (*watched)->process);
}

static bool jvm_source_finish(struct source *self, struct error *err)
{
	struct jvm_source *source = (struct jvm_source *)self;

	table_each(struct watched *, watched, &source->watched)
		if ((*watched)->jvm)
			jvm_finish((*watched)->jvm);
	if (!source->found_any && !source->settings.is_optional)
		stream_note(capture_stream(source->capture), "No HotSpot JVM ran in the target.");
	return true;
}

static bool jvm_ready(struct source *self, struct error *err)
{
	struct jvm_source *source = (struct jvm_source *)self;

	source->has_begun = true;
	if (source->found_any || source->settings.is_optional ||
	    !capture_target(source->capture)->pids.count)
		return true;
	error_set(err, 0, "the target has no HotSpot JVM: it maps no libjvm.so with VMStructs");
	return error_advise(err, "`pgrep java` lists the likely pids, and -a watches every JVM");
}

static void jvm_configure(struct source *self, struct phasetrace_bpf *bpf)
{
	bpf_enable(bpf->progs.on_jvm_site);
	bpf_map__set_max_entries(bpf->maps.jvm_sites, JVM_MAX_SITES);
}

static bool jvm_start(struct source *self, struct capture *capture, struct error *err)
{
	((struct jvm_source *)self)->capture = capture;
	return true;
}

static void jvm_source_free(struct source *self)
{
	struct jvm_source *source = (struct jvm_source *)self;

	table_each(struct watched *, watched, &source->watched) {
		probes_remove(capture_attacher(source->capture), &(*watched)->links);
		watched_free(*watched);
	}
	table_free(&source->watched);
	free(source);
}

struct source *jvm_source_new(const struct jvm_settings *settings)
{
	struct jvm_source *source = xmalloc(sizeof(*source));

	*source = (struct jvm_source){
		.source = {
			.needs_holds = true,
			.configure = jvm_configure,
			.start = jvm_start,
			.process_changed = jvm_process_changed,
			.ready = jvm_ready,
			.record = jvm_source_record,
			.amend_sample = jvm_amend_sample,
			.tick = jvm_tick,
			.process_exited = jvm_process_exited,
			.process_gone = jvm_process_gone,
			.stop = jvm_source_stop,
			.finish = jvm_source_finish,
			.free = jvm_source_free,
		},
		.settings = *settings,
		.watched = TABLE(u32, struct watched *),
	};
	return &source->source;
}
