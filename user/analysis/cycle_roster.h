/* Gives the cycles of one pool of workers the same columns, so that tables can be compared. */
#pragma once

#include "analysis/cycle.h"

/* Reorders the cycles. Those whose workers change from cycle to cycle keep their own columns. */
void cycles_share_columns(const struct catalog *catalog, struct cycle *cycles, size_t count);
