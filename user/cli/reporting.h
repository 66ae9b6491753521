/* The options that choose a report, and writing it: the same for live commands and `report`. */
#pragma once

#include "cli/cli.h"
#include "events/stream.h"

struct reporting;

/* -o, --format and the like. Its input is a struct reporting. */
extern const struct argp reporting_argp;

struct reporting *reporting_new(void);
void reporting_free(struct reporting *reporting); /* Accepts nullptr. */

/* Whether the chosen format shows every span, so that the capture has to send them. */
bool reporting_wants_timeline(const struct reporting *reporting);

/* For commands that add options of their own to the filters. */
struct filter_rules *reporting_filter_rules(struct reporting *reporting);
/* Fails if the report would overwrite this recording. */
bool reporting_spares(const struct reporting *reporting, const char *recording, struct error *err);

/* Checks that the output can be written, and starts consuming the stream. */
bool reporting_begin(struct reporting *reporting, struct stream *stream, struct error *err);
/*
 * A live command calls this a few times a second, for output that is printed as it happens. False
 * once a write has failed, which reporting_finish() then explains.
 */
bool reporting_tick(struct reporting *reporting, u64 now_ns);
bool reporting_finish(struct reporting *reporting, struct error *err);
