#include "serve/upkeep.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>

#include "util/clock.h"

constexpr u64 PERIOD_NS = 30 * NS_PER_S;

struct round {
	struct upkeep *upkeep;
	const struct catalog *catalog;
	enum field_type kind;
};

/* The last events of a thread follow its exit, so it goes only in the round after that. */
static bool is_still_needed(void *context, u32 id)
{
	struct round *round = context;
	const struct def_thread *thread =
		round->kind == TYPE_THREAD ? catalog_thread(round->catalog, id) : nullptr;
	u32 pid = catalog_process(round->catalog, thread ? thread->process : id)->pid;
	bool *was_gone = vec_at(&round->upkeep->was_gone[round->kind], id);
	bool is_gone = (thread ? tgkill(pid, thread->tid, 0) : kill(pid, 0)) && errno != EPERM;
	bool is_needed = !is_gone || !*was_gone;

	*was_gone = is_gone && is_needed;
	return is_needed;
}

void upkeep_tick(struct upkeep *upkeep, struct catalog *catalog, struct window *window, u64 now_ns)
{
	if (now_ns - upkeep->last_ns < PERIOD_NS)
		return;
	upkeep->last_ns = now_ns;
	window_seal(window);
	catalog_forget_stacks(catalog);
	catalog_retain(catalog, TYPE_THREAD, is_still_needed,
		       &(struct round){ upkeep, catalog, TYPE_THREAD });
	catalog_retain(catalog, TYPE_PROCESS, is_still_needed,
		       &(struct round){ upkeep, catalog, TYPE_PROCESS });
	malloc_trim(0);
}

void upkeep_free(struct upkeep *upkeep)
{
	for (int kind = 0; kind < TYPE_LIMIT; kind++)
		vec_free(&upkeep->was_gone[kind]);
}
