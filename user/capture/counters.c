#include "capture/counters.h"

#include <errno.h>

#include "capture/bpf_loader.h"
#include "util/perf_event.h"

bool counters_parse(struct counters *counters, const char *names, struct error *err)
{
	scoped_free char *copy = xstrdup(names);

	counters->names = names;
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		if (counters->count == MAX_COUNTERS) {
			error_set(err, 0, "spans can read at most %d counters", MAX_COUNTERS);
			return error_advise(err, "measure the others in another run");
		}
		if (!perf_event_kind_parse(name, &counters->kinds[counters->count++], err))
			return false;
	}
	return true;
}

void counters_configure(const struct counters *counters, struct phasetrace_bpf *bpf)
{
	if (counters->count)
		bpf_enable(bpf->progs.on_counted_site);
	bpf->rodata->counter_count = counters->count;
	bpf_map__set_max_entries(bpf->maps.counters, libbpf_num_possible_cpus() * MAX_COUNTERS);
}

bool counters_open(struct counters *counters, struct phasetrace_bpf *bpf, struct error *err)
{
	for (u32 slot = 0; slot < bpf_map__max_entries(bpf->maps.counters); slot++) {
		u32 index = slot % MAX_COUNTERS;
		/* Pinned, as a counter that shared the PMU by turns would miss most spans. */
		struct perf_event_attr event = { .size = sizeof(event),
						 .type = counters->kinds[index].type,
						 .config = counters->kinds[index].config,
						 .pinned = 1 };

		if (index >= counters->count)
			continue;

		int fd = perf_event_open(&event, ANY_THREAD, slot / MAX_COUNTERS);

		/* ENODEV is a CPU that is offline. */
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd >= 0)
			vec_push(&counters->fds, fd);
		if (fd < 0 || !bpf_hash_put(bpf->maps.counters, &slot, &fd)) {
			error_set(err, errno, "cannot count %s", counters->names);
			return error_advise(
				err,
				"hardware events need a PMU, which `phasetrace doctor` looks for");
		}
	}
	return true;
}

void counters_free(struct counters *counters)
{
	vec_each(fd, &counters->fds)
		close(*fd);
	vec_free(&counters->fds);
}
