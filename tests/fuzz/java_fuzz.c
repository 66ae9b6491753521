/* Any words as a JVM's methods, compiled code and threads, from which stacks get their names. */
#include "hotspot/stacks/compiled_code.h"
#include "hotspot/stacks/java_frames.h"
#include "hotspot/stacks/walk_layout.h"
#include "made_up_jvm.h"

#define HEAP_WORDS 128
#define MAX_FRAMES 16
#define AT(word) (HEAP + (word) * sizeof(u64))

/* The words at which the well-formed objects begin. */
enum {
	METHOD = 8,
	CONSTANT = 16,
	POOL = 24,
	KLASS = 27,
	BLOB = 32
};

/* Mostly pointers and small numbers, so that chains of them lead somewhere. */
static u64 next_word(struct input *input, u64 symbol)
{
	u8 choice = next(input, 1);

	if (choice == UINT8_MAX)
		return next(input, sizeof(u64));
	if (choice >= HEAP_WORDS)
		return AT(choice - HEAP_WORDS);
	return choice >= HEAP_WORDS * 3 / 4 ? symbol : choice;
}

static void fill_heap(struct made_up *jvm, struct input *input)
{
	/* It passes for the name of a class or a method, and for a descriptor. */
	u64 symbol = put_word(jvm, strlen("()V"));

	put_text(jvm, "()V");
	/* Each offset that a symbol holds, such as that of a String's value, is then a word. */
	vec_push(&jvm->titles, put_word(jvm, sizeof(u64)));

	/* A method with a line table, and its code, which has inlined it once. */
	u64 heap[HEAP_WORDS] = {
		[METHOD] = AT(CONSTANT),
		[METHOD + 3] = AT(0),
		[METHOD + 5] = AT(BLOB),
		[CONSTANT + 1] = AT(POOL),
		1,
		8,
		[CONSTANT + 6] = 0x0302ff0a,
		[POOL] = AT(KLASS),
		symbol,
		symbol,
		[KLASS + 1] = symbol,
		1,
		[BLOB + 1] = AT(METHOD),
		80,
		96,
		96,
		8,
		true,
		TIER_C2,
		[BLOB + 10] = 1ULL << 32 | UINT8_MAX,
		[BLOB + 12] = 0x01010001010400,
	};

	for (size_t left = next(input, 1) % HEAP_WORDS; left; left--) {
		size_t word = next(input, 1) % HEAP_WORDS;

		heap[word] = next_word(input, symbol);
	}
	memcpy(jvm->bytes + (HEAP - BASE), heap, sizeof(heap));
}

static void name_frame(struct java_frames *frames, const struct methods *methods,
		       struct input *input)
{
	u64 address = AT(next(input, 1) % HEAP_WORDS);
	union java_frame frame = {};

	frame.type = next(input, 1);
	frame.place = next(input, 1);
	frame.identity = next(input, 1);
	if (frame.type == JAVA_INTERPRETED)
		frame.identity = methods_key(methods, address).identity;
	else
		address += frame.place;

	const u64 words[] = { frame.word, frame_word(CODE_HOTSPOT, 1, address) };

	java_frames_add(frames, 0, &words[1]);
}

static void name_frames(struct vm *vm, struct input *input)
{
	struct hotspot_layout layout = {
		.blob = { .method = 8, .block_used = 48, .tier = 56, .code = { 64, sizeof(u32) } }
	};

	if (!method_layout_read(vm, &layout.method))
		return;

	struct stream *stream = stream_new();
	struct methods *methods = methods_new(vm, &layout.method, stream, 0);
	struct java_frames *frames = java_frames_new(vm, &layout, stream, 0);

	for (int i = 0; i < MAX_FRAMES && input->at < input->end; i++)
		name_frame(frames, methods, input);
	java_frames_collect(frames, true);
	java_frames_free(frames);
	methods_free(methods);
	stream_free(stream);
}

static void read_threads(struct vm *vm, struct input *input)
{
	struct java_threads *threads = java_threads_new(vm);

	walk_layout_read(vm, threads, &(struct hotspot_layout){});
	free(java_threads_name(threads, next(input, 1), 0));
	java_threads_free(threads);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	scoped_free struct made_up *jvm = xcalloc(1, sizeof(*jvm));
	struct input input = { bytes, bytes + size };

	make_up(jvm, &input);
	fill_heap(jvm, &input);

	struct vm *vm = vm_open((struct image){ read_memory, find_symbol, jvm });

	if (vm && next(&input, 1) == UINT8_MAX)
		read_threads(vm, &input);
	else if (vm)
		name_frames(vm, &input);
	vm_close(vm);
	made_up_free(jvm);
	return 0;
}
