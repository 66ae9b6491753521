/* The programs of every capture, which follow processes and threads (bpf/tracees.bpf.c). */
#pragma once

#include "capture/bpf_loader.h"
#include "process/target.h"

void tracee_hooks_configure(struct phasetrace_bpf *bpf, const struct target *target);
/* Every source's tracepoint programs attach here too. */
bool tracee_hooks_attach(struct phasetrace_bpf *bpf, struct error *err);
