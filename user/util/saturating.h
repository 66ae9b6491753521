#pragma once

#include "util/base.h"

/* `from - amount`, or 0 where that would wrap, as it can with the clocks of two CPUs. */
static inline u64 saturating_sub(u64 from, u64 amount)
{
	return from - MIN(from, amount);
}
