#include "hotspot/stacks/exit_hold.h"

#include "capture/holds.h"
#include "process/keeper.h"

struct exit_hold {
	struct capture *capture;
	struct keeper *keeper;
	void (*last_look)(void *context);
	void *context;
};

static void on_hold(void *context)
{
	struct exit_hold *hold = context;
	struct hold held;

	if (!keeper_next_hold(hold->keeper, &held)) {
		keeper_stop(take(hold->keeper));
		return;
	}
	capture_catch_up(hold->capture);
	hold->last_look(hold->context);
	held.let_go = true;
	keeper_release(hold->keeper, &held);
}

struct exit_hold *exit_hold_new(struct capture *capture, u32 pid, void (*last_look)(void *context),
				void *context)
{
	struct error err;
	struct keeper *keeper = keeper_start_for_exit(pid, &err);

	if (!keeper)
		return nullptr;

	struct exit_hold *hold = xmalloc(sizeof(*hold));

	*hold = (struct exit_hold){ capture, keeper, last_look, context };
	capture_watch(capture, keeper_fd(keeper), on_hold, hold);
	return hold;
}

void exit_hold_free(struct exit_hold *hold)
{
	if (hold)
		keeper_stop(hold->keeper);
	free(hold);
}
