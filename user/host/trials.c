#include "host/trials.h"

#include <errno.h>
#include <fcntl.h>

#include <bpf/btf.h>
#include <linux/capability.h>

#include "capture/bpf_loader.h"
#include "capture/sampler.h"
#include "capture/stacks/perf_events.h"
#include "probe/attach/attach.h"
#include "probe/x86_seccomp.h"
#include "process/command.h"
#include "process/keeper.h"
#include "process/mapping_watch.h"
#include "process/own.h"
#include "process/proc_fs.h"

constexpr int HIGH_SAMPLE_HZ = 10000;
/* One for each file that a busy host maps, and without uprobe_multi one for each probe. */
constexpr int ENOUGH_DESCRIPTORS = 8192;

bool try_btf(struct error *err)
{
	libbpf_set_print(nullptr);

	struct btf *types = btf__load_vmlinux_btf();

	btf__free(types);
	if (types)
		return true;
	error_set(err, 0, "there is no /sys/kernel/btf/vmlinux to read");
	return error_advise(err, "mount /sys, or boot a kernel with CONFIG_DEBUG_INFO_BTF=y");
}

bool try_kernel_reads(struct error *err)
{
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_KPROBE, nullptr) != 1) {
		error_set(err, 0, "the kernel takes no tracing programs from this process");
		return error_advise(
			err,
			"run outside any user namespace or seccomp filter, on a kernel with CONFIG_BPF_EVENTS=y");
	}
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_probe_read_kernel, nullptr) == 1)
		return true;
	error_set(err, 0, "BPF may not read the kernel's memory");
	return error_advise(err, "boot with lockdown=integrity in place of confidentiality");
}

bool try_programs(struct error *err)
{
	struct phasetrace_bpf *bpf = bpf_open(err);
	struct bpf_program *program;

	if (!bpf)
		return false;
	bpf_object__for_each_program(program, bpf->obj)
		bpf_enable(program);

	bool loaded = bpf_load(bpf, err);

	phasetrace_bpf__destroy(bpf);
	return loaded ||
	       error_advise(err, "it takes Linux 6.1 or later, and PHASETRACE_DEBUG=1 prints why");
}

static void never_called(void)
{
}

static bool probe_own_code(struct attacher *attacher, const struct bpf_program *program,
			   struct error *err)
{
	struct process self = { .pid = getpid(), .live_tid = getpid() };
	struct objects *objects = objects_new();
	struct probe_links links = {};
	struct mapping code;
	u64 bias = 0;
	bool found = own_code_find(objects, never_called, &code, &bias, err);
	struct probe_point point = { (u64)never_called - bias };
	struct probe_request request = { program, &self, code.object, &point, 1 };
	bool attached = found && probes_attach(attacher, &request, &links, err);

	if (found && !attached && err->cause != EACCES)
		error_advise(err, "it takes a kernel with CONFIG_UPROBE_EVENTS=y, and /sys");
	probes_remove(attacher, &links);
	objects_free(objects);
	return attached;
}

bool try_uprobes(struct error *err)
{
	struct phasetrace_bpf *bpf = bpf_open(err);

	if (!bpf)
		return false;
	bpf_enable(bpf->progs.on_loader_change);

	struct attacher *attacher = attacher_new(bpf->obj);
	bool works =
		bpf_load(bpf, err) && probe_own_code(attacher, bpf->progs.on_loader_change, err);

	attacher_free(attacher);
	phasetrace_bpf__destroy(bpf);
	return works;
}

bool try_uprobe_multi(struct error *err)
{
	if (kernel_has_uprobe_multi())
		return true;
	error_set(err, 0, "probes go in one by one, and hundreds take seconds to come out");
	return error_advise(err, "Linux 6.10 and recent 6.6 releases are faster");
}

bool try_trampoline(struct error *err)
{
	if (!seccomp_sees_trampoline())
		return true;
	error_set(err, 0, "seccomp could kill a target for a return probe, so exits cost more");
	return error_advise(err, "Linux 6.14 and recent 6.12 releases are mended");
}

static bool none_is_traced(void *context, u32 pid)
{
	return false;
}

bool try_perf_events(struct error *err)
{
	struct mapping_watch *watch = mapping_watch_start(nullptr, none_is_traced, nullptr, err);
	struct perf_events events;
	bool works = watch && perf_events_init(&events, "cpu-clock", 1, err);

	mapping_watch_free(watch);
	return works ||
	       error_advise(err,
			    "grant CAP_SYS_ADMIN, or set kernel.perf_event_paranoid to 2, and let "
			    "seccomp pass perf_event_open");
}

bool try_hardware_counters(struct error *err)
{
	return perf_events_init(&(struct perf_events){}, "cycles", SAMPLER_DEFAULT_HZ, err);
}

bool try_sample_rate(struct error *err)
{
	return perf_events_init(&(struct perf_events){}, "cpu-clock", HIGH_SAMPLE_HZ, err);
}

/* The child is never released, so it runs nothing. */
bool try_ptrace(struct error *err)
{
	struct command *command = command_fork((char *[]){ "true", nullptr }, err);
	struct keeper *keeper = command ? keeper_start(command_pid(command), err) : nullptr;

	keeper_stop(keeper);
	command_free(command);
	return keeper;
}

bool try_other_users(struct error *err)
{
	if (own_has_capability(CAP_SYS_PTRACE) &&
	    (own_has_capability(CAP_DAC_READ_SEARCH) || own_has_capability(CAP_DAC_OVERRIDE)))
		return true;
	error_set(err, 0, "their processes, or their private files, are closed to us");
	return error_advise(err, "grant CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}

static void open_through_map_files(void *opened, const struct mapped_file *file)
{
	scoped_free char *path = proc_map_file_path(getpid(), file);
	scoped_fd fd = open(path, O_PATH | O_CLOEXEC);

	*(bool *)opened |= fd >= 0;
}

bool try_deleted_files(struct error *err)
{
	bool opened = false;

	proc_visit_code(getpid(), open_through_map_files, &opened);
	if (opened)
		return true;
	error_set(err, 0, "a library that was deleted or replaced has no probes or names");
	return error_advise(err, "grant CAP_CHECKPOINT_RESTORE");
}

bool try_kernel_symbols(struct error *err)
{
	scoped_file *symbols = fopen("/proc/kallsyms", "re");
	scoped_free char *line = nullptr;
	size_t capacity = 0;

	while (symbols && getline(&line, &capacity, symbols) > 0)
		if (strtoull(line, nullptr, 16))
			return true;
	error_set(err, 0, "/proc/kallsyms hides its addresses, so kernel frames have no names");
	return error_advise(err, "grant CAP_SYSLOG, with kernel.kptr_restrict below 2");
}

bool try_descriptors(struct error *err)
{
	u64 limit = own_raise_descriptor_limit();

	if (limit >= ENOUGH_DESCRIPTORS)
		return true;
	error_set(err, 0, "we may open %llu, and take one for each mapped file and probed process",
		  limit);
	return error_advise(err, "raise `ulimit -Hn` to %d, or grant CAP_SYS_RESOURCE",
			    ENOUGH_DESCRIPTORS);
}
