#include "process/proc_fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "util/clock.h"
#include "util/files.h"

constexpr int PF_EXITING = 0x4;

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	STAT_NAME = 2,
	STAT_FLAGS = 9,
	STAT_START_TICKS = 22,
};

bool proc_check_mounted(struct error *err)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, nullptr, 10) == getpid())
		return true;
	error_set(err, 0, "/proc does not show this PID namespace");
	return error_advise(err, "mount one that does, as `unshare --mount-proc` would");
}

static void list_numbers(const char *path, struct pids *pids)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));) {
		u32 number = strtoul(entry->d_name, nullptr, 10);

		if (number)
			vec_push(pids, number);
	}
	closedir(directory);
}

void proc_list_processes(struct pids *pids)
{
	list_numbers("/proc", pids);
}

void proc_list_threads(u32 pid, struct pids *pids)
{
	scoped_free char *path = xasprintf("/proc/%u/task", pid);

	list_numbers(path, pids);
}

char *proc_read(u32 pid, const char *name)
{
	scoped_free char *path = xasprintf("/proc/%u/%s", pid, name);

	return file_read_text(path);
}

char *proc_status(u32 pid, const char *key)
{
	scoped_free char *status = proc_read(pid, "status");
	scoped_free char *label = xasprintf("\n%s:\t", key);
	const char *value = status ? strstr(status, label) : nullptr;

	if (!value)
		return nullptr;
	value += strlen(label);
	return xstrndup(value, strcspn(value, "\n"));
}

u64 proc_status_number(u32 pid, const char *key, int base)
{
	scoped_free char *value = proc_status(pid, key);

	return value ? strtoull(strrchr(value, '\t') ?: value, nullptr, base) : 0;
}

static bool read_stat(u32 tid, enum stat_field wanted, u64 *value)
{
	scoped_free char *stat = proc_read(tid, "stat");
	const char *field = stat ? strrchr(stat, ')') : nullptr;

	for (u32 i = STAT_NAME; field && i < wanted; i++)
		field = strchr(field + 1, ' ');
	*value = field ? strtoull(field, nullptr, 10) : 0;
	return field;
}

u64 proc_age_ns(u32 pid)
{
	u64 ticks;

	if (!read_stat(pid, STAT_START_TICKS, &ticks))
		return UINT64_MAX;
	return clock_read_ns(CLOCK_BOOTTIME) - ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

static bool is_exiting(u32 tid)
{
	u64 flags;

	return !read_stat(tid, STAT_FLAGS, &flags) || flags & PF_EXITING;
}

char *proc_memberships(u32 tid)
{
	scoped_free char *memberships = proc_read(tid, "cgroup");

	/* Version 1 shows every exiting thread in the root. */
	return is_exiting(tid) ? nullptr : take(memberships);
}

/* A kernel thread has no memory. One that exits still has it when it wakes whoever joins it. */
static bool lives_on(u32 tid)
{
	scoped_free char *pages = proc_read(tid, "statm");

	return pages && strtoull(pages, nullptr, 10) && !is_exiting(tid);
}

u32 proc_live_tid(u32 pid, u32 leaving)
{
	scoped_vec struct pids tids = {};

	if (!leaving && lives_on(pid))
		return pid;
	proc_list_threads(pid, &tids);
	vec_each(tid, &tids)
		if (*tid != leaving && *tid != pid && lives_on(*tid))
			return *tid;
	return 0;
}

bool proc_is_forbidden(u32 tid)
{
	scoped_free char *path = xasprintf("/proc/%u/root", tid);
	scoped_fd root = open(path, O_PATH | O_CLOEXEC);

	return root < 0 && errno == EACCES;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_code_mapping(char *line, struct mapped_file *file)
{
	file->start = strtoull(line, &line, 16);
	file->end = strtoull(line + 1, &line, 16);
	if (line[strlen(" rw")] != 'x')
		return false;
	file->offset = strtoull(line + strlen(" rwxp"), &line, 16);

	u32 major = strtoul(line, &line, 16);

	file->device = makedev(major, strtoul(line + 1, &line, 16));
	file->inode = strtoull(line, &line, 10);
	file->path = line + strspn(line, " ");
	*strchrnul(line, '\n') = '\0';
	return true;
}

bool proc_visit_code(u32 tid, void (*visit)(void *context, const struct mapped_file *file),
		     void *context)
{
	scoped_free char *path = xasprintf("/proc/%u/maps", tid);
	scoped_file *maps = fopen(path, "re");
	scoped_free char *line = nullptr;
	size_t capacity = 0;
	struct mapped_file file;

	while (maps && getline(&line, &capacity, maps) > 0)
		if (parse_code_mapping(line, &file))
			visit(context, &file);
	return maps;
}

char *proc_map_file_path(u32 tid, const struct mapped_file *file)
{
	return xasprintf("/proc/%u/map_files/%llx-%llx", tid, file->start, file->end);
}

int proc_open_in_root(u32 tid, const char *path)
{
	scoped_free char *root = xasprintf("/proc/%u/root", tid);

	return open_regular(root, path);
}
