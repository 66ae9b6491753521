#include "process/privileges.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/capability.h>

#define BIT(capability) (1ULL << (capability))

/*
 * CAP_SYS_ADMIN stays because uprobes by perf event take it, on old kernels and wherever a main
 * thread has exited, as does any perf event under Debian's kernel.perf_event_paranoid=3.
 */
constexpr u64 FOR_TRACING = BIT(CAP_BPF) | BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN) |
			    BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) |
			    BIT(CAP_CHECKPOINT_RESTORE) | BIT(CAP_SYSLOG) | BIT(CAP_SYS_NICE) |
			    BIT(CAP_IPC_LOCK);
constexpr u64 FOR_FILES = BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_FOWNER);

bool privileges_drop(bool writes_files, bool has_command, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	u64 kept = FOR_TRACING | (writes_files ? FOR_FILES : 0) | (has_command ? BIT(CAP_KILL) : 0);

	if (syscall(SYS_capget, &header, sets))
		return error_set(err, errno, "cannot read our capabilities");
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].effective &= kept >> 32 * i;
		sets[i].permitted &= kept >> 32 * i;
		sets[i].inheritable = 0;
	}
	/* Without no_new_privs, root would get them all back at an exec. */
	return !(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, sets)) ||
	       error_set(err, errno, "cannot drop our capabilities");
}
