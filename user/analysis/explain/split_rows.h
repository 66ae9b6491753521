/* The rows of a worker table that say whether each worker ran, waited for a CPU or was blocked. */
#pragma once

#include "analysis/explain/stages.h"

/* They add up to each worker's time from its Start to its End. */
void split_rows_add(const struct history *history, struct cycle *cycle,
		    const struct stages *stages);
