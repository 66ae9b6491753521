/* The steps that only some sites take. As functions of their own, they are verified once. */
#include "operand.h"
#include "span_hit.h"

constexpr int MAX_PHASES_BETWEEN_PARTS = 16;
/* MAX_URETPROBE_DEPTH: the kernel omits further return probes. */
constexpr int MAX_TRAMPOLINES = 64;

__s64 cached_spans;

/* The operands that may stand at either end of a span. */
__noinline int span_read_operands(const struct site *site, struct open_span *span)
{
	__u64 worker = 0;

	if (!site || !span)
		return 0;
	if (site_read(site, OPERAND_WORKER, &worker))
		span->worker = (__u32)worker + 1ULL;
	site_read(site, OPERAND_ITEMS, &span->items);
	if (site_has(site, OPERAND_NAME) || site_has(site, OPERAND_GROUP))
		span->label = label_at(site, span->label);
	for (int i = 0; i < SITE_ARGUMENTS && site_has(site, OPERAND_ARGUMENT + i); i++) {
		span->arguments[i] = 0;
		operand_read(&site->operands[OPERAND_ARGUMENT + i], &span->arguments[i]);
		span->argument_count = i + 1;
	}
	return 0;
}

/* Half-way to the kernel's limit, asks for exits that have none. */
__noinline int trampoline_fits(const struct thread_state *thread)
{
	__u32 depth = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), utask, depth);

	if (thread && depth == MAX_TRAMPOLINES / 2) {
		send_alarm(RECORD_TOO_DEEP, thread);
		thread_hold();
	}
	return depth < MAX_TRAMPOLINES;
}

/* Whether the hit only carries on the call that its phase is timing. A later one is recursion. */
__noinline int span_continues(const struct site *site, struct thread_state *thread,
			      const struct hit *hit)
{
	if (!site || !thread || !hit)
		return false;

	const struct span_key *innermost = innermost_of(site, thread, hit);
	struct span_key key = innermost ? *innermost : (struct span_key){};

	if (!key.phase || !span_find_enclosing(&key, &hit->place))
		return false;

	struct open_span *span = find_span(&key);

	/* Other phases may time the same two functions. */
	for (int i = 0; i < MAX_PHASES_BETWEEN_PARTS && span && key.phase != site->phase; i++) {
		key = span->parent;
		span = find_span(&key);
	}
	if (!span || key.phase != site->phase || span->flags & SPAN_CONTINUED ||
	    span->start_ns < hit->since_ns)
		return false;
	span->flags |= SPAN_CONTINUED;
	if (site->flags & SITE_TRAMPOLINE)
		trampoline_fits(thread);
	return true;
}

/* Whether an exit site with a handover has anything to end in this span. */
__noinline int span_passes_handover(const struct site *site, struct open_span *span)
{
	if (!site || !span)
		return false;

	__s64 distance = span->return_address - register_read(REG_IP);
	bool is_listed = false;

	for (__u32 i = 0; i < SITE_RETURNS && i < site->return_count && !is_listed; i++)
		is_listed = site->returns[i] == distance;
	if (site->handover != HANDOVER_AT_JUMP)
		return is_listed;
	if (is_listed)
		span->flags |= SPAN_HANDED_OVER;
	return !is_listed;
}
