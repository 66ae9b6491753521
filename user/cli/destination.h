/* Where a report goes and in what format: -o, --format and --top. */
#pragma once

#include "cli/cli.h"
#include "output/format.h"

struct destination {
	const char *path; /* nullptr for standard output. */
	const struct format *format;
	bool compares; /* Set before parsing: the report is a diff. */
	struct output output;
	int write_error; /* The first errno. */
};

/* The heading in --help that other options of the report can join. */
constexpr int REPORT_OPTIONS_GROUP = 1;

/* Its input is a zeroed struct destination. */
extern const struct argp destination_argp;

/* Leaves an existing file as it is until destination_clear(). */
bool destination_open(struct destination *destination, struct error *err);
void destination_clear(struct destination *destination);
/* False if this or any earlier write has failed. */
bool destination_flush(struct destination *destination);
/* Fails if anything could not be written. Does nothing unless it is open. */
bool destination_close(struct destination *destination, struct error *err);

/* Refuses to write the report over a recording. */
bool destination_spares(const struct destination *destination, const char *recording,
			struct error *err);
