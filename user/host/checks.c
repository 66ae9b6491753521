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
	const char *on_success;
	enum host_verdict on_failure;
	u32 needs; /* Earlier checks. */
} checks[SUBJECTS] = {
	[PRIVILEGES] = { "privileges", bpf_check_privileges, "we may use BPF", HOST_BROKEN },
	[PROC] = { "/proc", proc_check_mounted, "it shows this PID namespace", HOST_BROKEN },
	[CLOCK] = { "clock", own_check_clock, "it is the kernel's", HOST_BROKEN, NEEDS(PROC) },
	[BTF] = { "BTF", try_btf, "the kernel describes its types", HOST_BROKEN },
	[LOCKDOWN] = { "lockdown", try_kernel_reads, "BPF may read the kernel's memory",
		       HOST_BROKEN, NEEDS(PRIVILEGES) },
	[PROGRAMS] = { "BPF programs", try_programs, "all of them load", HOST_BROKEN,
		       NEEDS(BTF) | NEEDS(LOCKDOWN) },
	[PERF_EVENTS] = { "perf events", try_perf_events, "we can sample, and hear of new mappings",
			  HOST_BROKEN, NEEDS(LOCKDOWN) },
	[UPROBES] = { "uprobes", try_uprobes, "we can time functions", HOST_BROKEN,
		      NEEDS(PROC) | NEEDS(PROGRAMS) },
	[UPROBE_MULTI] = { "uprobe_multi", try_uprobe_multi, "thousands of probes attach at once",
			   HOST_LIMITED, NEEDS(LOCKDOWN) },
	[TRAMPOLINE] = { "trampoline", try_trampoline, "cheap return probes are safe under seccomp",
			 HOST_LIMITED },
	[PMU] = { "PMU", try_hardware_counters, "hardware events can be sampled", HOST_LIMITED,
		  NEEDS(PERF_EVENTS) },
	[SAMPLE_RATE] = { "sample rate", try_sample_rate, "10,000 Hz is allowed", HOST_LIMITED,
			  NEEDS(PERF_EVENTS) },
	[PTRACE] = { "ptrace", try_ptrace, "a command can be timed from its first call",
		     HOST_LIMITED },
	[OTHER_USERS] = { "other users", try_other_users, "their processes and files can be read",
			  HOST_LIMITED },
	[DELETED_FILES] = { "deleted files", try_deleted_files,
			    "a library that was replaced can still be read", HOST_LIMITED,
			    NEEDS(PROC) },
	[KALLSYMS] = { "kallsyms", try_kernel_symbols, "kernel frames have names", HOST_LIMITED },
	[DESCRIPTORS] = { "descriptors", try_descriptors, "the limit is enough for a whole host",
			  HOST_LIMITED },
};

void host_examine(void (*found)(void *context, const struct host_finding *finding), void *context)
{
	u32 passed = 0;

	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		const struct check *check = &checks[subject];
		struct host_finding finding = { check->subject, HOST_OK, check->on_success };
		scoped_free char *complaint = nullptr;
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
