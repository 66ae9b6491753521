/* Works out from a live JVM what the walker needs to know of it. */
#pragma once

#include "hotspot/stacks/java_threads.h"

#include "hotspot_walk.h"

enum layout_status {
	LAYOUT_NOT_YET, /* The JVM is still starting. */
	LAYOUT_READ,
	LAYOUT_UNKNOWN, /* It lacks something, or has it in a form that we do not know. */
};

/* Fills in all but `process` and the bounds of libjvm. */
enum layout_status walk_layout_read(struct vm *vm, const struct java_threads *threads,
				    struct hotspot_layout *layout);

/* A field that was an offset from the blob in one release, and an address in another. */
struct code_field code_field_read(const struct vm *vm, const char *address_name,
				  const char *offset_name);
