#include "util/user_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static void give_to_sudo_user(int fd)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	/* Some file systems have no owners to change, and the file is still of use. */
	if (geteuid() == 0 && uid && gid)
		(void)!fchown(fd, strtoul(uid, nullptr, 10), strtoul(gid, nullptr, 10));
}

int user_file_open(const char *path, mode_t mode, struct error *err)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
	int fd = open(path, flags | O_EXCL, mode);

	if (fd >= 0)
		give_to_sudo_user(fd);
	else if (errno == EEXIST)
		fd = open(path, flags, mode);
	if (fd < 0)
		error_set(err, errno, "cannot write %s", path);
	return fd;
}

bool user_file_clear(int fd)
{
	return ftruncate(fd, 0) == 0 || errno == EINVAL;
}

bool user_directory_make(const char *path, struct error *err)
{
	bool made = !mkdir(path, S_IRWXU);
	scoped_fd fd = made || errno == EEXIST
			       ? open(path, O_DIRECTORY | O_CLOEXEC | (made ? O_NOFOLLOW : 0))
			       : -1;

	if (fd < 0 || faccessat(fd, ".", W_OK, AT_EACCESS))
		return error_set(err, errno, "cannot write in %s", path);
	if (made)
		give_to_sudo_user(fd);
	return true;
}
