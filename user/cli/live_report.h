/* The usual end of a trace: a report, a recording, and a progress line meanwhile. */
#pragma once

#include "cli/tracing.h"

/* Traces and reports. Frees `tracing`, and returns the exit status. */
int tracing_report(struct tracing *tracing);
