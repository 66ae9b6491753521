/* What the span programs tell the others. */
#pragma once

#include "common.h"

struct open_phases {
	__u32 nest; /* capture_nest_id() translates it. */
	__u32 cycle;
};

/* The phases that are open on the current thread, which is at these user registers. */
extern int open_phases_find(__u64 sp, __u64 r14, struct open_phases *found);

extern const volatile bool has_cycles;
/* The newest cycle that is open in a process, or 0. */
extern int cycle_newest(__u32 process);
