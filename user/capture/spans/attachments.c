#include "capture/spans/attachments.h"

#include <errno.h>

#include "capture/bpf_loader.h"
#include "capture/spans/trampoline_rules.h"
#include "process/objects.h"
#include "spans.h"
#include "util/clock.h"

struct attachment {
	struct object *object;
	struct probe_set *set;
	bool is_hot;
	bool wanted;
	u32 slot; /* In BPF's array. */
	u32 live_tid;
	struct probe_links links;
};

typedef struct {
	struct attachment *items;
	size_t count;
	size_t capacity;
	/* As of its last update. */
	struct process *process;
	struct probe_wishes wishes;
} attachment_list_t;

struct attachments {
	struct capture *capture;
	struct probe_sets *sets;
	struct trampoline_judge judge;
	struct table by_process; /* attachment_list_t, by process id. */
	volatile struct attachment_state *states;
	bool slot_used[MAX_ATTACHMENTS];
	u32 last_slot;
	/* Return probes have been removed, and may not be gone yet. */
	bool trampolines_linger;
};

struct attachments *attachments_new(struct capture *capture, struct probe_sets *sets,
				    struct error *err)
{
	void *states = bpf_array_map(capture_bpf(capture)->maps.attachments, err);

	if (!states)
		return nullptr;

	struct attachments *attachments = xcalloc(1, sizeof(*attachments));

	attachments->capture = capture;
	attachments->sets = sets;
	attachments->by_process = TABLE(u32, attachment_list_t);
	attachments->states = states;
	trampoline_judge_init(&attachments->judge);
	return attachments;
}

void attachments_free(struct attachments *attachments)
{
	if (!attachments)
		return;
	attachments_remove_all(attachments);
	trampoline_judge_free(&attachments->judge);
	bpf_array_unmap(capture_bpf(attachments->capture)->maps.attachments,
			(void *)attachments->states);
	free(attachments);
}

/* In turn, so that the probes of a slot's last use are long gone. Slot 0 is the calibration's. */
static bool take_slot(struct attachments *attachments, u32 *slot, struct error *err)
{
	for (u32 tries = 1; tries < MAX_ATTACHMENTS; tries++) {
		*slot = attachments->last_slot = attachments->last_slot % (MAX_ATTACHMENTS - 1) + 1;
		if (!attachments->slot_used[*slot])
			return attachments->slot_used[*slot] = true;
	}
	error_set(err, 0, "the target has more than %d files to probe, over all its processes",
		  MAX_ATTACHMENTS - 1);
	return error_advise(err, "narrow it with --name or --cgroup");
}

static void detach(struct attachments *attachments, struct attachment *attachment)
{
	attachments->states[attachment->slot].process = 0;
	attachments->slot_used[attachment->slot] = false;
	attachments->trampolines_linger |= attachment->set->has_trampolines;
	probes_remove(capture_attacher(attachments->capture), &attachment->links);
	probe_sets_release(attachments->sets, attachment->set);
	object_release(attachment->object);
}

struct refusals {
	struct attachments *attachments;
	struct object *object;
	size_t count;
};

static void on_refused(void *context, u64 address)
{
	struct refusals *refusals = context;

	probe_sets_refuse(refusals->attachments->sets, refusals->object, address);
	refusals->count++;
}

/* At one instruction, the kernel runs the probe that was attached last first. */
static bool attach_counters(struct attachments *attachments, struct probe_request request,
			    struct probe_links *links, struct error *err)
{
	request.program = capture_bpf(attachments->capture)->progs.on_counted_site;
	return !bpf_program__autoload(request.program) ||
	       probes_attach(capture_attacher(attachments->capture), &request, links, err);
}

/* The probes go in silent. The cause is EAGAIN if the set has to be planned again. */
static bool attach(struct attachments *attachments, struct process *process,
		   struct attachment *attachment, struct error *err)
{
	struct attacher *attacher = capture_attacher(attachments->capture);

	if (!take_slot(attachments, &attachment->slot, err))
		return false;
	vec_each(group, &attachment->set->groups) {
		scoped_vec VEC(struct probe_point) points = {};
		struct refusals refusals = { attachments, attachment->object };

		vec_each(point, &group->points) {
			vec_push(&points, *point);
			vec_last(&points)->cookie |= (u64)attachment->slot
						     << COOKIE_ATTACHMENT_SHIFT;
		}

		struct probe_request request = { group->program, process,      attachment->object,
						 points.items,	 points.count, group->on_return };

		if (probes_attach(attacher, &request, &attachment->links, err) &&
		    attach_counters(attachments, request, &attachment->links, err))
			continue;
		if (err->cause == ENOTSUP)
			probes_find_refused(attacher, &request, on_refused, &refusals);
		if (refusals.count)
			err->cause = EAGAIN;
		return false;
	}
	return true;
}

static bool still_serves(const struct attachment *attachment, const struct attachment *wish)
{
	return attachment->object == wish->object && attachment->is_hot == wish->is_hot &&
	       attachment->set == wish->set && attachment->live_tid == wish->live_tid;
}

/* Keeps or makes the attachment for one part of one file's phases. */
static void ensure(struct attachments *attachments, struct process *process,
		   attachment_list_t *list, struct object *object, struct plan_rules rules,
		   struct phase_subset subset)
{
	struct error err = { .cause = EAGAIN };

	while (err.cause == EAGAIN) {
		struct attachment wish = {
			.object = object,
			.set = probe_sets_get(attachments->sets, object, rules, subset),
			.is_hot = subset.in_list,
			.wanted = true,
			.live_tid = process->live_tid,
		};

		if (!wish.set)
			return;
		vec_each(attachment, list) {
			if (still_serves(attachment, &wish)) {
				attachment->wanted = true;
				probe_sets_release(attachments->sets, wish.set);
				return;
			}
		}
		object_hold(object);
		if (attach(attachments, process, &wish, &err)) {
			vec_push(list, wish);
			return;
		}
		detach(attachments, &wish);
	}
	if (err.cause != ESRCH)
		capture_abort(attachments->capture, &err);
}

