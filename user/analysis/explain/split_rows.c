#include "analysis/explain/split_rows.h"

enum {
	RUNNING,
	RUNQUEUE,
	THROTTLED,
	BLOCKED,
	PARTS
};

static const char *const names[PARTS] = { "Running", "Waiting for a CPU", "Throttled", "Blocked" };

/* Each worker's window over all the stages: by thread, or for a runtime by id. */
static struct table whole_windows(const struct stages *stages, bool by_id)
{
	struct table windows = TABLE(u64, struct window);

	vec_each(stage, stages) {
		vec_each(lane, &stage->lanes) {
			struct window *window = table_put(
				&windows, &(u64){ by_id ? lane->worker_id : lane->window.thread });

			*window = (struct window){ lane->window.thread,
						   window->start_ns ?: lane->window.start_ns,
						   lane->last_end_ns };
		}
	}
	return windows;
}

static void fill_column(u64 *rows[PARTS], size_t column, const struct history *history,
			struct window window)
{
	struct breakdown parts = history_breakdown(history, window);
	u64 ready_ns =
		parts.ns[CAUSE_RUNQUEUE] + parts.ns[CAUSE_CROWDED] + parts.ns[CAUSE_OBSERVER];

	rows[RUNNING][column] = present(parts.ns[CAUSE_WORK]);
	rows[RUNQUEUE][column] = present(ready_ns);
	rows[THROTTLED][column] = present(parts.ns[CAUSE_THROTTLED]);
	rows[BLOCKED][column] = present(window.end_ns - window.start_ns - parts.ns[CAUSE_WORK] -
					ready_ns - parts.ns[CAUSE_THROTTLED]);
}

void split_rows_add(const struct history *history, struct cycle *cycle, const struct stages *stages)
{
	bool by_id = cycle->flags & CYCLE_FROM_RUNTIME;
	scoped(table_free) struct table windows = whole_windows(stages, by_id);
	u64 *rows[PARTS];

	if (!windows.count)
		return;
	for (int part = 0; part < PARTS; part++) {
		struct cycle_row row = { names[part], ROW_KIND_SPLIT,
					 .value_count = cycle->workers.count };

		rows[part] = cycle_add_row(cycle, row)->values;
	}
	for (size_t column = 0; column < cycle->workers.count; column++) {
		const struct worker *worker = &cycle->workers.items[column];
		const struct window *window =
			table_find(&windows, &(u64){ by_id ? worker->id : worker->thread });

		if (window)
			fill_column(rows, column, history, *window);
	}
}
