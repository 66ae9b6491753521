#include "hotspot/stacks/java_threads.h"

#include "util/clock.h"

constexpr int MAX_LISTED_THREADS = 128 * 1024;
/* The newest thread may be too new to have run. */
constexpr int THREADS_TRIED = 4;

struct java_threads {
	struct vm *vm;
	s32 os_thread, tid, object;
	s32 next; /* -1 where the threads are in an array. */
	u32 name; /* In a java.lang.Thread. 0 until `strings` is read. */
	struct string_layout strings;
	struct table by_tid; /* JavaThreads. They may have gone. */
	u64 listed_ns;	     /* When `by_tid` last had them all. */
};

/* Goes from the newest thread to the oldest. */
struct thread_cursor {
	u64 thread;
	u64 array;
	u64 left;
};

static bool advance(const struct java_threads *threads, struct thread_cursor *cursor)
{
	if (!cursor->left--)
		return false;
	cursor->thread = image_word(&threads->vm->image,
				    cursor->array ? cursor->array + cursor->left * sizeof(u64)
						  : cursor->thread + threads->next);
	return cursor->thread;
}

static struct thread_cursor before_first(const struct java_threads *threads)
{
	const struct vm *vm = threads->vm;

	if (threads->next >= 0)
		return (struct thread_cursor){
			vmstructs_static(vm->structs, "Threads", "_thread_list") - threads->next,
			.left = MAX_LISTED_THREADS,
		};

	u64 list = vm_static_word(vm, "ThreadsSMRSupport", "_java_thread_list");
	u64 count = image_number(&vm->image, list + vm_offset(vm, "ThreadsList", "_length"), 4);
	u64 array = image_word(&vm->image, list + vm_offset(vm, "ThreadsList", "_threads"));

	return (struct thread_cursor){ 0, array, array ? MIN(count, MAX_LISTED_THREADS) : 0 };
}

struct java_threads *java_threads_new(struct vm *vm)
{
	struct java_threads *threads = xmalloc(sizeof(*threads));

	*threads = (struct java_threads){
		.vm = vm,
		.os_thread = vm_offset(vm, "JavaThread", "_osthread"),
		.tid = vm_offset(vm, "OSThread", "_thread_id"),
		.object = vm_offset(vm, "JavaThread", "_threadObj"),
		.next = vm_offset(vm, "JavaThread", "_next"),
		.by_tid = TABLE(u32, u64),
	};
	return threads;
}

void java_threads_free(struct java_threads *threads)
{
	if (threads)
		table_free(&threads->by_tid);
	free(threads);
}

static u64 reference_to_object(const struct java_threads *threads, u64 thread)
{
	const struct image *image = &threads->vm->image;
	u64 field = image_word(image, thread + threads->object);

	return vm_offset(threads->vm, "OopHandle", "_obj") < 0 ? field : image_word(image, field);
}

u64 java_threads_any_running(const struct java_threads *threads)
{
	struct thread_cursor cursor = before_first(threads);
	u64 oldest = 0;

	for (int tried = 0; tried < THREADS_TRIED && advance(threads, &cursor); tried++)
		if (reference_to_object(threads, cursor.thread))
			oldest = cursor.thread;
	return oldest;
}

static u32 tid_of(const struct java_threads *threads, u64 thread)
{
	const struct image *image = &threads->vm->image;

	return image_number(image, image_word(image, thread + threads->os_thread) + threads->tid,
			    sizeof(u32));
}

static u64 find_thread(struct java_threads *threads, u32 tid, u64 seen_ns)
{
	const u64 *known = table_find(&threads->by_tid, &tid);
	u64 now_ns = clock_now_ns();

	if (known && tid_of(threads, *known) == tid)
		return *known;
	if (seen_ns < threads->listed_ns)
		return 0;
	if (threads->by_tid.count > MAX_LISTED_THREADS)
		table_free(&threads->by_tid);
	for (struct thread_cursor cursor = before_first(threads); advance(threads, &cursor);) {
		u32 found = tid_of(threads, cursor.thread);

		*(u64 *)table_put(&threads->by_tid, &found) = cursor.thread;
		if (found == tid)
			return cursor.thread;
	}
	threads->listed_ns = now_ns;
	return 0;
}

char *java_threads_name(struct java_threads *threads, u32 own_tid, u64 seen_ns)
{
	u64 thread = find_thread(threads, own_tid, seen_ns);
	u64 reference = thread ? reference_to_object(threads, thread) : 0;

	if (reference && !threads->name && string_layout_read(threads->vm, &threads->strings))
		threads->name = java_field(threads->vm, "java_lang_Thread", "_name_offset");
	if (!reference || !threads->name)
		return nullptr;

	u64 object = heap_uncolour(&threads->strings.heap, reference);
	scoped_free char *name =
		java_string_in(threads->vm, &threads->strings, object + threads->name);

	return reference == reference_to_object(threads, thread) ? take(name) : nullptr;
}
