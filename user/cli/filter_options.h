/* The options that narrow a report. The input of both parsers is a struct filter_rules. */
#pragma once

#include "analysis/filter.h"
#include "cli/cli.h"

extern const struct argp filter_argp;
/* --process for --only-process and so on, where those names do not choose what to trace. */
extern const struct argp short_filter_argp;

/* Says so if the filter left nothing to report. */
void filter_warn_if_empty(const struct filter *filter);
