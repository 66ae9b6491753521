/* `phasetrace list`: what can be probed, and how cheaply. It needs no BPF. */
#include <errno.h>

#include "capture/spans/trampoline_rules.h"
#include "cli/cli.h"
#include "cli/list_output.h"
#include "probe/resolve/file_set.h"
#include "probe/stack_hazard.h"
#include "probe/syntax/phase_points.h"
#include "process/target.h"

constexpr int LISTING_VERSION = 1;

enum {
	OPTION_FORMAT = 0x1000,
};

struct list {
	struct target target;
	const char *path;
	const char *pattern; /* Or nullptr. */
	bool as_json;

	struct phase_points points;
	struct file_set files;
	VEC(struct file_listing) listings;
};

static void list_free(struct list *list)
{
	vec_each(listing, &list->listings) {
		phase_matches_free(&listing->functions);
		vec_free(&listing->probes);
	}
	vec_free(&list->listings);
	file_set_free(&list->files);
	point_free(&list->points.at[SIDE_BEGIN]);
	target_free(&list->target);
}

static void take_arguments(struct list *list, char **arguments, int count)
{
	bool has_process = list->target.command || list->target.pids.count;
	int patterns = count - !has_process;
	struct error err;

	if (patterns < 0 || patterns > 1 || (list->target.command && list->target.pids.count))
		cli_refuse("list takes at most one pattern, and one target; "
			   "give a FILE, -p PID or -- COMMAND, and quote wildcards");
	list->pattern = patterns ? arguments[0] : nullptr;
	list->path = has_process ? nullptr : arguments[patterns];
	if (!point_parse(&list->points.at[SIDE_BEGIN], list->pattern ?: "*", &err))
		cli_usage_error(&err);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct list *list = state->input;
	struct error err;

	switch (key) {
	case 'p':
		if (!target_add_pids(&list->target, value, &err))
			exit(cli_fail(&err));
		return 0;
	case OPTION_FORMAT:
		list->as_json = text_equal(value, "json");
		if (list->as_json || text_equal(value, "text"))
			return 0;
		cli_refuse("list prints text or json, not '%s'", value);
	case ARGP_KEY_ARGS:
	case ARGP_KEY_NO_ARGS:
		take_arguments(list, state->argv + state->next, state->argc - state->next);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp list_argp = {
	.options =
		(const struct argp_option[]){
			{ "pid", 'p', "PID[,PID...]", 0, "The files that running processes map" },
			{ "format", OPTION_FORMAT, "FORMAT", 0, "text (default) or json" },
			{},
		},
	.parser = parse_option,
	.args_doc = "[PATTERN] FILE\n[PATTERN] -p PID\n[PATTERN] -- COMMAND",
	.doc = "List functions and USDT probes, with the instructions that would be probed and "
	       "what a call would cost. A COMMAND is not run.\v"
	       "A PATTERN is [OBJECT:]FUNCTION or [OBJECT:]usdt:PROVIDER:NAME, with * and ?.\n\n"
	       "Examples:\n"
	       "  phasetrace list 'deflate*' -- pigz\n"
	       "  phasetrace list 'usdt:*:*' -p 812\n"
	       "  phasetrace list --format json ./server",
};

static bool open_files(struct list *list, struct error *err)
{
	if (list->path)
		return file_set_add_file(&list->files, list->path, err) ||
		       error_advise(err,
				    "give a program's or library's path, -p PID or -- COMMAND");
	if (list->target.command)
		return file_set_add_command(&list->files, list->target.command[0], err);
	vec_each(pid, &list->target.pids) {
		if (!file_set_add_process(&list->files, *pid, err))
			return false;
	}
	return true;
}

/* A file that limits the use of the return trampoline and why, or nullptr. The caller frees it. */
static char *find_hazard(const struct file_set *files)
{
	vec_each(binary, &files->binaries) {
		const char *hazard = stack_hazard(*binary);

		if (hazard)
			return xasprintf("%s %s", lbasename(binary_path(*binary)), hazard);
	}
	return nullptr;
}

static struct plan_rules rules_for(const struct file_set *files)
{
	scoped(trampoline_judge_free) struct trampoline_judge judge;

	trampoline_judge_init(&judge);
	return trampoline_rules(&judge, &files->process);
}

/* A plain pattern finds USDT probes too, by their last name. */
static bool lists_probe(const struct point *point, const struct usdt_probe *probe)
{
	return point->function ? name_pattern_matches(point->function, probe->name, false)
			       : point_is_probe(point, probe);
}

static bool find_listings(struct list *list, struct error *err)
{
	const struct point *point = &list->points.at[SIDE_BEGIN];
	const struct phase_spec spec = { .points = &list->points };
	const struct plan_rules rules = rules_for(&list->files);
	bool found = false;

	vec_each(binary, &list->files.binaries) {
		struct file_listing listing = { *binary };
		struct usdt_reader reader = usdt_read(*binary);
		struct usdt_probe probe;

		if (!point_searches(point, *binary))
			continue;
		if (point->kind != POINT_USDT)
			phase_resolve(&spec, *binary, &rules, &listing.functions);
		while (usdt_next(&reader, &probe)) {
			if (lists_probe(point, &probe))
				vec_push(&listing.probes, probe);
		}
		found |= listing.functions.count || listing.probes.count;
		vec_push(&list->listings, listing);
	}
	if (found)
		return true;
	if (list->pattern)
		return phase_check_found(&spec, list->files.binaries.items,
					 list->files.binaries.count, err);
	error_set(err, 0, "there are no function symbols or USDT probes");
	return error_advise(err, "install the debug file, or time a function by its 0xOFFSET");
}

static void print_json(const struct list *list, const char *hazard)
{
	struct json json = { stdout };

	json_object(&json, nullptr);
	json_number(&json, "version", LISTING_VERSION);
	json_string_if(&json, "stack_hazard", hazard ?: "");
	json_array(&json, "functions");
	vec_each(listing, &list->listings)
		file_listing_json_functions(listing, &json);
	json_end(&json);
	json_array(&json, "usdt");
	vec_each(listing, &list->listings)
		file_listing_json_probes(listing, &json);
	json_end(&json);
	json_end(&json);
}

static void print_text(const struct list *list, const char *hazard)
{
	vec_each(listing, &list->listings)
		file_listing_print(listing, stdout);
	if (hazard && fflush(stdout) == 0)
		cli_say("the return trampoline is used only where it is shown to be safe, because %s",
			hazard);
}

int list_main(int argc, char **argv)
{
	scoped(list_free) struct list list = {};
	struct error err;

	command_line_parse(&list_argp, command_line_split(argc, argv, &list.target.command), argv,
			   &list);
	if (!open_files(&list, &err) || !find_listings(&list, &err))
		return cli_fail(&err);

	scoped_free char *hazard = find_hazard(&list.files);

	if (list.as_json)
		print_json(&list, hazard);
	else
		print_text(&list, hazard);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return EXIT_SUCCESS;
	error_set(&err, errno, "cannot write the list");
	return cli_fail(&err);
}
