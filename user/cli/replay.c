#include "cli/replay.h"

#include "cli/filter_options.h"
#include "recording/recording.h"

enum {
	OPTION_SALVAGE = 0x600
};

static const struct argp_option options[] = {
	{ .doc = "Recordings (- is standard input):" },
	{ "salvage", OPTION_SALVAGE, .doc = "Report a damaged recording up to the damage" },
	{},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct replay *replay = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = replay->rules;
		return 0;
	case OPTION_SALVAGE:
		replay->salvage = true;
		return 0;
	case ARGP_KEY_ARGS:
		replay->paths = state->argv + state->next;
		replay->path_count = state->argc - state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp replay_argp = {
	options,
	parse_option,
	.children = (const struct argp_child[]){ { &short_filter_argp }, {} },
};

bool replay_file(const struct replay *replay, int index, struct catalog *catalog, struct sink sink,
		 struct error *err)
{
	struct stream stream = { .catalog = catalog };

	stream_add_sink(&stream, sink);

	enum recording_state state = recording_replay(replay->paths[index], &stream, err);

	vec_free(&stream.sinks);
	if (state == RECORDING_UNREADABLE)
		return false;
	if (state == RECORDING_DAMAGED && !replay->salvage)
		return error_advise(err, "copy it again, or report those with --salvage");
	if (state != RECORDING_WHOLE)
		cli_say("%s; reporting those", err->what);
	return true;
}
