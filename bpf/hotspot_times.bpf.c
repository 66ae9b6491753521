/*
 * Sends the times that a collector has measured, as raw words. It finds the arrays anew each time,
 * as they need not exist before the first collection.
 */
#include "hotspot_records.h"

/* A WorkerDataArray begins with its data and its length. */
constexpr int ARRAY_DATA = 0;
constexpr int ARRAY_LENGTH = 1;
constexpr int ARRAY_WORDS = 16;
/* Nothing is mapped lower, and the bits of a double lie higher. */
constexpr __u64 LOWEST_POINTER = 1ULL << 16;
constexpr __u64 POINTER_LIMIT = 1ULL << 56;

struct array {
	__u64 words[ARRAY_WORDS];
};

struct times_buffer {
	__u64 noted_object;
	__u64 has_sent;
	struct array times, items; /* Linux 6.1 has too little stack for them. */
	struct record_jvm_words record;
	__u64 words[JVM_MAX_WORDS];
};

DEFINE_THREAD_SCRATCH(jvm_times_buffers, struct times_buffer);

/* False if what the pointer leads to is no array of `workers` values. */
__noinline int jvm_send_array(struct times_buffer *buffer, const struct times_layout *layout,
			      struct array *array, __u64 address, __u64 workers)
{
	if (!buffer || !layout || !array || workers > JVM_MAX_WORDS)
		return false;

	__u64 header_words = layout->items_word + layout->item_slots;
	__u64 size = workers * sizeof(__u64);

	if (address < LOWEST_POINTER || address >= POINTER_LIMIT || header_words > ARRAY_WORDS ||
	    bpf_copy_from_user(array, header_words * sizeof(__u64), (void *)address) ||
	    (__u32)array->words[ARRAY_LENGTH] != workers ||
	    bpf_copy_from_user(buffer->words, size, (void *)array->words[ARRAY_DATA]))
		return false;
	buffer->record.title = array->words[layout->title_word % ARRAY_WORDS];
	return jvm_send(&buffer->record.jvm, sizeof(buffer->record) + size, SEND_BULK);
}

struct search {
	struct times_buffer *buffer;
	const struct times_layout *layout;
	__u64 slots;
	__u64 workers;
};

static long send_items(__u32 item, struct search *search)
{
	struct times_buffer *buffer = search->buffer;
	__u64 word = (search->layout->items_word + item) % ARRAY_WORDS;

	jvm_send_array(buffer, search->layout, &buffer->items, buffer->times.words[word],
		       search->workers);
	return 0;
}

static long send_slot(__u32 slot, struct search *search)
{
	struct times_buffer *buffer = search->buffer;
	__u64 address = 0;

	bpf_copy_from_user(&address, sizeof(address), (__u64 *)search->slots + slot);
	buffer->record.slot = slot;
	buffer->record.is_items = false;
	if (!jvm_send_array(buffer, search->layout, &buffer->times, address, search->workers))
		return 0;
	buffer->record.is_items = true;
	bpf_loop(search->layout->item_slots, send_items, search, 0);
	return 0;
}

__noinline int jvm_note_times(__u64 object)
{
	struct times_buffer *buffer = jvm_scratch(&jvm_times_buffers);

	if (buffer)
		buffer->noted_object = object;
	return 0;
}

__noinline int jvm_send_times(const struct times_layout *layout, const struct record_header *header)
{
	struct times_buffer *buffer =
		bpf_task_storage_get(&jvm_times_buffers, bpf_get_current_task_btf(), nullptr, 0);

	if (!buffer || !layout || !header || !buffer->noted_object)
		return 0;

	__u64 object = buffer->noted_object, size = layout->words * sizeof(__u64);
	struct search search = { buffer, layout, object + layout->arrays_offset };

	buffer->noted_object = 0;
	buffer->record.jvm.header = *header;
	buffer->record.jvm.header.kind = RECORD_JVM_ARRAY;
	bpf_copy_from_user(&search.workers, sizeof(__u32), (void *)object);
	bpf_loop(layout->array_slots, send_slot, &search, 0);

	buffer->record.jvm.header.kind = RECORD_JVM_TIMES;
	if (size > sizeof(buffer->words) ||
	    bpf_copy_from_user(buffer->words, size, (void *)object)) {
		jvm_count_loss();
		return 0;
	}
	/* The first one wakes the collector, which reads the titles while the JVM still lives. */
	jvm_send(&buffer->record.jvm, sizeof(buffer->record) + size,
		 buffer->has_sent ? SEND_BULK : SEND_BULK_NOW);
	buffer->has_sent = true;
	return 0;
}
