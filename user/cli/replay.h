/* Reading recordings, for `report` and `diff`. */
#pragma once

#include "analysis/filter_rules.h"
#include "cli/cli.h"
#include "events/stream.h"

struct replay {
	struct filter_rules *rules; /* Set before parsing. */
	char **paths;
	int path_count;
	bool salvage;
};

/* The files, --salvage, and the short names of the filters. Its input is a struct replay. */
extern const struct argp replay_argp;

/* Warns of a recording that is cut short, and fails for a damaged one unless it is salvaged. */
bool replay_file(const struct replay *replay, int index, struct catalog *catalog, struct sink sink,
		 struct error *err);
