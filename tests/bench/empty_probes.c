/*
 * empty_probes BPF_OBJECT PID PHASE: attaches an empty program wherever phasetrace would put a
 * probe for the phase, says "ready", and waits for the end of its input. That is the floor.
 */
#include <err.h>

#include <bpf/libbpf.h>

#include "capture/spans/trampoline_rules.h"
#include "probe/attach/attach.h"
#include "probe/resolve/resolve.h"
#include "process/proc_fs.h"

struct target {
	struct objects *objects;
	struct process process;
};

static void add_mapping(void *context, const struct mapped_file *file)
{
	struct target *target = context;

	mappings_insert(&target->process.mappings,
			objects_open(target->objects, target->process.pid, 0, file));
}

static void attach(struct attacher *attacher, struct probe_request request,
		   const struct phase_matches *matches)
{
	scoped_vec VEC(struct probe_point) points = {};
	scoped_vec struct probe_links links = {};
	struct table seen = TABLE(u64, bool);
	struct error err;

	vec_each(match, matches) {
		vec_each(planned, &match->plan.sites) {
			if ((planned->kind == PROBE_RETURN) != request.on_return ||
			    table_find(&seen, &planned->address))
				continue;
			table_put(&seen, &planned->address);
			vec_push(&points, { planned->address });
		}
	}
	table_free(&seen);
	request.points = points.items;
	request.count = points.count;
	if (!probes_attach(attacher, &request, &links, &err))
		errx(1, "%s", error_line(&err));
}

int main(int argc, char **argv)
{
	struct bpf_object *bpf = bpf_object__open(argv[1]);
	struct attacher *attacher = attacher_new(bpf);
	u32 pid = strtoul(argv[2], nullptr, 10);
	struct target target = { objects_new(), { .pid = pid, .live_tid = pid } };
	struct phase_specs specs = {};
	struct trampoline_judge judge;
	struct error err;

	if (bpf_object__load(bpf) || !phase_specs_parse(&specs, argv[3], &err) ||
	    !proc_visit_code(pid, add_mapping, &target))
		errx(1, "cannot probe %s in process %u", argv[3], pid);
	trampoline_judge_init(&judge);

	struct plan_rules rules = trampoline_rules(&judge, &target.process);

	vec_each(mapping, &target.process.mappings) {
		struct probe_request request = { bpf_object__next_program(bpf, nullptr),
						 &target.process, mapping->object };
		struct binary *binary = mapping->object ? object_binary(mapping->object) : nullptr;
		scoped(phase_matches_free) struct phase_matches matches = {};

		if (!binary || !phase_searches(specs.items, binary))
			continue;
		phase_resolve(specs.items, binary, &rules, &matches);
		attach(attacher, request, &matches);
		request.on_return = true;
		attach(attacher, request, &matches);
	}
	puts("ready");
	fflush(stdout);
	return getchar() != EOF;
}
