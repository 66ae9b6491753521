#include "probe/x86_seccomp.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>

#include <bpf/btf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "util/base.h"

constexpr int SYSCALL_URETPROBE = 335;

static sigjmp_buf on_sigill;

static void leave_call(int signal)
{
	siglongjmp(on_sigill, 1);
}

/* Outside the trampoline, a kernel that has the call answers it with SIGILL. */
static bool call_reaches_kernel(void)
{
	if (sigsetjmp(on_sigill, true))
		return true;
	syscall(SYSCALL_URETPROBE);
	return false;
}

/* Under a filter of our own, as in a container, a refusal does not tell that there is no call. */
static bool kernel_has_call(void)
{
	if (!prctl(PR_GET_SECCOMP))
		return call_reaches_kernel();

	struct btf *types = btf__load_vmlinux_btf();
	bool has_it = !types || btf__find_by_name(types, "__x64_sys_uretprobe") > 0;

	btf__free(types);
	return has_it;
}

/* A filter stays with the thread that installs it, and ends with it. */
static void *try_under_filter(void *seen)
{
	struct sock_filter refuse_it[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(refuse_it), refuse_it };

	*(bool *)seen = kernel_has_call() && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
					      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) ||
					      !call_reaches_kernel());
	return nullptr;
}

bool seccomp_sees_trampoline(void)
{
	sighandler_t previous = signal(SIGILL, leave_call);
	pthread_t thread;
	bool seen = true;

	if (!pthread_create(&thread, nullptr, try_under_filter, &seen))
		pthread_join(thread, nullptr);
	signal(SIGILL, previous);
	return seen;
}
