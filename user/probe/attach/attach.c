#include "probe/attach/attach.h"

#include <errno.h>
#include <sys/syscall.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "probe/attach/late_programs.h"
#include "probe/attach/link_closer.h"
#include "util/files.h"
#include "util/perf_event.h"

/* Neither is in the headers of Linux 6.1. */
constexpr int ATTACH_UPROBE_MULTI = 48;
constexpr int KERNEL_ENOTSUPP = 524;

#define UPROBE_PMU_TYPE_PATH "/sys/bus/event_source/devices/uprobe/type"
/* The uprobe PMU's `config`, as its format directory in sysfs gives it. */
constexpr int PERF_UPROBE_RETURN = 1;
constexpr int PERF_UPROBE_SEMAPHORE_SHIFT = 32;

/* union bpf_attr, for BPF_LINK_CREATE with ATTACH_UPROBE_MULTI. */
struct multi_link_attributes {
	u32 program_fd, target_fd, attach_type, link_flags;
	const char *path;
	const u64 *offsets, *semaphores, *cookies;
	u32 count, on_return;
	s32 pid;
	u32 padding;
};

struct attacher {
	bool multi;
	struct link_closer *closer;
	struct late_programs *late;
};

static int create_multi_link(struct multi_link_attributes attributes)
{
	attributes.attach_type = ATTACH_UPROBE_MULTI;
	return syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
}

bool kernel_has_uprobe_multi(void)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	scoped_fd program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", return_zero,
					  ARRAY_SIZE(return_zero), &options);
	struct multi_link_attributes attributes = {
		.program_fd = program, .path = "/", .offsets = &(u64){ 0 }, .count = 1
	};

	if (program < 0 || create_multi_link(attributes) >= 0 || errno != EBADF)
		return false;
	/* Its pid filter missed threads until 46ba0e49b642, which also made this EINVAL. */
	attributes.pid = -1;
	return create_multi_link(attributes) < 0 && errno == EINVAL;
}

struct attacher *attacher_new(struct bpf_object *object)
{
	struct attacher *attacher = xmalloc(sizeof(*attacher));
	struct bpf_program *program;

	*attacher = (struct attacher){ kernel_has_uprobe_multi(), link_closer_new(),
				       late_programs_new(object) };
	bpf_object__for_each_program(program, object)
		if (attacher->multi && bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
			bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
	return attacher;
}

void attacher_free(struct attacher *attacher)
{
	if (!attacher)
		return;
	link_closer_free(attacher->closer);
	late_programs_free(attacher->late);
	free(attacher);
}

/* 0 stays 0. */
static u64 file_offset(const struct probe_request *request, u64 address)
{
	u64 offset;

	return address && binary_offset_of_address(object_binary(request->object), address, &offset)
		       ? offset
		       : 0;
}

static bool keep_link(struct probe_links *links, int link)
{
	if (link >= 0)
		vec_push(links, link);
	return link >= 0;
}

static bool attach_multi(const struct probe_request *request, int program, const char *path,
			 struct probe_links *links)
{
	scoped_free u64 *offsets = xcalloc(request->count, 3 * sizeof(u64));
	u64 *semaphores = offsets + request->count, *cookies = semaphores + request->count;

	for (size_t i = 0; i < request->count; i++) {
		offsets[i] = file_offset(request, request->points[i].address);
		semaphores[i] = file_offset(request, request->points[i].semaphore);
		cookies[i] = request->points[i].cookie;
	}
	return keep_link(links, create_multi_link((struct multi_link_attributes){
					.program_fd = program,
					.path = path,
					.offsets = offsets,
					.semaphores = semaphores,
					.cookies = cookies,
					.count = request->count,
					.on_return = request->on_return,
					.pid = request->process->pid,
				}));
}

/* An event on one thread fires for all that share its memory. */
static bool attach_one_by_one(const struct probe_request *request, int program, const char *path,
			      struct probe_links *links)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = file_read_number(UPROBE_PMU_TYPE_PATH, UINT32_MAX),
		.uprobe_path = (u64)path,
	};

	for (size_t i = 0; i < request->count; i++) {
		const struct probe_point *point = &request->points[i];
		LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = point->cookie);

		event.probe_offset = file_offset(request, point->address);
		event.config = file_offset(request, point->semaphore)
				       << PERF_UPROBE_SEMAPHORE_SHIFT |
			       (request->on_return ? PERF_UPROBE_RETURN : 0);

		scoped_fd probe = perf_event_open(&event, request->process->live_tid, ANY_CPU);

		if (probe < 0 ||
		    !keep_link(links, bpf_link_create(program, probe, BPF_PERF_EVENT, &options)))
			return false;
	}
	return true;
}

static bool attach(struct attacher *attacher, const struct probe_request *request,
		   struct probe_links *links)
{
	scoped_free char *path = path_of_fd(request->object->fd);
	const struct process *process = request->process;

	if (!request->count)
		return true;

	/* uprobe_multi finds a process's memory through its main thread. */
	bool multi = attacher->multi && process->live_tid == process->pid;
	int program = bpf_program__autoload(request->program) && multi == attacher->multi
			      ? bpf_program__fd(request->program)
			      : late_program_fd(attacher->late, request->program,
						multi ? ATTACH_UPROBE_MULTI : 0);

	return program >= 0 &&
	       (multi ? attach_multi : attach_one_by_one)(request, program, path, links);
}

bool probes_attach(struct attacher *attacher, const struct probe_request *request,
		   struct probe_links *links, struct error *err)
{
	link_closer_catch_up(attacher->closer);
	if (attach(attacher, request, links))
		return true;

	int cause = errno == KERNEL_ENOTSUPP || errno == ENOEXEC ? ENOTSUP : errno;

	error_set(err, cause, "cannot attach %zu probes to %s in process %u", request->count,
		  request->object->path, request->process->pid);
	if (cause == EACCES)
		return error_advise(err, "without uprobe_multi it takes root, or CAP_SYS_ADMIN");
	if (cause == EMFILE)
		return error_advise(
			err, "this kernel takes a descriptor for each, so raise `ulimit -Hn`");
	return error_advise(err, "`phasetrace doctor` says what this host lacks");
}

void probes_find_refused(struct attacher *attacher, const struct probe_request *request,
			 void (*refused)(void *context, u64 address), void *context)
{
	struct probe_request half = *request;
	struct probe_links links = {};
	struct error err;

	/* The kernel judges the instruction alone, and an entry probe can harm nothing. */
	half.on_return = false;

	bool accepted = probes_attach(attacher, &half, &links, &err) || err.cause != ENOTSUP;

	probes_remove(attacher, &links);
	if (accepted)
		return;
	if (request->count == 1) {
		refused(context, request->points->address);
		return;
	}
	half.count = request->count / 2;
	probes_find_refused(attacher, &half, refused, context);
	half.points += half.count;
	half.count = request->count - half.count;
	probes_find_refused(attacher, &half, refused, context);
}

void probes_remove(struct attacher *attacher, struct probe_links *links)
{
	vec_each(link, links)
		link_closer_close(attacher->closer, *link);
	vec_free(links);
}

void probes_await_removal(struct attacher *attacher)
{
	link_closer_wait(attacher->closer);
}
