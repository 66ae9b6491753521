/* Before a walk in a JVM: finds the JVM's object for the thread, and notes what that says. */
#include "hotspot_walker.h"

/* HotSpot's JavaThreadState. */
constexpr int THREAD_IN_NATIVE = 4;
constexpr int THREAD_IN_VM = 6;
constexpr int THREAD_IN_JAVA = 8;
constexpr int SAFEPOINT_SYNCHRONIZING = 1;
constexpr __u32 NO_GC_ID = 0xffffffff;

DEFINE_HASH(hotspot_layouts, __u32, struct hotspot_layout, MAX_JVMS);

/* Spares the other processes a look in the map. */
bool has_hotspot_layouts;

static __always_inline void push_remark(struct walker *walker, enum java_frame_type type,
					__u64 address, __u32 identity)
{
	record_push_pair(&walker->record, java_frame_data(type, identity, 0),
			 frame_word(CODE_HOTSPOT, 1, address));
}

static __always_inline void note_compilation(struct walker *walker, __u64 thread)
{
	const struct thread_layout *layout = &walker->hotspot.layout.thread;
	__u64 env = read_user_word(thread + layout->compiler_env);
	__u64 task = read_user_word(env + layout->env_task);
	struct java_site method = { read_user_word(task + layout->task_method) };

	hotspot_describe_method(walker, &method);
	if (!method.identity)
		return;
	hotspot_meet(&walker->hotspot, &method);
	push_remark(walker, JAVA_COMPILING, method.address, method.identity);
}

static __always_inline __u64 object_of_handle(const struct heap_layout *heap, __u64 handle)
{
	return heap_uncolour(heap, read_user_word(read_user_word(handle)));
}

static __always_inline void note_virtual_thread(struct walker *walker, __u64 thread)
{
	const struct hotspot_layout *layout = &walker->hotspot.layout;
	const struct continuation_layout *fields = &layout->continuation;
	__u64 entry = fields->entry ? read_user_word(thread + fields->entry) : 0;

	if (!entry)
		return;
	walker->progress.walk.java.continuation_entry = entry;

	__u64 mounted = object_of_handle(&layout->heap, thread + fields->virtual_thread);

	/* They are the same for a moment at each end of its turn. */
	if (mounted != object_of_handle(&layout->heap, thread + fields->carrier_thread))
		push_remark(walker, JAVA_VIRTUAL_THREAD,
			    read_user_word(mounted + fields->thread_id), 0);
}

/* For a thread that runs no Java code. Only the VM thread and the collector's have names. */
static __always_inline void note_collection(struct walker *walker)
{
	const struct hotspot_walker *vm = &walker->hotspot;
	const struct thread_layout *layout = &vm->layout.thread;
	char initial = read_user_word(window_u64(vm, layout->name));
	__u32 id = layout->gc_id ? window_u32(vm, layout->gc_id) : NO_GC_ID;

	if (initial < 'A' || initial > 'Z')
		return;
	walker->record.flags |= WALK_VM_WORKER;
	if (id != NO_GC_ID)
		push_remark(walker, JAVA_COLLECTING, id, 0);
}

__noinline int hotspot_read_thread(struct walker *walker)
{
	if (!walker)
		return 0;

	struct stack_walk *walk = &walker->progress.walk;
	struct hotspot_walker *vm = &walker->hotspot;
	const struct thread_layout *layout = &vm->layout.thread;
	__u64 thread = read_user_word(walk->thread_pointer + layout->from_thread_pointer);

	if (!thread ||
	    bpf_probe_read_user(&vm->window, WINDOW_USED_BYTES, (void *)thread + layout->window))
		return 0;
	walker->record.state = WALK_IN_VM;
	if (window_u64(vm, layout->jni_environment) != layout->jni_functions) {
		note_collection(walker);
		return 0;
	}

	__u32 state = window_u32(vm, layout->state);

	walk->java.stack_base = window_u64(vm, layout->stack_base);
	walk->java.anchor = (struct java_anchor){ window_u64(vm, layout->anchor),
						  window_u64(vm, layout->anchor + WORD_BYTES),
						  window_u64(vm, layout->anchor + 2 * WORD_BYTES) };
	walk->java.deoptimising = window_u64(vm, layout->unpacked_frames) != 0;
	if ((state == THREAD_IN_JAVA || state == THREAD_IN_VM) && vm->layout.safepoint_state &&
	    (__u32)read_user_word(vm->layout.safepoint_state) == SAFEPOINT_SYNCHRONIZING)
		walker->record.flags |= WALK_SAFEPOINT_PENDING;
	/* A compiler works in the native state, and has no Java frames. */
	if (state != THREAD_IN_JAVA && !walk->java.anchor.sp &&
	    read_user_word(thread) == layout->compiler_vtable) {
		note_compilation(walker, thread);
		return 0;
	}
	if (state == THREAD_IN_JAVA)
		walker->record.state = WALK_IN_JAVA;
	else if (state == THREAD_IN_NATIVE)
		walker->record.state = WALK_IN_NATIVE;
	note_virtual_thread(walker, thread);
	return 0;
}

__noinline int hotspot_walk_start(struct walker *walker)
{
	if (!walker)
		return 0;

	struct hotspot_walker *vm = &walker->hotspot;

	vm->active = false;
	walker->progress.walk.java = (struct java_walk){};
	if (!has_hotspot_layouts || walker->record.end != WALK_GOES_ON)
		return 0;
	if (vm->layout.process != walker->process) {
		const struct hotspot_layout *layout =
			bpf_map_lookup_elem(&hotspot_layouts, copy_of(walker->process));

		if (!layout)
			return 0;
		bpf_probe_read_kernel(&vm->layout, sizeof(vm->layout), layout);
	}
	vm->active = true;
	vm->collections = read_user_word(vm->layout.collections);
	walker->progress.walk.java.unloads = read_user_word(vm->layout.unloads);
	return hotspot_read_thread(walker);
}
