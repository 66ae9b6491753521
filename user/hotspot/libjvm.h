/* Finds HotSpot in a live process. */
#pragma once

#include "hotspot/image.h"
#include "process/process.h"

struct libjvm {
	const struct process *process;
	struct object *object;
	struct binary *binary;
	u64 bias; /* The process's addresses, less the file's. */
	struct region constants;
};

/* False if the process has not mapped it, or not yet. */
bool libjvm_find(struct libjvm *libjvm, const struct process *process);

/* For vm_open(). `libjvm` must stay where it is. */
struct image libjvm_image(const struct libjvm *libjvm);
