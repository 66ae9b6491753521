#include "probe/resolve/file_set.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "process/proc_fs.h"
#include "util/files.h"

struct visit {
	struct file_set *files;
	u32 tid;
};

static void add_mapping(void *context, const struct mapped_file *file)
{
	const struct visit *visit = context;
	struct file_set *files = visit->files;

	files->objects = files->objects ?: objects_new();

	struct mapping mapping = objects_open(files->objects, visit->tid, 0, file);

	vec_each(known, &files->process.mappings) {
		if (known->object == mapping.object)
			return;
	}
	vec_push(&files->process.mappings, mapping);
	/* The kernel's own pages, such as [vdso], take no probes. */
	if (mapping.object && mapping.object->path[0] == '/' && object_binary(mapping.object))
		vec_push(&files->binaries, object_binary(mapping.object));
}

bool file_set_add_file(struct file_set *files, const char *path, struct error *err)
{
	scoped_free char *resolved = realpath(path, nullptr);
	scoped_fd fd = resolved ? open_regular(nullptr, resolved) : -1;
	struct stat status;

	if (fd < 0 && errno == EINVAL)
		return error_set(err, 0, "%s is not a regular file", path);
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_set(err, errno, "cannot open %s", path);

	/* An object does not say why it has no binary. */
	struct binary *checked = binary_open(fd, path, nullptr, err);

	if (!checked)
		return false;
	binary_close(checked);
	add_mapping(&(struct visit){ files, getpid() },
		    &(struct mapped_file){ .inode = status.st_ino, .path = resolved });
	return files->binaries.count || error_set(err, 0, "%s changed while it was read", path);
}

bool file_set_add_process(struct file_set *files, u32 pid, struct error *err)
{
	struct visit visit = { files, proc_live_tid(pid, 0) ?: pid };

	if (proc_visit_code(visit.tid, add_mapping, &visit))
		return true;
	error_set(err, errno, "cannot read the mappings of process %u", pid);
	return err->cause == EACCES && error_advise(err, "run as root, or as that process's user");
}

static char *find_on_path(const char *command)
{
	scoped_free char *directories = xstrdup(getenv("PATH") ?: "/usr/bin:/bin");

	if (strchr(command, '/'))
		return xstrdup(command);
	for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));) {
		scoped_free char *path = xasprintf("%s/%s", *directory ? directory : ".", command);

		if (access(path, X_OK) == 0)
			return take(path);
	}
	return nullptr;
}

/* Lines are "NAME => PATH (0xADDRESS)", or "PATH (0xADDRESS)". */
static void add_listed(struct file_set *files, FILE *listing)
{
	scoped_free char *line = nullptr;
	size_t capacity = 0;
	struct error ignored;

	while (getline(&line, &capacity, listing) > 0) {
		char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");
		char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t ");

		if (address && strchr(path, '/')) {
			*address = '\0';
			file_set_add_file(files, path, &ignored);
		}
	}
}

/* The loader knows its own search rules, and with --list runs no code of the program. */
static bool add_libraries(struct file_set *files, const char *loader, const char *program,
			  struct error *err)
{
	const char *arguments[] = { loader, "--list", program, nullptr };
	posix_spawn_file_actions_t actions;
	int ends[2], status;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_set(err, errno, "cannot make a pipe");

	scoped_file *listing = fdopen(ends[0], "r");

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	int failure = posix_spawn(&child, loader, &actions, nullptr, (char **)arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (failure)
		return error_set(err, failure, "cannot run %s, the loader of %s", loader, program);
	add_listed(files, listing);
	if (waitpid(child, &status, 0) == child && status == 0)
		return true;
	error_set(err, 0, "a library that %s needs cannot be loaded", program);
	return error_advise(err, "`ldd` says which, or give the file alone, without `--`");
}

/* A program can name any other as its loader, and listing it must not run that. */
static bool is_system_loader(const char *path)
{
	return fnmatch("/lib*/ld-*", path, FNM_PATHNAME) == 0 ||
	       fnmatch("/usr/lib*/ld-*", path, FNM_PATHNAME) == 0;
}

bool file_set_add_command(struct file_set *files, const char *command, struct error *err)
{
	scoped_free char *path = find_on_path(command);

	if (!path)
		return error_set(err, 0, "there is no command '%s' on PATH", command);
	if (!file_set_add_file(files, path, err))
		return false;

	struct binary *program = *vec_last(&files->binaries);
	scoped_free char *loader = xstrdup(region_string(binary_segment(program, PT_INTERP), 0));

	if (!*loader)
		return true;
	if (is_system_loader(loader))
		return add_libraries(files, loader, binary_path(program), err);
	error_set(err, 0, "%s has a loader of its own, %s, which listing would run", path, loader);
	return error_advise(err, "give the file alone, without `--`, or use -p while it runs");
}

void file_set_free(struct file_set *files)
{
	objects_free(files->objects);
	vec_free(&files->process.mappings);
	vec_free(&files->binaries);
}
