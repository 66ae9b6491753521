#include "capture/ring_reader.h"

#include <errno.h>
#include <sys/mman.h>

#include <bpf/libbpf.h>

#include "process/own.h"

/* The map begins with a page for the consumer's position, and one for the producers'. */
enum position {
	CONSUMED,
	PRODUCED,
	POSITIONS
};

constexpr int SENDER_WAIT_US = 100;

struct ring_reader {
	struct ring_buffer *ring;
	void (*handle)(void *context, const struct record_header *record, size_t size);
	void *context;
	const u8 *positions;
	u64 size;
	u64 goal;
};

static u64 position_of(const struct ring_reader *reader, enum position which)
{
	return __atomic_load_n((const u64 *)(reader->positions + which * (size_t)getpagesize()),
			       __ATOMIC_ACQUIRE);
}

static int on_record(void *context, void *record, size_t size)
{
	struct ring_reader *reader = context;

	reader->handle(reader->context, record, size);
	/* A busy target never lets the ring run empty, and other work must have its turn. */
	return position_of(reader, CONSUMED) >= reader->goal ? -EAGAIN : 0;
}

struct ring_reader *ring_reader_new(const struct bpf_map *ring,
				    void (*handle)(void *context,
						   const struct record_header *record, size_t size),
				    void *context)
{
	struct ring_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct ring_reader){
		.ring = ring_buffer__new(bpf_map__fd(ring), on_record, reader, nullptr),
		.handle = handle,
		.context = context,
		.positions = mmap(nullptr, POSITIONS * (size_t)getpagesize(), PROT_READ, MAP_SHARED,
				  bpf_map__fd(ring), 0),
		.size = bpf_map__max_entries(ring),
	};
	if (reader->ring && reader->positions != MAP_FAILED)
		return reader;
	ring_reader_free(reader);
	return nullptr;
}

void ring_reader_free(struct ring_reader *reader)
{
	if (!reader)
		return;
	if (reader->positions != MAP_FAILED)
		munmap((void *)reader->positions, POSITIONS * (size_t)getpagesize());
	ring_buffer__free(reader->ring);
	free(reader);
}

bool ring_reader_drain(struct ring_reader *reader)
{
	reader->goal = position_of(reader, PRODUCED);
	/* Preempting the target distorts its times, so it is only for when events could be lost. */
	if (reader->goal - position_of(reader, CONSUMED) > reader->size / 2)
		own_raise_priority();
	while (ring_buffer__consume(reader->ring) >= 0) {
		if (position_of(reader, CONSUMED) >= reader->goal)
			return false;
		/* A uprobe's program was preempted in mid-record, which holds up all behind it. */
		usleep(SENDER_WAIT_US);
	}
	return true;
}
