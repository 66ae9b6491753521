#include "process/cgroup.h"

constexpr int CONTAINER_ID_DIGITS = 64;
constexpr int SHORT_ID_DIGITS = 12;

/* What follows `directory` in `path`, or nullptr if the path is not in it. */
static const char *path_below(const char *path, const char *directory)
{
	size_t length = text_equal(directory, "/") ? 0 : strlen(directory);

	if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
		return nullptr;
	return path + length;
}

/* A line of mountinfo is "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS". */
static bool read_mount(struct cgroup *cgroup, const char *line, const char *directory)
{
	scoped_free char *root = nullptr, *mount_point = nullptr, *type = nullptr,
			 *options = nullptr;
	const char *tail = strstr(line, " - ");

	if (!tail || sscanf(line, "%*s %*s %*s %ms %ms", &root, &mount_point) != 2 ||
	    sscanf(tail, " - %ms %*s %ms", &type, &options) != 2 || !text_starts(type, "cgroup"))
		return false;

	const char *below = path_below(directory, mount_point);

	if (!below)
		return false;
	cgroup->path = xasprintf("%s%s", text_equal(root, "/") && *below ? "" : root, below);
	cgroup->options = text_equal(type, "cgroup2") ? nullptr : xasprintf(",%s,", options);
	return true;
}

static bool find_mount(struct cgroup *cgroup, const char *path)
{
	scoped_free char *directory = realpath(path, nullptr), *line = nullptr;
	scoped_file *mounts = fopen("/proc/self/mountinfo", "re");
	size_t capacity = 0;

	while (directory && mounts && getline(&line, &capacity, mounts) > 0)
		if (read_mount(cgroup, line, directory))
			return true;
	return false;
}

bool cgroup_find(struct cgroup *cgroup, const char *path, struct error *err)
{
	static const char *const prefixes[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		scoped_free char *candidate = xasprintf("%s%s", prefixes[i], path);

		if (find_mount(cgroup, candidate))
			return true;
	}
	error_set(err, 0, "there is no cgroup %s", path);
	return error_advise(err, "give its directory under /sys/fs/cgroup");
}

void cgroup_free(struct cgroup *cgroup)
{
	free(take(cgroup->path));
	free(take(cgroup->options));
}

/* The process's path in one hierarchy. A line is "ID:CONTROLLERS:PATH". */
static char *membership(const char *memberships, const char *options)
{
	scoped_free char *copy = xstrdup(memberships);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (!line)
			continue;

		scoped_free char *first =
			xasprintf(",%.*s,", (int)strcspn(controllers, ","), controllers);

		if (options ? strstr(options, first) != nullptr : !*controllers)
			return xstrdup(line);
	}
	return nullptr;
}

bool cgroup_contains(const struct cgroup *cgroup, const char *memberships)
{
	scoped_free char *path = membership(memberships, cgroup->options);

	return path && path_below(path, cgroup->path);
}

char *cgroup_path_of(const char *memberships)
{
	static const char *const hierarchies[] = { nullptr, ",cpu,", ",name=systemd," };

	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		scoped_free char *path = membership(memberships, hierarchies[i]);

		if (path && !text_equal(path, "/"))
			return take(path);
	}
	return nullptr;
}

char *cgroup_container_of(const char *path)
{
	const char *id = nullptr;

	/* Docker, containerd, CRI-O and Podman put the id in the path. The last is innermost. */
	for (size_t digits; *path; path += MAX(digits, 1)) {
		digits = strspn(path, "0123456789abcdef");
		if (digits == CONTAINER_ID_DIGITS)
			id = path;
	}
	return id ? xstrndup(id, SHORT_ID_DIGITS) : nullptr;
}
