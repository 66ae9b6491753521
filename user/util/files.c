#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int locate(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (!root)
		return open(path, O_PATH | O_CLOEXEC);

	scoped_fd root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return root_fd < 0 ? -1 : syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
}

char *path_of_fd(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

int open_regular(const char *root, const char *path)
{
	scoped_fd location = locate(root, path);
	struct stat status;

	if (location < 0 || fstat(location, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}

	scoped_free char *checked = path_of_fd(location);

	/* O_NONBLOCK, or the file's owner could make us wait by holding a lease on it. */
	return open(checked, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

char *file_read_text(const char *path)
{
	scoped_file *file = fopen(path, "re");
	scoped_free char *text = nullptr;

	return file && getdelim(&text, &(size_t){ 0 }, '\0', file) >= 0 ? take(text) : nullptr;
}

u64 file_read_number(const char *path, u64 otherwise)
{
	scoped_free char *text = file_read_text(path);

	return text ? strtoull(text, nullptr, 10) : otherwise;
}
