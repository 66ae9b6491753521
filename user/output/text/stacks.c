/* Names of threads and frames, stacks, and the slow calls that show them. */
#include "output/text/report.h"

constexpr int SHORT_CONTAINER_ID = 12; /* As `docker ps` shows it. */

char *thread_label(const struct catalog *catalog, u32 thread)
{
	if (!thread)
		return xstrdup("unknown threads");
	return xasprintf("%s (tid %llu)",
			 name_or_unknown(catalog, catalog_thread_name(catalog, thread)),
			 catalog_thread(catalog, thread)->tid);
}

char *process_label(const struct catalog *catalog, u32 process)
{
	const struct def_process *fields = catalog_process(catalog, process);

	if (!process)
		return xstrdup("unknown processes");
	return xasprintf("%s (pid %llu)", name_or_unknown(catalog, fields->name), fields->pid);
}

char *group_label(const struct catalog *catalog, u32 process, bool with_host)
{
	const struct def_process *fields = catalog_process(catalog, process);
	scoped_free char *group =
		fields->container
			? xasprintf("container %.*s", SHORT_CONTAINER_ID,
				    catalog_string(catalog, fields->container))
			: xasprintf("cgroup %s", name_or_unknown(catalog, fields->cgroup));

	if (!with_host)
		return take(group);
	return xasprintf("%s: %s", name_or_unknown(catalog, fields->host), group);
}

char *worker_label(const struct catalog *catalog, struct worker worker)
{
	if (worker.id)
		return xasprintf("worker %llu", present_value(worker.id));
	return thread_label(catalog, worker.thread);
}

char *frame_place(const struct catalog *catalog, u32 frame)
{
	const struct def_frame *fields = catalog_frame(catalog, frame);

	if (fields->file && fields->line)
		return xasprintf("%s:%llu", lbasename(catalog_string(catalog, fields->file)),
				 fields->line);
	if (fields->kind == FRAME_KERNEL && !fields->object)
		return xstrdup("[kernel]");

	const char *object = lbasename(catalog_string(catalog, fields->object));
	const char *function = catalog_string(catalog, fields->function);
	bool is_in_name = text_starts(function, object) && function[strlen(object)] == '+';

	return xstrdup(is_in_name ? "" : object);
}

void text_stack(struct text_writer *out, const struct catalog *catalog, u32 stack, u64 end)
{
	struct grid grid = {};

	grid_column(&grid, "", COLUMN_NAME);
	grid_column(&grid, "", COLUMN_NAME | COLUMN_OPTIONAL);
	for (; stack; stack = catalog_stack(catalog, stack)->caller) {
		u32 frame = catalog_stack(catalog, stack)->frame;
		scoped_free char *place = frame_place(catalog, frame);

		grid_cell(&grid, STYLE_PLAIN, "  %s",
			  name_or_unknown(catalog, catalog_frame(catalog, frame)->function));
		grid_cell(&grid, STYLE_DIM, "%s", place);
	}
	grid_print(&grid, out);
	if (end != STACK_COMPLETE)
		text_line(out, 2, STYLE_WARNING, "[incomplete: the stack %s]",
			  stack_end_explanation(end));
}

void text_slow_call(struct text_writer *out, const struct analysis *analysis,
		    const struct slow_call *slow)
{
	const struct catalog *catalog = analysis->catalog;
	bool has_result = slow->call.flags & SLOW_CALL_HAS_RESULT;
	scoped_free char *thread = thread_label(catalog, slow->thread);
	scoped_free char *arguments = xstrdup("");

	for (u32 i = 0; i < slow->argument_count; i++)
		arguments = reconcat(arguments, arguments, i ? ", " : "",
				     register_text(slow->arguments[i]).text, nullptr);
	text_heading(out, "Slow call at %s: %s took %s on %s",
		     offset_text(run_offset_ns(&analysis->run, slow->time_ns)).text,
		     catalog_string(catalog, nest_name(catalog, slow->call.nest)),
		     duration_text(slow->call.duration_ns).text, thread);
	if (*arguments || has_result)
		text_line(out, 1, STYLE_PLAIN, "arguments (%s)%s%s", arguments,
			  has_result ? ", returned " : "",
			  has_result ? register_text(slow->call.result).text : "");
	text_stack(out, catalog, slow->call.stack, slow->call.end);
}
