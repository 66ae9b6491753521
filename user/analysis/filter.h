/* Passes on the part of a stream that a report is about. */
#pragma once

#include "analysis/filter_rules.h"
#include "events/stream.h"

struct filter;

/* Borrows the rules. */
struct filter *filter_new(const struct filter_rules *rules, struct catalog *catalog,
			  struct sink next);
/* Where its events go in. Without rules, that is `next` itself. */
struct sink filter_sink(struct filter *filter);
/* Whether it has dropped every measurement that it saw. */
bool filter_matched_nothing(const struct filter *filter);
void filter_free(struct filter *filter); /* Accepts nullptr. */
