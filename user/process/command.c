#include "process/command.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	/* A shell's exit statuses. */
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128,
};

struct command {
	const char *name;
	int pid;
	/* The child sends a byte when ready, and is released by one. Then only exec's errno. */
	int socket;
	bool released;
	bool exited;
	int status;
};

[[noreturn]] static void run_child(char **argv, int socket)
{
	/* The keeper is our sibling, and Yama by default lets only ancestors trace. */
	prctl(PR_SET_PTRACER, getppid());
	if (send(socket, "", 1, MSG_NOSIGNAL) != 1 || read(socket, &(char){ 0 }, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(argv[0], argv);

	int cause = errno;

	send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

struct command *command_fork(char **argv, struct error *err)
{
	int sockets[2] = { -1, -1 };
	int pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) ? -1 : fork();
	scoped_fd ours = sockets[0];
	scoped_fd theirs = sockets[1];

	if (pid < 0) {
		error_set(err, errno, "cannot start %s", argv[0]);
		return nullptr;
	}
	if (!pid) {
		close(ours);
		run_child(argv, theirs);
	}
	close(take_fd(&theirs));
	recv(ours, &(char){ 0 }, 1, 0);
	/* If our parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);

	struct command *command = xmalloc(sizeof(*command));

	*command = (struct command){ .name = argv[0], .pid = pid, .socket = take_fd(&ours) };
	return command;
}

static bool reap(struct command *command, int flags)
{
	int status;

	if (!command->exited && waitpid(command->pid, &status, flags) == command->pid) {
		command->exited = true;
		command->status = WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status)
						      : WEXITSTATUS(status);
	}
	return command->exited;
}

void command_free(struct command *command)
{
	if (!command)
		return;
	close(command->socket);
	if (!command->released)
		reap(command, 0);
	free(command);
}

int command_pid(const struct command *command)
{
	return command->pid;
}

void command_release(struct command *command)
{
	command->released = send(command->socket, "", 1, MSG_NOSIGNAL) == 1;
}

void command_cancel(struct command *command)
{
	if (!command->exited)
		kill(command->pid, SIGKILL);
}

bool command_has_exited(struct command *command, int *status)
{
	bool exited = reap(command, WNOHANG);

	*status = command->status;
	return exited;
}

bool command_check_exec(struct command *command, struct error *err)
{
	int cause;

	if (recv(command->socket, &cause, sizeof(cause), MSG_DONTWAIT) != sizeof(cause))
		return true;
	error_set(err, cause, "cannot run %s", command->name);
	return error_advise(err, "check its name, its permissions and PATH");
}
