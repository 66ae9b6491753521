#include "capture/stacks/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include <bpf/libbpf.h>

#include "events/sample_event.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/perf_event.h"

#define MAX_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"
constexpr int MAX_THREAD_EVENTS = 512;
constexpr int THREAD_LISTING_TRIES = 3;

static struct perf_event_attr attributes_of(const struct perf_events *events)
{
	/* The kernel tunes the period of any other event to reach the rate. */
	bool is_clock = sample_event_is_clock(events->name);

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = events->kind.type,
		.config = events->kind.config,
		.sample_period = is_clock ? NS_PER_S / events->hz : events->hz,
		.freq = !is_clock,
		.sample_type = PERF_SAMPLE_PERIOD,
		.disabled = true,
		/* Hardware counters refuse this, and the idle task is never traced anyway. */
		.exclude_idle = events->kind.type == PERF_TYPE_SOFTWARE,
	};
}

static bool check_rate(u32 hz, struct error *err)
{
	u64 max_hz = file_read_number(MAX_RATE_PATH, UINT64_MAX);

	if (hz <= max_hz)
		return true;
	error_set(err, 0, "%u Hz is above the kernel's maximum sample rate of %llu Hz", hz, max_hz);
	return error_advise(err, "lower -F, or raise the sysctl kernel.perf_event_max_sample_rate");
}

static bool fail_to_open(const struct perf_events *events, struct error *err)
{
	if (events->kind.type != PERF_TYPE_SOFTWARE &&
	    (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV || errno == EINVAL)) {
		error_set(err, 0, "this machine has no hardware counter (PMU) that samples on %s",
			  events->name);
		return error_advise(err, "virtual machines often have none, so use -e cpu-clock");
	}
	error_set(err, errno, "cannot open the perf event %s", events->name);
	return error_advise(err, "`phasetrace doctor` says what this host lacks");
}

bool perf_events_init(struct perf_events *events, const char *name, u32 hz, struct error *err)
{
	*events = (struct perf_events){ name, hz };
	if (!perf_event_kind_parse(name, &events->kind, err) || !check_rate(hz, err))
		return false;

	struct perf_event_attr attributes = attributes_of(events);
	scoped_fd trial = perf_event_open(&attributes, 0, ANY_CPU);

	return trial >= 0 || fail_to_open(events, err);
}

static bool add_event(struct perf_events *events, const struct perf_event_attr *attributes,
		      int program, int tid, int cpu)
{
	int fd = perf_event_open(attributes, tid, cpu);

	if (fd < 0)
		return false;
	vec_push(&events->fds, fd);
	return !ioctl(fd, PERF_EVENT_IOC_SET_BPF, program);
}

static void enable_all(const struct perf_events *events)
{
	vec_each(fd, &events->fds)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}

bool perf_events_open_on_cpus(struct perf_events *events, int program, struct error *err)
{
	struct perf_event_attr attributes = attributes_of(events);

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		/* ENODEV is a CPU that is offline. */
		if (!add_event(events, &attributes, program, ANY_THREAD, cpu) && errno != ENODEV)
			return fail_to_open(events, err);
	}
	enable_all(events);
	return true;
}

bool perf_events_open_on_command(struct perf_events *events, int program, u32 pid)
{
	struct perf_event_attr attributes = attributes_of(events);

	attributes.inherit = attributes.enable_on_exec = true;
	if (add_event(events, &attributes, program, pid, ANY_CPU))
		return true;
	perf_events_close(events);
	return false;
}

static struct pids threads_of(const struct pids *pids)
{
	struct pids tids = {};

	vec_each(pid, pids)
		proc_list_threads(*pid, &tids);
	vec_sort(&tids, compare_u32);
	return tids;
}

/* A thread that starts meanwhile may or may not have inherited an event, so that is a failure. */
static bool try_threads(struct perf_events *events, int program, const struct pids *pids)
{
	struct perf_event_attr attributes = attributes_of(events);
	scoped_vec struct pids before = threads_of(pids);

	attributes.inherit = true;
	if (!before.count || before.count > MAX_THREAD_EVENTS)
		return false;
	vec_each(tid, &before) {
		if (!add_event(events, &attributes, program, *tid, ANY_CPU) && errno != ESRCH)
			return false;
	}

	scoped_vec struct pids after = threads_of(pids);

	vec_each(tid, &after) {
		if (!bsearch(tid, before.items, before.count, sizeof(*tid), compare_u32))
			return false;
	}
	return true;
}

bool perf_events_open_on_processes(struct perf_events *events, int program, const struct pids *pids)
{
	for (int tries = 0; tries < THREAD_LISTING_TRIES; tries++) {
		if (try_threads(events, program, pids)) {
			enable_all(events);
			return true;
		}
		perf_events_close(events);
	}
	return false;
}

u64 perf_events_count(const struct perf_events *events)
{
	u64 total = 0, count;

	vec_each(fd, &events->fds) {
		if (read(*fd, &count, sizeof(count)) == sizeof(count))
			total += count;
	}
	return total;
}

void perf_events_close(struct perf_events *events)
{
	vec_each(fd, &events->fds)
		close(*fd);
	vec_free(&events->fds);
}
