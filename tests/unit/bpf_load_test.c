/* Has the running kernel verify every BPF program, whichever options would turn it on. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <bpf/bpf.h>
#include <cmocka.h>

#include "phasetrace.skel.h"

/* The verifier skips code that a constant setting rules out, unless the settings can change. */
static void hide_settings_from_verifier(struct phasetrace_bpf *bpf)
{
	bpf_map__set_map_flags(bpf->maps.rodata,
			       bpf_map__map_flags(bpf->maps.rodata) & ~BPF_F_RDONLY_PROG);
}

static void print_verifier_work(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	assert_int_equal(bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size), 0);
	print_message("%-28s %7u instructions verified\n", bpf_program__name(program),
		      info.verified_insns);
}

static void every_program_loads(void **state)
{
	struct phasetrace_bpf *bpf = phasetrace_bpf__open();
	struct bpf_program *program;

	assert_non_null(bpf);
	hide_settings_from_verifier(bpf);
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, true);
	assert_int_equal(bpf_object__load(bpf->obj), 0);
	bpf_object__for_each_program(program, bpf->obj)
		print_verifier_work(program);
	phasetrace_bpf__destroy(bpf);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_program_loads) };

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
