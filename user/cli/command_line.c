#include "cli/command_line.h"

#include "cli/cli.h"
#include "probe/resolve/near_matches.h"

enum {
	OPTION_USAGE = 0x100,
};

static const struct argp_option common_options[] = {
	{ "help", 'h', .doc = "Show this help", .group = -1 },
	{ "usage", OPTION_USAGE, .doc = "Show only the options" },
	{},
};

struct parse {
	void *input;
	const char *last_word; /* That argp read before it gave up. */
};

static error_t parse_common(int key, char *argument, struct argp_state *state)
{
	struct parse *parse = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = parse->input;
		/* Without a stream, argp neither adds its own advice to a mistake nor exits. */
		state->err_stream = nullptr;
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	case OPTION_USAGE:
		argp_state_help(state, stdout, ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK);
		return 0;
	case ARGP_KEY_ERROR:
		parse->last_word = state->argv[state->next - 1];
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *drop_boilerplate(int key, const char *text, void *input)
{
	return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? nullptr : (char *)text;
}

static void offer_options(struct near_matches *near, const struct argp *argp)
{
	for (const struct argp_option *option = argp->options;
	     option && (option->name || option->doc); option++) {
		scoped_free char *spelt = option->name ? xasprintf("--%s", option->name) : nullptr;

		if (spelt && !(option->flags & OPTION_HIDDEN))
			near_matches_offer(near, spelt);
	}
	for (const struct argp_child *child = argp->children; child && child->argp; child++)
		offer_options(near, child->argp);
}

/* "did you mean --explain?", or nullptr. The caller frees it. */
static char *guess_option(const struct argp *argp, const char *word)
{
	scoped_free char *name = xstrndup(word, strcspn(word, "="));
	scoped(near_matches_free) struct near_matches near = near_matches_for(name);

	offer_options(&near, argp);
	return near_matches_question(&near);
}

/* getopt's complaint is a line such as "phasetrace time: invalid option -- 'k'". */
[[noreturn]] static void refuse(const struct argp *argp, const char *name, char *complaint,
				const char *word)
{
	complaint[strcspn(complaint, "\n")] = '\0';
	if (text_starts(complaint, name))
		complaint += strlen(name) + strlen(": ");

	char *guess = text_starts(complaint, "unrecognized") ? guess_option(argp, word) : nullptr;
	bool takes_command = argp->args_doc && (strstr(argp->args_doc, "TARGET") ||
						strstr(argp->args_doc, "COMMAND"));

	if (guess)
		cli_refuse("%s; %s", complaint, guess);
	cli_refuse("%s; `%s --help` lists the options%s", complaint, name,
		   takes_command ? ", and a command to trace goes after `--`" : "");
}

void command_line_parse(const struct argp *argp, int argc, char **argv, void *input)
{
	const struct argp root = {
		.options = common_options,
		.parser = parse_common,
		.children = (const struct argp_child[]){ { argp }, {} },
		.help_filter = drop_boilerplate,
	};
	struct parse parse = { input };
	scoped_free char *complaint = nullptr;
	FILE *standard_error = stderr;
	size_t size;

	/* getopt says what is wrong only by printing it. glibc lets us point stderr elsewhere. */
	stderr = open_memstream(&complaint, &size);
	if (!stderr)
		xmalloc_failed(sizeof(FILE));

	error_t failed = argp_parse(&root, argc, argv, ARGP_NO_HELP, nullptr, &parse);

	fclose(stderr);
	stderr = standard_error;
	if (failed)
		refuse(argp, argv[0], complaint, parse.last_word);
}

int command_line_split(int argc, char **argv, char ***command)
{
	int own = 1;

	while (own < argc && !text_equal(argv[own], "--"))
		own++;
	*command = own + 1 < argc ? argv + own + 1 : nullptr;
	return own;
}
