#include "host/checks.h"

#include "capture/bpf_loader.h"
#include "host/trials.h"
#include "process/own.h"
#include "process/proc_fs.h"

enum subject {
	PRIVILEGES,
	PROC,
	CLOCK,
	BTF,
	LOCKDOWN,
	PROGRAMS,
	PERF_EVENTS,
	UPROBES,
	UPROBE_MULTI,
	TRAMPOLINE,
	PMU,
	SAMPLE_RATE,
	PTRACE,
	OTHER_USERS,
	DELETED_FILES,
	KALLSYMS,
	DESCRIPTORS,
	SUBJECTS,
};

#define NEEDS(subject) (1U << (subject))

static const struct check {
	const char *subject;
	bool (*trial)(struct error *err);
	enum host_verdict on_failure;
	const char *on_success;
	u32 needs; /* Earlier checks. */
} checks[SUBJECTS] = {
	[PRIVILEGES] = { "privileges", bpf_check_privileges, HOST_BROKEN, "we may use BPF" },
	[PROC] = { "/proc", proc_check_mounted, HOST_BROKEN, "it shows this PID namespace" },
	[CLOCK] = { "clock", own_check_clock, HOST_BROKEN, "it is the kernel's", NEEDS(PROC) },
	[BTF] = { "BTF", try_btf, HOST_BROKEN, "the kernel describes its types" },
	[LOCKDOWN] = { "lockdown", try_kernel_reads, HOST_BROKEN,
		       "BPF may read the kernel's memory", NEEDS(PRIVILEGES) },
	[PROGRAMS] = { "BPF programs", try_programs, HOST_BROKEN, "all of them load",
		       NEEDS(BTF) | NEEDS(LOCKDOWN) },
	[PERF_EVENTS] = { "perf events", try_perf_events, HOST_BROKEN,
			  "we can sample, and hear of new mappings", NEEDS(LOCKDOWN) },
	[UPROBES] = { "uprobes", try_uprobes, HOST_BROKEN, "we can time functions",
		      NEEDS(PROC) | NEEDS(PROGRAMS) },
	[UPROBE_MULTI] = { "uprobe_multi", try_uprobe_multi, HOST_LIMITED,
			   "thousands of probes attach at once", NEEDS(LOCKDOWN) },
	[TRAMPOLINE] = { "trampoline", try_trampoline, HOST_LIMITED,
			 "cheap return probes are safe under seccomp" },
	[PMU] = { "PMU", try_hardware_counters, HOST_LIMITED, "hardware events can be sampled",
		  NEEDS(PERF_EVENTS) },
	[SAMPLE_RATE] = { "sample rate", try_sample_rate, HOST_LIMITED, "10,000 Hz is allowed",
			  NEEDS(PERF_EVENTS) },
	[PTRACE] = { "ptrace", try_ptrace, HOST_LIMITED,
		     "a command can be timed from its first call" },
	[OTHER_USERS] = { "other users", try_other_users, HOST_LIMITED,
			  "their processes and files can be read" },
	[DELETED_FILES] = { "deleted files", try_deleted_files, HOST_LIMITED,
			    "a library that was replaced can still be read", NEEDS(PROC) },
	[KALLSYMS] = { "kallsyms", try_kernel_symbols, HOST_LIMITED, "kernel frames have names" },
	[DESCRIPTORS] = { "descriptors", try_descriptors, HOST_LIMITED,
			  "the limit is enough for a whole host" },
};

void host_examine(void (*found)(void *context, const struct host_finding *finding), void *context)
{
	u32 passed = 0;

	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		const struct check *check = &checks[subject];
		struct host_finding finding = { check->subject, HOST_OK, check->on_success };
		scoped_free char *complaint = NULL;
		struct error err;

		if (check->needs & ~passed) {
			finding.verdict = HOST_UNTRIED;
			finding.text = "not tried, for a failure above";
		} else if (check->trial(&err)) {
			passed |= NEEDS(subject);
		} else {
			finding.verdict = check->on_failure;
			finding.text = complaint = error_line(&err);
		}
		found(context, &finding);
	}
}
