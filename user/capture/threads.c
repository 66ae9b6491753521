#include "capture/threads.h"

#include "capture/bpf_loader.h"
#include "util/clock.h"
#include "util/table.h"

struct known_thread {
	struct thread thread;
	char comm[COMM_BYTES + 1];
	u32 catalog_id;
	u32 last_scan; /* That found it in BPF's map, or during which it was announced. */
	u64 reported_losses;
};

struct threads {
	struct processes *processes;
	struct phasetrace_bpf *bpf;
	struct stream *stream;
	struct table by_id;
	VEC(u32) exited_ids;
	u32 scans;
	u64 refusals_at_scan;
	u64 reported_events;
	/* How much of BPF's count for threads that exited unheard is in the stream. */
	u64 reported_samples;
};

struct threads *threads_new(struct processes *processes, struct phasetrace_bpf *bpf,
			    struct stream *stream)
{
	struct threads *threads = xmalloc(sizeof(*threads));

	*threads = (struct threads){ processes, bpf, stream, TABLE(u32, struct known_thread *) };
	return threads;
}

void threads_free(struct threads *threads)
{
	if (!threads)
		return;
	table_each(struct known_thread *, known, &threads->by_id)
		free(*known);
	table_free(&threads->by_id);
	vec_free(&threads->exited_ids);
	free(threads);
}

static struct known_thread *find(struct threads *threads, u32 id)
{
	struct known_thread **slot = table_find(&threads->by_id, &id);

	return slot ? *slot : nullptr;
}

struct thread *threads_find(struct threads *threads, u32 id)
{
	struct known_thread *known = find(threads, id);

	return known && process_is_selected(known->thread.process) ? &known->thread : nullptr;
}

static u32 add_to_catalog(struct threads *threads, struct process *process, u32 tid, u32 serial,
			  const char *name)
{
	struct catalog *catalog = threads->stream->catalog;

	/* A main thread lasts as long as its process, and is one thread however we come to it. */
	if (tid == process->pid) {
		serial = 0;
		name = process_name(process);
	}
	return catalog_add_thread(
		catalog, &(struct def_thread){
				 .process = processes_catalog_id(threads->processes, process),
				 .tid = tid,
				 .serial = serial,
				 .name = catalog_add_string(catalog, name),
			 });
}

static void emit_name(struct threads *threads, const struct known_thread *known)
{
	struct catalog *catalog = threads->stream->catalog;
	u32 name = catalog_add_string(catalog, known->comm);

	if (name != catalog_thread_name(catalog, known->catalog_id))
		stream_emit(threads->stream, &(struct event){
						     .kind = EVENT_THREAD_NAME,
						     .thread = known->catalog_id,
						     .time_ns = clock_now_ns(),
						     .thread_name.name = name,
					     });
}

u32 threads_catalog_id(struct threads *threads, struct thread *thread)
{
	struct known_thread *known = (struct known_thread *)thread;

	if (!known->catalog_id) {
		known->catalog_id = add_to_catalog(threads, thread->process, thread->tid,
						   thread->id, known->comm);
		emit_name(threads, known);
	}
	return known->catalog_id;
}

u32 threads_main_catalog_id(struct threads *threads, struct process *process)
{
	return add_to_catalog(threads, process, process->pid, 0, nullptr);
}

static void emit_loss(struct threads *threads, u32 thread, struct event_loss loss)
{
	stream_emit(threads->stream, &(struct event){ .kind = EVENT_LOSS,
						      .thread = thread,
						      .time_ns = clock_now_ns(),
						      .loss = loss });
}

static struct known_thread *add(struct threads *threads, const struct record_thread *record)
{
	struct process *process = processes_by_id(threads->processes, record->process);

	/* Measuring the cost of probes makes the collector look traced for a moment. */
	if (!process && record->pid == (u32)getpid())
		return nullptr;

	struct known_thread *known = xcalloc(1, sizeof(*known));

	process = process
			  ?: processes_adopt(threads->processes, record->process, record->pid,
					     record->comm);
	known->thread = (struct thread){ record->header.thread, record->tid, process };
	process_count_threads(process, 1);
	*(struct known_thread **)table_put(&threads->by_id, &known->thread.id) = known;
	return known;
}

static void mark_exited(struct threads *threads, struct known_thread *known)
{
	if (known->thread.exited)
		return;
	known->thread.exited = true;
	vec_push(&threads->exited_ids, known->thread.id);
}

void threads_handle(struct threads *threads, const struct record_thread *record)
{
	struct known_thread *known = find(threads, record->header.thread) ?: add(threads, record);

	if (!known)
		return;
	known->last_scan = threads->scans;
	if (strncmp(known->comm, record->comm, COMM_BYTES) != 0) {
		memcpy(known->comm, record->comm, COMM_BYTES);
		if (known->catalog_id)
			emit_name(threads, known);
	}
	if (record->lost_samples > known->reported_losses) {
		if (process_is_selected(known->thread.process))
			emit_loss(threads, threads_catalog_id(threads, &known->thread),
				  (struct event_loss){ record->lost_samples -
						       known->reported_losses });
		known->reported_losses = record->lost_samples;
	}
	if (record->header.kind == RECORD_THREAD_EXIT)
		mark_exited(threads, known);
}

static bool handle_state(void *context, const void *key, const void *value)
{
	const struct thread_state *state = value;
	struct record_thread record = {
		.header = { RECORD_THREAD, state->id },
		.process = state->process,
		.pid = state->pid,
		.tid = state->tid,
		.lost_samples = state->lost_samples,
	};

	memcpy(record.comm, state->comm, COMM_BYTES);
	/* An announced thread that we do not know is in the ring, as is its process. */
	if (!state->announced || find(context, state->id))
		threads_handle(context, &record);
	return false;
}

static void scan(struct threads *threads, void (*drain)(void *context), void *context)
{
	/* Read before the scan: a thread that exits in between is then counted late, not twice. */
	u64 unheard = threads->bpf->bss->lost_samples;

	drain(context);
	threads->scans++;
	bpf_hash_scan(threads->bpf->maps.threads, handle_state, threads);
	drain(context);
	table_each(struct known_thread *, slot, &threads->by_id) {
		if ((*slot)->last_scan != threads->scans && !(*slot)->thread.exited) {
			threads->reported_samples += (*slot)->reported_losses;
			mark_exited(threads, *slot);
		}
	}
	if (unheard > threads->reported_samples) {
		emit_loss(threads, 0, (struct event_loss){ unheard - threads->reported_samples });
		threads->reported_samples = unheard;
	}
}

void threads_report_losses(struct threads *threads, bool final, void (*drain)(void *context),
			   void *context)
{
	u64 refusals = threads->bpf->bss->ring_refusals, events = threads->bpf->bss->lost_events;

	if (final || refusals != threads->refusals_at_scan)
		scan(threads, drain, context);
	threads->refusals_at_scan = refusals;
	if (events > threads->reported_events)
		emit_loss(threads, 0,
			  (struct event_loss){ .events = events - threads->reported_events });
	threads->reported_events = events;
}

void threads_reap(struct threads *threads)
{
	vec_each(id, &threads->exited_ids) {
		struct known_thread *known = find(threads, *id);

		process_count_threads(known->thread.process, -1);
		table_remove(&threads->by_id, id);
		free(known);
	}
	threads->exited_ids.count = 0;
}
