/* Compares the stacks of the slow windows with the same threads' other samples. */
#pragma once

#include "analysis/explain/subject.h"
#include "analysis/profile.h"

struct suspects {
	/* Strings: where the stacks part from the usual ones, then where they spend their time. */
	VEC(u32) functions;
	size_t separate_count; /* The first so many do not call each other. */
	/*
	 * The shares of the time that the kernel spends on faulting pages in, and giving them back.
	 */
	double fault_share, usual_fault_share;
};

struct suspects suspects_find(const struct subject *subject, const struct inquiry *inquiry,
			      const struct profile *profile);
