/* Keeps the catalog of an endless capture from growing with every stack and thread it has seen. */
#pragma once

#include "serve/window.h"

/* All zeroes to begin with. */
struct upkeep {
	u64 last_ns;
	VEC(bool) was_gone[TYPE_LIMIT]; /* By id, of threads and processes. */
};

void upkeep_tick(struct upkeep *upkeep, struct catalog *catalog, struct window *window, u64 now_ns);
void upkeep_free(struct upkeep *upkeep);