/* When one set replaces another in a file, no exit is missed, and the open spans carry over. */
static u64 probed_since_ns(const struct attachments *attachments, const attachment_list_t *list,
			   const struct attachment *fresh)
{
	vec_each(other, list)
		if (other->object == fresh->object && !other->wanted &&
		    (other->is_hot == fresh->is_hot || fresh->is_hot))
			return attachments->states[other->slot].since_ns;
	return clock_now_ns();
}

static bool file_had_probes(const attachment_list_t *list, size_t old_count,
			    const struct object *object)
{
	for (size_t i = 0; i < old_count; i++)
		if (list->items[i].object == object)
			return true;
	return false;
}

/* Silences the old before it sounds the new, as both at once would count calls twice. */
static bool switch_over(struct attachments *attachments, const struct process *process,
			attachment_list_t *list, size_t old_count)
{
	bool has_new_file = false;

	for (size_t i = old_count; i < list->count; i++) {
		attachments->states[list->items[i].slot].since_ns =
			probed_since_ns(attachments, list, &list->items[i]);
		has_new_file |= !file_had_probes(list, old_count, list->items[i].object);
	}
	vec_each(attachment, list)
		if (!attachment->wanted)
			attachments->states[attachment->slot].process = 0;
	vec_each(attachment, list)
		if (attachment->wanted)
			attachments->states[attachment->slot].process = process->id;
	for (size_t i = list->count; i--;) {
		if (!list->items[i].wanted) {
			detach(attachments, &list->items[i]);
			vec_remove(list, &list->items[i]);
		}
	}
	return has_new_file;
}

/* Records may be waiting that say the process has become another program, with other hazards. */
static bool is_current(struct attachments *attachments, const struct process *process)
{
	struct process_state state = {};

	bpf_hash_get(capture_bpf(attachments->capture)->maps.processes, &process->pid, &state);
	return state.id == process->id;
}

/* Even a silent return probe, or one of a process that has gone, replaces return addresses. */
static void await_trampolines(struct attachments *attachments)
{
	if (attachments->trampolines_linger)
		probes_await_removal(capture_attacher(attachments->capture));
	attachments->trampolines_linger = false;
}

/* Brings the list into line with its wishes and its files' rules. */
static bool refresh(struct attachments *attachments, attachment_list_t *list,
		    struct object *const *objects, size_t count)
{
	size_t old_count = list->count;

	vec_each(attachment, list)
		attachment->wanted = false;
	for (size_t i = 0; i < count; i++) {
		struct plan_rules rules = trampoline_rules_in_file(&attachments->judge, objects[i]);

		/* Where every callee is known, so is that the trampolines cannot pile up. */
		rules.trampoline_harmless &= !list->wishes.no_trampoline;
		for (u32 hot = false; hot <= !list->wishes.hot_paused; hot++)
			ensure(attachments, list->process, list, objects[i], rules,
			       (struct phase_subset){ list->wishes.hot_list, hot });
	}
	return switch_over(attachments, list->process, list, old_count);
}

/* For every process but one, after some file's rules have become stricter. */
static void tighten_others(struct attachments *attachments, const struct process *except)
{
	table_each(attachment_list_t, list, &attachments->by_process) {
		scoped_vec VEC(struct object *) objects = {};
		bool has_trampolines = false;

		vec_each(attachment, list) {
			vec_push(&objects, attachment->object);
			has_trampolines |= attachment->set->has_trampolines;
		}
		if (has_trampolines && list->process != except)
			refresh(attachments, list, objects.items,
				is_current(attachments, list->process) ? objects.count : 0);
	}
	await_trampolines(attachments);
}

bool attachments_update(struct attachments *attachments, struct process *process,
			const struct probe_wishes *wishes)
{
	scoped_vec VEC(struct object *) objects = {};
	bool tightened = false;

	if (!is_current(attachments, process))
		return false;
	vec_each(mapping, &process->mappings) {
		if (!mapping->object || !probe_sets_may_match(attachments->sets, mapping->object))
			continue;
		vec_push(&objects, mapping->object);
		tightened |= trampoline_judge_admit(&attachments->judge, process, mapping->object);
	}
	if (!objects.count)
		return false;
	if (tightened)
		tighten_others(attachments, process);

	attachment_list_t *list = table_put(&attachments->by_process, &process->id);

	list->process = process;
	list->wishes = *wishes;

	bool has_new_file = refresh(attachments, list, objects.items, objects.count);

	if (tightened)
		await_trampolines(attachments);
	return has_new_file;
}

static void detach_list(struct attachments *attachments, attachment_list_t *list)
{
	vec_each(attachment, list)
		attachments->states[attachment->slot].process = 0;
	vec_each(attachment, list)
		detach(attachments, attachment);
	vec_free(list);
}

bool attachments_remove(struct attachments *attachments, const struct process *process)
{
	attachment_list_t *list = table_find(&attachments->by_process, &process->id);
	bool had_probes = list && list->capacity;

	if (list)
		detach_list(attachments, list);
	table_remove(&attachments->by_process, &process->id);
	return had_probes;
}

void attachments_remove_all(struct attachments *attachments)
{
	table_each(attachment_list_t, list, &attachments->by_process)
		detach_list(attachments, list);
	table_free(&attachments->by_process);
}

void attachments_forget_object(struct attachments *attachments, struct object *object)
{
	trampoline_judge_forget(&attachments->judge, object);
	probe_sets_forget(attachments->sets, object);
}
