#include "probe/attach/program_twin.h"

#include "phasetrace.skel.h"
#include "util/base.h"

struct program_twins {
	struct bpf_object *original;
	struct phasetrace_bpf *copy;
};

struct program_twins *program_twins_new(struct bpf_object *original)
{
	struct program_twins *twins = xcalloc(1, sizeof(*twins));

	twins->original = original;
	return twins;
}

void program_twins_free(struct program_twins *twins)
{
	phasetrace_bpf__destroy(twins->copy);
	free(twins);
}

static bool load_copy(struct bpf_object *copy, struct bpf_object *original)
{
	struct bpf_map *map, *original_map = NULL;
	struct bpf_program *program, *original_program = NULL;

	bpf_object__for_each_map(map, copy) {
		original_map = bpf_object__next_map(original, original_map);
		if (bpf_map__fd(original_map) < 0)
			bpf_map__set_autocreate(map, false);
		else if (bpf_map__reuse_fd(map, bpf_map__fd(original_map)))
			return false;
	}
	bpf_object__for_each_program(program, copy) {
		original_program = bpf_object__next_program(original, original_program);
		bpf_program__set_autoload(program, bpf_program__autoload(original_program) &&
							   bpf_program__type(program) ==
								   BPF_PROG_TYPE_KPROBE);
	}
	return !bpf_object__load(copy);
}

int program_twin_fd(struct program_twins *twins, const struct bpf_program *program)
{
	if (!twins->copy) {
		twins->copy = phasetrace_bpf__open();
		if (!twins->copy || !load_copy(twins->copy->obj, twins->original))
			return -1;
	}
	return bpf_program__fd(
		bpf_object__find_program_by_name(twins->copy->obj, bpf_program__name(program)));
}
