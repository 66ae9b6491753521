#include "process/mapping_watch.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/sysmacros.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "process/own.h"
#include "util/clock.h"

constexpr int RING_PAGES = 32;

/* PERF_RECORD_MMAP2. Like every record here, it ends in its time. */
struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	u32 major, minor;
	u64 inode, inode_generation;
	u32 protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	u32 pid, tid;
};

typedef VEC(struct mapping_change) changes_t;

struct mapping_watch {
	struct objects *objects;
	bool (*is_traced)(void *context, u32 pid);
	void *context;
	int stop_fd;
	int waiting_fd;
	pthread_t thread;
	bool running;

	pthread_mutex_t lock; /* Of the rings and `arrived`. */
	struct perf_buffer *rings;
	int events_fd;
	changes_t arrived;

	/* The receiver's side. */
	changes_t sorted;
	size_t delivered;
	u64 complete_until_ns;
};

static bool read_mapping(struct mapping_watch *watch, const struct mmap_record *record,
			 struct mapping_change *change)
{
	struct mapped_file file = {
		.start = record->start,
		.end = record->start + record->size,
		.offset = record->offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.path = record->path,
	};

	change->pid = record->pid;
	if (watch->is_traced(watch->context, record->pid)) {
		change->mapping = objects_open(watch->objects, record->tid, 0, &file);
		if (!change->mapping.object || change->mapping.object->fd >= 0)
			return true;
		object_release(take(change->mapping.object));
	}
	/* It may be one of ours that has exited already, which only the receiver can tell. */
	change->unopened = xmalloc(sizeof(file) + strlen(record->path) + 1);
	file.path = memcpy(change->unopened + 1, record->path, strlen(record->path) + 1);
	*change->unopened = file;
	return false;
}

static enum bpf_perf_event_ret on_record(void *context, int cpu, struct perf_event_header *header)
{
	struct mapping_watch *watch = context;
	struct mapping_change change = { .time_ns = ((u64 *)((u8 *)header + header->size))[-1] };

	if (header->type == PERF_RECORD_MMAP2) {
		if (((struct mmap_record *)header)->pid &&
		    read_mapping(watch, (struct mmap_record *)header, &change))
			eventfd_write(watch->waiting_fd, 1);
	} else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
		change.kind = MAPPING_EXEC_BEGAN;
		change.pid = ((struct comm_record *)header)->pid;
	} else if (header->type == PERF_RECORD_LOST) {
		change.kind = MAPPING_CHANGES_LOST;
	}
	/* A process outside our namespace has pid 0. */
	if (change.pid || change.kind == MAPPING_CHANGES_LOST)
		vec_push(&watch->arrived, change);
	return LIBBPF_PERF_EVENT_CONT;
}

static void *watch_rings(void *context)
{
	struct mapping_watch *watch = context;
	struct pollfd fds[] = { { watch->stop_fd, POLLIN },
				{ perf_buffer__epoll_fd(watch->rings), POLLIN } };

	own_raise_priority();
	while (poll(fds, ARRAY_SIZE(fds), -1) < 0 || !fds[0].revents) {
		pthread_mutex_lock(&watch->lock);
		perf_buffer__consume(watch->rings);
		pthread_mutex_unlock(&watch->lock);
	}
	return nullptr;
}

static bool open_rings(struct mapping_watch *watch)
{
	/* libbpf reads rings only of the event that BPF writes to, but that has the rest too. */
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = 1,
	};

	watch->events_fd =
		bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "mapping_rings", sizeof(int),
			       sizeof(int), libbpf_num_possible_cpus(), nullptr);
	if (watch->events_fd >= 0)
		watch->rings = perf_buffer__new_raw(watch->events_fd, RING_PAGES, &event, on_record,
						    watch, nullptr);
	return watch->rings;
}

struct mapping_watch *mapping_watch_start(struct objects *objects,
					  bool (*is_traced)(void *context, u32 pid), void *context,
					  struct error *err)
{
	struct mapping_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct mapping_watch){
		.objects = objects,
		.is_traced = is_traced,
		.context = context,
		.stop_fd = eventfd(0, EFD_CLOEXEC),
		.waiting_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	watch->running = open_rings(watch) &&
			 !(errno = pthread_create(&watch->thread, nullptr, watch_rings, watch));
	if (watch->running)
		return watch;
	error_set(err, errno, "cannot open the perf events that report new mappings");
	error_advise(err, "`phasetrace doctor` says what this host lacks");
	mapping_watch_free(watch);
	return nullptr;
}

static void take_arrived(struct mapping_watch *watch)
{
	size_t left = watch->sorted.count - watch->delivered;

	if (left)
		memmove(watch->sorted.items, watch->sorted.items + watch->delivered,
			left * sizeof(struct mapping_change));
	watch->sorted.count = left;
	watch->delivered = 0;
	vec_each(change, &watch->arrived)
		vec_push(&watch->sorted, *change);
	watch->arrived.count = 0;
}

void mapping_watch_free(struct mapping_watch *watch)
{
	if (!watch)
		return;
	if (watch->running) {
		eventfd_write(watch->stop_fd, 1);
		pthread_join(watch->thread, nullptr);
	}
	take_arrived(watch);
	vec_each(change, &watch->sorted) {
		object_release(change->mapping.object);
		free(change->unopened);
	}
	vec_free(&watch->sorted);
	vec_free(&watch->arrived);
	perf_buffer__free(watch->rings);
	drop_fd(&watch->events_fd);
	drop_fd(&watch->stop_fd);
	drop_fd(&watch->waiting_fd);
	free(watch);
}

int mapping_watch_fd(const struct mapping_watch *watch)
{
	return watch->waiting_fd;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct mapping_change *)a)->time_ns,
		       ((const struct mapping_change *)b)->time_ns);
}

void mapping_watch_deliver(struct mapping_watch *watch, u64 until_ns,
			   void (*receive)(void *context, struct mapping_change *change),
			   void *context)
{
	if (until_ns > watch->complete_until_ns) {
		watch->complete_until_ns = clock_now_ns();
		pthread_mutex_lock(&watch->lock);
		perf_buffer__consume(watch->rings);
		eventfd_read(watch->waiting_fd, &(eventfd_t){ 0 });
		take_arrived(watch);
		pthread_mutex_unlock(&watch->lock);
		vec_sort(&watch->sorted, compare_times);
	}
	while (watch->delivered < watch->sorted.count &&
	       watch->sorted.items[watch->delivered].time_ns <= until_ns)
		receive(context, &watch->sorted.items[watch->delivered++]);
}
