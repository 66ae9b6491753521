/* Each tries one thing that tracing needs, and on failure names the remedy. */
#pragma once

#include "util/error.h"

bool try_btf(struct error *err);
bool try_ptrace(struct error *err);
bool try_other_users(struct error *err);
bool try_deleted_files(struct error *err);
bool try_kernel_symbols(struct error *err);
bool try_trampoline(struct error *err);
bool try_descriptors(struct error *err);

/* These need the privileges for BPF. */
bool try_kernel_reads(struct error *err);
bool try_programs(struct error *err);
bool try_uprobes(struct error *err);
bool try_uprobe_multi(struct error *err);
bool try_perf_events(struct error *err);
bool try_hardware_counters(struct error *err);
bool try_sample_rate(struct error *err);
