#include "capture/stacks/generated_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <linux/openat2.h>

#include "capture/stacks/perf_map.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/saturating.h"

struct generating_process {
	int root; /* Until the map is open. */
	u32 own_pid;
	time_t began; /* In the seconds of a file's times. */
	struct perf_map *map;
	u64 read_ns;
};

struct generated_names generated_names_make(void)
{
	return (struct generated_names){ TABLE(u32, struct generating_process) };
}

static void release(const struct generating_process *generating)
{
	drop_fd(&generating->root);
	perf_map_free(generating->map);
}

void generated_names_free(struct generated_names *names)
{
	table_each(struct generating_process, generating, &names->processes)
		release(generating);
	table_free(&names->processes);
}

static struct generating_process *find_or_add(struct generated_names *names,
					      const struct process *process)
{
	struct generating_process *generating = table_put(&names->processes, &process->id);

	if (generating->own_pid)
		return generating;

	scoped_free char *root = xasprintf("/proc/%u/root", process->live_tid);

	generating->root = process->exited ? -1 : open(root, O_PATH | O_CLOEXEC);
	generating->own_pid = process_own_pid(process);
	generating->began =
		(time_t)(saturating_sub(clock_read_ns(CLOCK_REALTIME), process_age_ns(process)) /
			 NS_PER_S);
	/* It went before we could see its namespaces. Most processes share ours. */
	if (generating->root < 0) {
		generating->root = open("/", O_PATH | O_CLOEXEC);
		generating->own_pid = process->pid;
	}
	return generating;
}

void generated_names_watch(struct generated_names *names, const struct process *process)
{
	vec_each(mapping, &process->mappings) {
		/* Every process has the vsyscall page, at a kernel address. */
		if (!mapping->object && (s64)mapping->start > 0) {
			find_or_add(names, process);
			return;
		}
	}
}

void generated_names_forget(struct generated_names *names, const struct process *process)
{
	const struct generating_process *generating = table_find(&names->processes, &process->id);

	if (generating)
		release(generating);
	table_remove(&names->processes, &process->id);
}

/* Nobody removes these files, and pids are used again. File times lag, hence the spare second. */
static bool is_from_earlier_process(int fd, const struct generating_process *generating)
{
	struct stat status;

	return fstat(fd, &status) || status.st_mtime < generating->began - 1;
}

/* A symlink there could have us read, as root, a file that the process cannot. */
static void open_map(struct generating_process *generating)
{
	struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	scoped_free char *path = xasprintf("/tmp/perf-%u.map", generating->own_pid);
	scoped_fd found = syscall(SYS_openat2, generating->root, path, &how, sizeof(how));
	scoped_free char *found_path = path_of_fd(found);
	int fd =
		is_from_earlier_process(found, generating) ? -1 : open_regular(nullptr, found_path);

	if (fd < 0)
		return;
	generating->map = perf_map_new(fd);
	close(take_fd(&generating->root));
}

const char *generated_name_at(struct generated_names *names, const struct process *process,
			      u64 address, u64 time_ns)
{
	struct generating_process *generating = find_or_add(names, process);

	/* Samples come in batches, and one look serves all that were taken before it. */
	if (time_ns >= generating->read_ns) {
		generating->read_ns = clock_now_ns();
		if (generating->root >= 0)
			open_map(generating);
		if (generating->map)
			perf_map_update(generating->map);
	}
	return generating->map ? perf_map_name_at(generating->map, address) : nullptr;
}
