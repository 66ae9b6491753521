#include "capture/tracee_hooks.h"

#include <errno.h>

#include <bpf/bpf.h>

void tracee_hooks_configure(struct phasetrace_bpf *bpf, const struct target *target)
{
	bpf_enable(bpf->progs.learn_namespace);
	bpf_enable(bpf->progs.on_fork);
	bpf_enable(bpf->progs.on_exec);
	bpf_enable(bpf->progs.on_exit);
	bpf_enable(bpf->progs.on_free);
	bpf_enable(bpf->progs.on_rename);
	if (target->every_process)
		bpf_enable(bpf->progs.on_cgroup_move);
	bpf->rodata->follow_every_process = target->every_process;
	if (!target_is_narrowed(target))
		bpf_map__set_max_entries(bpf->maps.ignored_processes, 1);
}

bool tracee_hooks_attach(struct phasetrace_bpf *bpf, struct error *err)
{
	struct bpf_program *run_once = bpf->progs.learn_namespace;
	struct bpf_test_run_opts options = { sizeof(options) };

	bpf_program__set_autoattach(run_once, false);
	if (!bpf_prog_test_run_opts(bpf_program__fd(run_once), &options) &&
	    !phasetrace_bpf__attach(bpf))
		return true;
	error_set(err, errno, "cannot attach to the kernel's tracepoints");
	return error_advise(err, "`phasetrace doctor` says what this host lacks");
}
