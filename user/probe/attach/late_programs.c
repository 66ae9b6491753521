#include "probe/attach/late_programs.h"

#include <fcntl.h>

#include "phasetrace.skel.h"
#include "util/vec.h"

struct late_program {
	const struct bpf_program *program;
	int attach_type;
	int fd;
};

struct late_programs {
	struct bpf_object *original;
	VEC(struct late_program) loaded;
};

struct late_programs *late_programs_new(struct bpf_object *original)
{
	struct late_programs *late = xcalloc(1, sizeof(*late));

	late->original = original;
	return late;
}

void late_programs_free(struct late_programs *late)
{
	vec_each(each, &late->loaded)
		close(each->fd);
	vec_free(&late->loaded);
	free(late);
}

static bool share_maps(struct bpf_object *copy, struct bpf_object *original)
{
	struct bpf_map *map, *original_map = nullptr;

	bpf_object__for_each_map(map, copy) {
		original_map = bpf_object__next_map(original, original_map);
		if (bpf_map__fd(original_map) < 0)
			bpf_map__set_autocreate(map, false);
		else if (bpf_map__reuse_fd(map, bpf_map__fd(original_map)))
			return false;
	}
	return true;
}

/* libbpf loads an object only once, so this takes a copy of it. */
static int load(struct bpf_object *original, const char *name, int attach_type)
{
	struct phasetrace_bpf *copy = phasetrace_bpf__open();
	struct bpf_program *program, *wanted;
	int fd = -1;

	if (!copy)
		return -1;
	wanted = bpf_object__find_program_by_name(copy->obj, name);
	bpf_object__for_each_program(program, copy->obj)
		bpf_program__set_autoload(program, program == wanted);
	bpf_program__set_expected_attach_type(wanted, attach_type);
	if (share_maps(copy->obj, original) && !bpf_object__load(copy->obj))
		fd = fcntl(bpf_program__fd(wanted), F_DUPFD_CLOEXEC, 0);

	int cause = errno;

	phasetrace_bpf__destroy(copy);
	errno = cause;
	return fd;
}

int late_program_fd(struct late_programs *late, const struct bpf_program *program, int attach_type)
{
	vec_each(each, &late->loaded)
		if (each->program == program && each->attach_type == attach_type)
			return each->fd;

	int fd = load(late->original, bpf_program__name(program), attach_type);

	if (fd >= 0)
		vec_push(&late->loaded, { program, attach_type, fd });
	return fd;
}
