/* pprof profiles. */
#pragma once

#include "analysis/analysis.h"

/* Writes a finished analysis, gzipped. The file may be a pipe or a stream in memory. */
void pprof_write(FILE *file, const struct analysis *analysis);
