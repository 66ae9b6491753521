/* Finds the count that tells whether a JVM has unloaded classes between two moments. */
#pragma once

#include "hotspot/vm.h"

/* Its address among the JVM's performance counters. 0 under -XX:-UsePerfData. */
u64 unload_count_find(const struct vm *vm);
