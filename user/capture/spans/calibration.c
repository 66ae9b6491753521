#include "capture/spans/calibration.h"

#include <pthread.h>

#include "capture/bpf_loader.h"
#include "capture/spans/site_chains.h"
#include "capture/spans/x86_calibration.h"
#include "probe/attach/attach.h"
#include "probe/function_plan.h"
#include "process/own.h"
#include "spans.h"
#include "util/clock.h"
#include "util/saturating.h"

constexpr int ROUNDS = 5;
constexpr int CALLS_A_ROUND = 32;

static void (*const functions[PROBE_KINDS])(void) = {
	[PROBE_EMULATED] = calibrate_emulated,
	[PROBE_STEPPED] = calibrate_stepped,
	[PROBE_RETURN] = calibrate_return,
};

/* On a thread of its own, so that BPF's state for it ends with it. */
static void *time_calls(void *context)
{
	u32 *call_ns = context;

	for (int kind = 0; kind < PROBE_KINDS; kind++) {
		call_ns[kind] = UINT32_MAX;
		for (int round = 0; round < ROUNDS; round++) {
			u64 start_ns = clock_now_ns();

			for (int call = 0; call < CALLS_A_ROUND; call++)
				functions[kind]();

			u64 each_ns = (clock_now_ns() - start_ns) / CALLS_A_ROUND;

			call_ns[kind] = MIN(call_ns[kind], each_ns);
		}
	}
	return nullptr;
}

static void add_sites(struct phasetrace_bpf *bpf)
{
	struct site site = { .role = SITE_ENTER, .frame_base = REG_SP, .phase = PHASE_CALIBRATION };

	site_store(bpf, SITE_FOR_ENTRIES, &site);
	site.role = SITE_EXIT;
	site.follows_entry = true;
	site_store(bpf, SITE_FOR_EXITS, &site);
	site.flags = SITE_AT_TRAMPOLINE;
	site.frame_offset = -RETURN_ADDRESS_BYTES;
	site_store(bpf, SITE_FOR_RETURNS, &site);
}

static bool attach(struct capture *capture, const struct mapping *code, u64 bias,
		   struct probe_links *links, struct error *err)
{
	struct process self = { .pid = getpid(), .live_tid = getpid() };
	const struct probe_point points[] = {
		{ (u64)calibrate_emulated - bias, .cookie = SITE_FOR_ENTRIES },
		{ (u64)calibrate_stepped - bias, .cookie = SITE_FOR_ENTRIES },
		{ (u64)calibrate_return - bias, .cookie = SITE_FOR_ENTRIES },
		{ (u64)calibrate_emulated_exit - bias, .cookie = SITE_FOR_EXITS },
		{ (u64)calibrate_stepped_exit - bias, .cookie = SITE_FOR_EXITS },
	};
	const struct probe_point return_point = { (u64)calibrate_return - bias,
						  .cookie = SITE_FOR_RETURNS };
	struct probe_request request = { capture_bpf(capture)->progs.on_lone_site, &self,
					 code->object, points, ARRAY_SIZE(points) };
	struct probe_request return_request = { request.program, &self, code->object,
						&return_point,	 1,	true };

	return probes_attach(capture_attacher(capture), &request, links, err) &&
	       probes_attach(capture_attacher(capture), &return_request, links, err);
}

static bool run_traced(struct phasetrace_bpf *bpf, u32 *call_ns, struct error *err)
{
	struct attachment_state state = { __sync_add_and_fetch(&bpf->bss->last_process_id, 1) };
	u32 pid = getpid();
	pthread_t thread;

	bpf_hash_put(bpf->maps.attachments, &(u32){ 0 }, &state);
	bpf_hash_put(bpf->maps.processes, &pid, &(struct process_state){ state.process });

	int cause = pthread_create(&thread, nullptr, time_calls, call_ns)
			    ?: pthread_join(thread, nullptr);

	bpf_hash_delete(bpf->maps.processes, &pid);
	return !cause || error_set(err, cause, "cannot start a thread");
}

bool probe_costs_measure(struct capture *capture, u32 *costs_ns, struct probe_links *links,
			 struct error *err)
{
	struct objects *objects = objects_new();
	struct mapping code;
	u64 bias;

	add_sites(capture_bpf(capture));

	bool measured = own_code_find(objects, calibrate_return, &code, &bias, err) &&
			attach(capture, &code, bias, links, err) &&
			run_traced(capture_bpf(capture), costs_ns, err);

	objects_free(objects);

	/* Each call also had an emulated entry. */
	u32 entry_ns = costs_ns[PROBE_EMULATED] / 2;

	for (int kind = 0; kind < PROBE_KINDS; kind++)
		costs_ns[kind] = saturating_sub(costs_ns[kind], entry_ns);
	return measured;
}
