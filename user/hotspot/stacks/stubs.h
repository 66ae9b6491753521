/* Names the generated code that is no method. */
#pragma once

#include "hotspot/vm.h"

#include "hotspot_walk.h"

/* nullptr if the stub has gone. The name lasts as long as `vm`. */
const char *stub_name(struct vm *vm, const struct hotspot_layout *layout, u64 blob, u64 pc);
