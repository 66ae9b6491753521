#include "hotspot/stacks/walk_layout.h"

#include "hotspot/method.h"
#include "hotspot/stacks/unload_count.h"

/* The C library keeps pthread_setspecific()'s values this near to the thread pointer. */
constexpr int THREAD_BLOCK_WORDS = 384;
/* A JavaThread's JNIEnv follows its anchor and its entry point. */
constexpr int ANCHOR_TO_JNI_ENVIRONMENT = 32;
/* The return barrier begins with mov N(%r15), %rsp, where N is JavaThread::_cont_entry. */
constexpr int LOADS_SP_FROM_THREAD = 0xa78b49;
constexpr int LOAD_OPCODE_BYTES = 3;

struct reading {
	struct vm *vm;
	bool failed;
};

static u16 within(struct reading *reading, s64 offset, s64 limit)
{
	reading->failed |= offset < 0 || offset > limit;
	return offset;
}

static u16 field(struct reading *reading, const char *type, const char *name)
{
	return within(reading, vm_offset(reading->vm, type, name), UINT16_MAX);
}

static u16 in_window(struct reading *reading, s64 offset)
{
	return within(reading, offset, WINDOW_USED_BYTES - sizeof(u64));
}

static u16 header_field(struct reading *reading, const char *name)
{
	return in_window(reading, vm_offset(reading->vm, "nmethod", name));
}

struct code_field code_field_read(const struct vm *vm, const char *address_name,
				  const char *offset_name)
{
	s32 offset = vm_offset(vm, "nmethod", address_name);

	if (offset >= 0)
		return (struct code_field){ offset, sizeof(u64) };
	return (struct code_field){ vm_offset(vm, "nmethod", offset_name), sizeof(u32) };
}

static void read_blob(struct reading *reading, struct blob_layout *blob)
{
	const struct vm *vm = reading->vm;
	bool is_8 = vm->version == 8;

	blob->name = header_field(reading, "_name");
	blob->frame_words = header_field(reading, "_frame_size");
	blob->frame_complete = header_field(reading, "_frame_complete_offset");
	blob->compile_id = header_field(reading, "_compile_id");
	blob->method = header_field(reading, "_method");
	blob->tier = header_field(reading, "_comp_level");
	blob->original_pc = header_field(reading, "_orig_pc_offset");
	blob->stubs = header_field(reading, "_stub_offset");
	blob->code = code_field_read(vm, "_code_begin", "_code_offset");
	blob->verified_entry =
		code_field_read(vm, "_verified_entry_point", "_verified_entry_offset");
	if (blob->verified_entry.size != sizeof(u64))
		blob->verified_entry.size = sizeof(u16);
	blob->deopt_handlers[0] = code_field_read(
		vm, "_deopt_handler_begin", is_8 ? "_deoptimize_offset" : "_deopt_handler_offset");
	blob->deopt_handlers[1] =
		code_field_read(vm, "_deopt_mh_handler_begin",
				is_8 ? "_deoptimize_mh_offset" : "_deopt_mh_handler_offset");
	in_window(reading, blob->code.offset);
	in_window(reading, blob->verified_entry.offset);
	in_window(reading, blob->deopt_handlers[0].offset);
	in_window(reading, blob->deopt_handlers[1].offset);
	blob->block_header_bytes = within(reading, vmstructs_size(vm->structs, "HeapBlock"), 64);
	blob->block_used = field(reading, "HeapBlock::Header", "_used");
}

static void add_heap(struct reading *reading, u64 heap, struct hotspot_layout *layout, size_t index)
{
	const struct image *image = &reading->vm->image;
	u64 memory = heap + field(reading, "CodeHeap", "_memory");
	u64 map = heap + field(reading, "CodeHeap", "_segmap");
	u16 low_at = field(reading, "VirtualSpace", "_low_boundary");
	u64 low = image_word(image, memory + low_at);
	u64 high = image_word(image, memory + field(reading, "VirtualSpace", "_high_boundary"));
	u64 end = MAX(high, layout->code_low + layout->code_bytes);

	layout->heaps[index] = (struct code_heap){ low, high, image_word(image, map + low_at) };
	layout->blob.segment_shift = image_number(
		image, heap + field(reading, "CodeHeap", "_log2_segment_size"), sizeof(u32));
	layout->code_low = index ? MIN(layout->code_low, low) : low;
	layout->code_bytes = end - layout->code_low;
}

static void read_code_heaps(struct reading *reading, struct hotspot_layout *layout)
{
	const struct vm *vm = reading->vm;
	u64 list = vm_static_word(vm, "CodeCache", "_heaps");

	if (!list) {
		add_heap(reading, vm_static_word(vm, "CodeCache", "_heap"), layout, 0);
		return;
	}

	s32 count_at = MAX(vm_offset(vm, "GrowableArrayBase", "_len"),
			   vm_offset(vm, "GenericGrowableArray", "_len"));
	u64 count = image_number(&vm->image, list + count_at, sizeof(u32));
	u64 items = image_word(&vm->image, list + field(reading, "GrowableArray<int>", "_data"));

	for (size_t i = 0; i < MIN(count, MAX_CODE_HEAPS); i++)
		add_heap(reading, image_word(&vm->image, items + i * sizeof(u64)), layout, i);
}

