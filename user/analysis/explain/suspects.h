/* Compares the stacks of the slow windows with the same threads' other samples. */
#pragma once

#include "analysis/explain/subject.h"
#include "analysis/profile.h"

struct suspects {
	/* Strings: where the stacks part from the usual ones, then where they spend their time. */
	VEC(u32) functions;
	/* The shares of the time that are in the kernel's page fault handler. */
	double fault_share, usual_fault_share;
};

struct suspects suspects_find(const struct subject *subject, const struct inquiry *inquiry,
			      const struct profile *profile);
