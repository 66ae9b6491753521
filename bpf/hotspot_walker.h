/* What the programs before and after a walk in a JVM use of its steps (hotspot_sites.h). */
#pragma once

#include "stack_walker.h"

/* Fills in the site of the Method at its address. Its identity stays 0 if there is none. */
extern int hotspot_describe_method(struct walker *walker, struct java_site *site);
