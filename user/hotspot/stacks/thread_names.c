#include "hotspot/stacks/thread_names.h"

#include "process/proc_fs.h"
#include "util/clock.h"

/* A thread is a Java thread only from some time after its start, if ever. */
constexpr int MAX_FAILURES = 4;

struct named_thread {
	u32 own_tid;
	u32 name;
	u32 failures;
	bool is_due;
};

struct thread_names thread_names_make(struct capture *capture)
{
	return (struct thread_names){ capture, TABLE(u32, struct named_thread) };
}

void thread_names_free(struct thread_names *names)
{
	table_free(&names->threads);
}

static void look_up(struct thread_names *names, struct java_threads *java, struct thread *thread,
		    struct named_thread *named, u64 seen_ns)
{
	struct stream *stream = capture_stream(names->capture);
	scoped_free char *text = java ? java_threads_name(java, named->own_tid, seen_ns) : nullptr;

	named->failures = text ? 0 : named->failures + 1;
	named->is_due = !text;
	/* The launcher attaches the main thread once more, to wait for the others. */
	if (text && !(named->name && text_equal(text, "DestroyJavaVM")))
		named->name = catalog_add_string(stream->catalog, text);
	if (!named->name)
		return;

	u32 id = capture_thread_id(names->capture, thread);

	if (named->name != catalog_thread_name(stream->catalog, id))
		stream_emit(stream, &(struct event){ EVENT_THREAD_NAME, id, clock_now_ns(),
						     .thread_name.name = named->name });
}

void thread_names_notice(struct thread_names *names, struct java_threads *java,
			 struct thread *thread, const struct record_header *record)
{
	struct named_thread *named = table_put(&names->threads, &thread->id);
	bool is_new = !named->own_tid;

	if (is_new)
		named->own_tid = proc_status_number(thread->tid, "NSpid", 10) ?: thread->tid;
	if (is_new || record->kind == RECORD_THREAD) {
		named->failures = 0;
		look_up(names, java, thread, named, record->time_ns);
	}
	named->is_due = true;
}

void thread_names_refresh(struct thread_names *names, struct java_threads *java)
{
	scoped_vec VEC(u32) gone = {};
	u64 now_ns = clock_now_ns();

	table_each(struct named_thread, named, &names->threads) {
		u32 id = *(const u32 *)table_key(&names->threads, named);
		struct thread *thread = capture_find_thread(names->capture, id);

		if (!thread || thread->exited)
			vec_push(&gone, id);
		else if (named->is_due && named->failures < MAX_FAILURES)
			look_up(names, java, thread, named, now_ns);
	}
	vec_each(id, &gone)
		table_remove(&names->threads, id);
}
