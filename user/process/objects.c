#include "process/objects.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "process/proc_fs.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/table.h"

/* Long enough to span the runs of a program that a script starts again and again. */
constexpr u64 UNUSED_LIFETIME_NS = 10 * NS_PER_S;
/* More unused files than this go at once, since each takes a descriptor. */
constexpr int MAX_UNUSED = 256;

/* A file that is rewritten in place is a new one. One that we cannot open goes by its path. */
struct identity {
	u64 device;
	u64 inode;
	u64 size;
	u64 modified_ns;
	u64 path_hash;
};

struct held_object {
	struct object object;
	struct identity identity;
	u64 mapped_device; /* Differs from the identity's on overlayfs and btrfs. */
	u64 mapped_inode;
	atomic_uint references;
	atomic_uint last_tid;
	u64 unused_since_ns;
	struct binary *binary;
	bool binary_tried;
};

struct objects {
	pthread_mutex_t lock;
	struct table by_identity;
	u32 last_id;
	int vdso_fd;
};

/* Every 64-bit process has the same vDSO, so a copy of ours serves for all. */
static int copy_own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	scoped_fd fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 ||
	    write(fd, header, header->e_shoff + header->e_shnum * header->e_shentsize) < 0)
		return -1;
	return take_fd(&fd);
}

struct objects *objects_new(void)
{
	struct objects *objects = xmalloc(sizeof(*objects));

	*objects = (struct objects){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.by_identity = TABLE(struct identity, struct held_object *),
		.vdso_fd = copy_own_vdso(),
	};
	return objects;
}

static void close_object(struct held_object *held)
{
	binary_close(held->binary);
	drop_fd(&held->object.fd);
	free(held->object.path);
	free(held);
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	table_each(struct held_object *, held, &objects->by_identity)
		close_object(*held);
	table_free(&objects->by_identity);
	drop_fd(&objects->vdso_fd);
	free(objects);
}

static char *path_before_deletion(const char *path)
{
	static const char suffix[] = " (deleted)";
	size_t length = strlen(path), suffix_length = strlen(suffix);

	if (length > suffix_length && text_equal(path + length - suffix_length, suffix))
		length -= suffix_length;
	return xstrndup(path, length);
}

static bool has_inode(int fd, u64 inode)
{
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) && status.st_ino == inode;
}

static bool link_leads_to(const char *link, const char *path)
{
	char target[PATH_MAX] = "";
	scoped_free char *found = readlink(link, target, sizeof(target) - 1) > 0
					  ? path_before_deletion(target)
					  : nullptr;

	return found && text_equal(found, path);
}

/* By now the range may hold another file, or the path may, so each way in is checked. */
static int open_through_thread(u32 tid, const struct mapped_file *file, const char *path)
{
	scoped_free char *range = proc_map_file_path(tid, file);
	scoped_free char *executable = xasprintf("/proc/%u/exe", tid);
	scoped_fd by_range = open_regular(nullptr, range);

	/* Some overlayfs versions show a mapping's inode from another layer. */
	if (has_inode(by_range, file->inode) || (by_range >= 0 && link_leads_to(range, path)))
		return take_fd(&by_range);

	/* map_files needs a capability more than these two. */
	scoped_fd by_path = proc_open_in_root(tid, path);

	if (has_inode(by_path, file->inode))
		return take_fd(&by_path);

	scoped_fd by_executable = open_regular(nullptr, executable);

	return has_inode(by_executable, file->inode) ? take_fd(&by_executable) : -1;
}

static int open_after_exit(struct objects *objects, u32 relative, const struct mapped_file *file,
			   const char *path)
{
	const u32 roots[] = { relative, getpid() };

	for (size_t i = !relative; i < ARRAY_SIZE(roots); i++) {
		scoped_fd by_path = proc_open_in_root(roots[i], path);

		if (has_inode(by_path, file->inode))
			return take_fd(&by_path);
	}
	table_each(struct held_object *, slot, &objects->by_identity) {
		const struct held_object *held = *slot;

		if (held->mapped_inode == file->inode && held->mapped_device == file->device &&
		    held->object.fd >= 0 && text_equal(held->object.path, path))
			return fcntl(held->object.fd, F_DUPFD_CLOEXEC, 0);
	}
	return -1;
}

static struct identity identity_of(int fd, const char *path)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return (struct identity){ .path_hash = hash_bytes(path, strlen(path)) };
	return (struct identity){ status.st_dev, status.st_ino, status.st_size,
				  status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec };
}

static bool is_anonymous(const char *path)
{
	return !*path || text_equal(path, "//anon") || text_starts(path, "[anon") ||
	       text_equal(path, "[heap]") || text_starts(path, "[stack");
}

struct mapping objects_open(struct objects *objects, u32 tid, u32 relative,
			    const struct mapped_file *file)
{
	struct mapping mapping = { file->start, file->end, file->offset };

	if (is_anonymous(file->path))
		return mapping;

	scoped_free char *path = path_before_deletion(file->path);
	bool is_file = path[0] == '/';
	scoped_fd fd = is_file ? open_through_thread(tid, file, path) : -1;

	if (!is_file)
		mapping.offset = 0;
	if (text_equal(path, "[vdso]") && file->start > UINT32_MAX)
		fd = fcntl(objects->vdso_fd, F_DUPFD_CLOEXEC, 0);

	pthread_mutex_lock(&objects->lock);
	if (is_file && fd < 0)
		fd = open_after_exit(objects, relative, file, path);

	struct identity identity = identity_of(fd, path);
	struct held_object **slot = table_put(&objects->by_identity, &identity);

	if (!*slot) {
		*slot = xmalloc(sizeof(**slot));
		**slot = (struct held_object){
			.object = { ++objects->last_id, take_fd(&fd), path, lbasename(path) },
			.identity = identity,
			.mapped_device = file->device,
			.mapped_inode = file->inode,
		};
		path = nullptr;
	}
	(*slot)->references++;
	(*slot)->last_tid = tid;
	(*slot)->unused_since_ns = 0;
	mapping.object = &(*slot)->object;
	pthread_mutex_unlock(&objects->lock);
	return mapping;
}

void object_hold(struct object *object)
{
	if (object)
		((struct held_object *)object)->references++;
}

void object_release(struct object *object)
{
	if (object)
		((struct held_object *)object)->references--;
}

struct binary *object_binary(struct object *object)
{
	struct held_object *held = (struct held_object *)object;

	if (!held->binary_tried && object->fd >= 0) {
		scoped_free char *root = xasprintf("/proc/%u/root", held->last_tid);
		struct error ignored;

		held->binary = binary_open(object->fd, object->path, root, &ignored);
	}
	held->binary_tried = true;
	return held->binary;
}

void objects_evict(struct objects *objects, u64 now_ns,
		   void (*closing)(void *context, struct object *object), void *context)
{
	scoped_vec VEC(struct held_object *) evicted = {};
	size_t unused = 0;

	pthread_mutex_lock(&objects->lock);
	table_each(struct held_object *, slot, &objects->by_identity) {
		struct held_object *held = *slot;

		if (held->references)
			continue;
		held->unused_since_ns = held->unused_since_ns ?: now_ns;
		if (++unused > MAX_UNUSED || now_ns - held->unused_since_ns > UNUSED_LIFETIME_NS)
			vec_push(&evicted, held);
	}
	vec_each(held, &evicted)
		table_remove(&objects->by_identity, &(*held)->identity);
	pthread_mutex_unlock(&objects->lock);

	vec_each(held, &evicted) {
		closing(context, &(*held)->object);
		close_object(*held);
	}
}
