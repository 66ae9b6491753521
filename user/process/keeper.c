#include "process/keeper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "process/proc_fs.h"
#include "process/x86_syscall.h"
#include "util/clock.h"

constexpr int FOLLOWED = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
			 PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
/* How long a signal that BPF sent just before the collector left may take to arrive. */
constexpr int LINGER_MS = 50;

struct keeper {
	int pid;
	int socket;
};

/* In the keeper's process: the processes whose main thread has left the others behind. */
static struct pids leaderless;

static u32 *find_leaderless(u32 pid)
{
	vec_each(each, &leaderless)
		if (*each == pid)
			return each;
	return nullptr;
}

static void forget_leaderless(u32 pid)
{
	u32 *known = find_leaderless(pid);

	if (known)
		vec_remove(&leaderless, known);
}

static void resume(int tid, long signal)
{
	ptrace(PTRACE_CONT, tid, 0, signal);
}

/* False once the collector has gone. */
static bool handle_releases(int socket)
{
	struct hold released;
	ssize_t size;

	while ((size = recv(socket, &released, sizeof(released), MSG_DONTWAIT)) > 0)
		ptrace(released.let_go ? PTRACE_DETACH : PTRACE_CONT, released.tid, 0, 0);
	return size < 0 && errno == EAGAIN;
}

static void hold(int socket, struct hold held)
{
	/* With the socket full both ways, blocking here would deadlock with the collector. */
	while (send(socket, &held, sizeof(held), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
		if (errno != EAGAIN || !handle_releases(socket)) {
			resume(held.tid, 0);
			return;
		}
		poll(&(struct pollfd){ socket, POLLIN | POLLOUT }, 1, -1);
	}
}

static bool is_main_thread(int tid)
{
	return !tgkill(tid, tid, 0) || errno != ESRCH;
}

static bool is_ignored(int tid, int signal)
{
	u64 bit = 1ULL << (signal - 1);
	bool by_default =
		signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;

	return by_default ? !(proc_status_number(tid, "SigCgt", 16) & bit)
			  : proc_status_number(tid, "SigIgn", 16) & bit;
}

static void on_signal(int socket, int tid, int signal)
{
	siginfo_t origin = {};

	/* See thread_hold() in BPF. Nothing else sends these two with that code. */
	if ((signal == SIGCHLD || signal == SIGSTOP) &&
	    !ptrace(PTRACE_GETSIGINFO, tid, 0, &origin) && origin.si_code == SI_KERNEL) {
		hold(socket, (struct hold){ tid, HOLD_ASKED, signal == SIGSTOP });
		return;
	}
	/* An ignored signal wakes only a traced thread, and would make its epoll_wait() fail. */
	if (syscall_was_interrupted(tid) && is_ignored(tid, signal))
		syscall_restart(tid);
	resume(tid, signal);
}

static void on_exit_stop(int socket, int tid)
{
	long call = syscall_number(tid);
	bool is_main = is_main_thread(tid);

	if (is_main && call == SYS_exit)
		vec_push(&leaderless, tid);
	/* Any thread of such a process may be about to inherit its probes. */
	if (is_main || call == SYS_exit_group ||
	    (leaderless.count && find_leaderless(proc_status_number(tid, "Tgid", 10))))
		hold(socket, (struct hold){ tid, call == SYS_exit ? HOLD_LEAVE : HOLD_EXIT });
	else
		resume(tid, 0);
}

static void on_stop(int socket, int tid, int status)
{
	int signal = WSTOPSIG(status);

	switch (status >> 16) {
	case 0:
		on_signal(socket, tid, signal);
		return;
	case PTRACE_EVENT_STOP:
		/* Job control; or else a new thread's or process's first stop. */
		if (signal != SIGTRAP)
			ptrace(PTRACE_LISTEN, tid, 0, 0);
		else if (is_main_thread(tid))
			hold(socket, (struct hold){ tid, HOLD_FORK });
		else
			resume(tid, 0);
		return;
	case PTRACE_EVENT_EXEC:
		forget_leaderless(tid);
		hold(socket, (struct hold){ tid, HOLD_EXEC });
		return;
	case PTRACE_EVENT_EXIT:
		on_exit_stop(socket, tid);
		return;
	default:
		resume(tid, 0);
	}
}

/* False once no thread is left to follow. */
static bool handle_stops(int socket)
{
	int tid, status;

	while ((tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
		if (WIFSTOPPED(status))
			on_stop(socket, tid, status);
		else
			forget_leaderless(tid);
	return tid == 0;
}

/* Exiting detaches from everything, and resumes each thread that is held. */
[[noreturn]] static void keep(int pid, int socket, long options)
{
	sigset_t signals;

	prctl(PR_SET_NAME, "phase-keeper");
	/* Out of reach of the terminal's signals, and holding none of the user's pipes open. */
	setsid();
	dup2(socket, 0);
	socket = 0;
	close_range(1, ~0U, 0);
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, nullptr);

	struct pollfd fds[] = { { signalfd(-1, &signals, SFD_NONBLOCK), POLLIN },
				{ socket, POLLIN } };
	int cause = ptrace(PTRACE_SEIZE, pid, 0, options) ? errno : 0;
	struct signalfd_siginfo pending[8];
	u64 leave_ns = UINT64_MAX;

	send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	while (handle_stops(socket) && clock_now_ns() < leave_ns) {
		poll(fds, ARRAY_SIZE(fds), fds[1].fd < 0 ? LINGER_MS : -1);
		if (fds[0].revents && read(fds[0].fd, pending, sizeof(pending)) < 0)
			break;
		if (fds[1].revents && !handle_releases(socket)) {
			fds[1].fd = -1;
			leave_ns = clock_now_ns() + LINGER_MS * NS_PER_MS;
		}
	}
	_exit(EXIT_SUCCESS);
}

static struct keeper *start(int pid, long options, struct error *err)
{
	int sockets[2] = { -1, -1 };
	struct keeper *keeper = xmalloc(sizeof(*keeper));

	keeper->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) ? -1 : fork();
	keeper->socket = sockets[0];
	if (!keeper->pid)
		keep(pid, sockets[1], options);

	int cause = errno;

	close(sockets[1]);
	if (keeper->pid > 0 && recv(keeper->socket, &cause, sizeof(cause), 0) > 0 && !cause)
		return keeper;
	error_set(err, cause, "cannot hold the command with ptrace while its probes go in");
	error_advise(
		err,
		"run it under no debugger, and as root or with kernel.yama.ptrace_scope below 2");
	keeper_stop(keeper);
	return nullptr;
}

struct keeper *keeper_start(int pid, struct error *err)
{
	return start(pid, FOLLOWED, err);
}

struct keeper *keeper_start_for_exit(int pid, struct error *err)
{
	return start(pid, PTRACE_O_TRACEEXIT, err);
}

void keeper_stop(struct keeper *keeper)
{
	if (!keeper)
		return;
	close(keeper->socket);
	if (keeper->pid > 0)
		waitpid(keeper->pid, nullptr, 0);
	free(keeper);
}

int keeper_pid(const struct keeper *keeper)
{
	return keeper->pid;
}

int keeper_fd(const struct keeper *keeper)
{
	return keeper->socket;
}

bool keeper_next_hold(struct keeper *keeper, struct hold *held)
{
	return recv(keeper->socket, held, sizeof(*held), 0) == sizeof(*held);
}

void keeper_release(struct keeper *keeper, const struct hold *held)
{
	send(keeper->socket, held, sizeof(*held), MSG_NOSIGNAL);
}