static void read_interpreter(struct reading *reading, struct hotspot_layout *layout)
{
	const struct vm *vm = reading->vm;
	u64 queue = vm_static_word(vm, "AbstractInterpreter", "_code");

	layout->interpreter_low =
		image_word(&vm->image, queue + field(reading, "StubQueue", "_stub_buffer"));
	layout->interpreter_bytes = image_number(
		&vm->image, queue + field(reading, "StubQueue", "_buffer_limit"), sizeof(u32));
	layout->call_stub_return = vm_static_word(vm, "StubRoutines", "_call_stub_return_address");
	layout->bytecode_size = field(reading, "ConstMethod", "_code_size");
	layout->bytecodes = within(reading, vmstructs_size(vm->structs, "ConstMethod"), UINT16_MAX);
	/* JDK 9 added the class's mirror to the frame. */
	layout->bytecode_pointer_words = vm->version == 8 ? 7 : 8;
}

/* 0 if the thread is not there: the walker then does without what it could have told. */
static u16 find_in_thread_block(struct reading *reading, u64 thread)
{
	const struct image *image = &reading->vm->image;
	u64 os_thread = image_word(image, thread + field(reading, "JavaThread", "_osthread"));
	u64 block = image_word(image, os_thread + field(reading, "OSThread", "_pthread_id"));
	u64 words[THREAD_BLOCK_WORDS] = {};

	image->read(image->context, block, words, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (words[i] == thread)
			return i * sizeof(u64);
	return 0;
}

static void read_thread(struct reading *reading, u64 thread, struct thread_layout *layout)
{
	const struct image *image = &reading->vm->image;
	u16 start = field(reading, "JavaThread", "_stack_base");
	u16 anchor = field(reading, "JavaThread", "_anchor");

	*layout = (struct thread_layout){
		.jni_functions = image_word(image, thread + anchor + ANCHOR_TO_JNI_ENVIRONMENT),
		.compiler_vtable = image_vtable(image, "CompilerThread"),
		.from_thread_pointer = find_in_thread_block(reading, thread),
		.window = start,
		.anchor = in_window(reading, anchor - start),
		.jni_environment = in_window(reading, anchor + ANCHOR_TO_JNI_ENVIRONMENT - start),
		.state = in_window(reading, field(reading, "JavaThread", "_thread_state") - start),
		.unpacked_frames = in_window(
			reading, field(reading, "JavaThread", "_vframe_array_head") - start),
		.name = in_window(reading, field(reading, "NamedThread", "_name") - start),
		.compiler_env = vm_offset(reading->vm, "CompilerThread", "_env"),
		.env_task = vm_offset(reading->vm, "ciEnv", "_task"),
		.task_method = vm_offset(reading->vm, "CompileTask", "_method"),
		.wrapper_anchor = field(reading, "JavaCallWrapper", "_anchor"),
	};
	/* VMStructs leaves out NamedThread::_gc_id, which follows the name and one more pointer. */
	if (reading->vm->version > 8)
		layout->gc_id = in_window(reading, layout->name + 2 * sizeof(u64));
}

/* The JVM frees its list whenever a thread starts or ends, so one look may have found no thread. */
static bool a_second_look_agrees(struct reading *reading, const struct java_threads *threads,
				 const struct thread_layout *first)
{
	struct thread_layout second;

	read_thread(reading, java_threads_any_running(threads), &second);
	return first->jni_functions && first->jni_functions == second.jni_functions &&
	       first->from_thread_pointer == second.from_thread_pointer;
}

static void read_continuations(const struct vm *vm, struct continuation_layout *layout)
{
	const struct image *image = &vm->image;
	u64 barrier =
		image_word(image, image_symbol(image, "_ZN12StubRoutines19_cont_returnBarrierE"));

	if (image_number(image, barrier, LOAD_OPCODE_BYTES) != LOADS_SP_FROM_THREAD)
		return;
	*layout = (struct continuation_layout){
		.return_barrier = barrier,
		.entry_pc_address = image_symbol(image, "_ZN17ContinuationEntry10_return_pcE"),
		.entry = image_number(image, barrier + LOAD_OPCODE_BYTES, sizeof(u32)),
		.carrier_thread = vm_offset(vm, "JavaThread", "_threadObj"),
		.virtual_thread = vm_offset(vm, "JavaThread", "_vthread"),
		.thread_id = java_field(vm, "java_lang_Thread", "_tid_offset"),
		.tail = java_field(vm, "jdk_internal_vm_Continuation", "_tail_offset"),
		.parent = java_field(vm, "jdk_internal_vm_StackChunk", "_parent_offset"),
		.sp = java_field(vm, "jdk_internal_vm_StackChunk", "_sp_offset"),
		.bottom = java_field(vm, "jdk_internal_vm_StackChunk", "_bottom_offset"),
		.stack = java_field(vm, "InstanceStackChunkKlass", "_offset_of_stack"),
	};
}

enum layout_status walk_layout_read(struct vm *vm, const struct java_threads *threads,
				    struct hotspot_layout *layout)
{
	struct reading reading = { vm };
	u64 thread = java_threads_any_running(threads);

	if (!thread)
		return LAYOUT_NOT_YET;
	*layout = (struct hotspot_layout){ .heap = java_heap_layout(vm) };
	layout->safepoint_state = image_symbol(&vm->image, "_ZN20SafepointSynchronize6_stateE");
	layout->collections = vm_static_word(vm, "Universe", "_collectedHeap") +
			      field(&reading, "CollectedHeap", "_total_collections");
	layout->unloads = unload_count_find(vm) ?: layout->collections;
	read_blob(&reading, &layout->blob);
	read_code_heaps(&reading, layout);
	read_interpreter(&reading, layout);
	read_thread(&reading, thread, &layout->thread);
	read_continuations(vm, &layout->continuation);
	if (reading.failed || !method_layout_read(vm, &layout->method))
		return LAYOUT_UNKNOWN;
	if (!layout->call_stub_return || !a_second_look_agrees(&reading, threads, &layout->thread))
		return LAYOUT_NOT_YET;
	return LAYOUT_READ;
}
