/* The tables in which HotSpot describes its own types to debuggers. Stripping leaves them. */
#pragma once

#include "hotspot/image.h"

struct vmstructs;

/* nullptr until libjvm's constructors have run, and for tables that make no sense. */
struct vmstructs *vmstructs_read(const struct image *image);
void vmstructs_free(struct vmstructs *structs); /* Accepts nullptr. */

/* A field may be inherited. Offsets and sizes are below this, or -1 where there is none. */
constexpr int VMSTRUCTS_MAX_SIZE = 1 << 24;
s32 vmstructs_offset(const struct vmstructs *structs, const char *type, const char *field);
s32 vmstructs_size(const struct vmstructs *structs, const char *type);

/* Where a static field is in the process, or 0. */
u64 vmstructs_static(const struct vmstructs *structs, const char *type, const char *field);
