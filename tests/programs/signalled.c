/* Counts what signals do to it. A tracer that adds, drops or reorders one changes the output. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timed.h"

#define QUEUED_SIGNALS 200
#define WAIT_MS 100

static volatile long deliveries, ordered_sum;

PROBED void count(int signal, siginfo_t *origin, void *context)
{
	deliveries++;
	if (origin->si_code == SI_QUEUE)
		ordered_sum += deliveries * origin->si_int;
}

static void handle(int signal)
{
	sigaction(signal, &(struct sigaction){ .sa_sigaction = count, .sa_flags = SA_SIGINFO },
		  nullptr);
}

/* Neither a child's exit nor another ignored signal may interrupt the wait. */
static void wait_through_ignored_signals(void)
{
	int parent = getpid();

	signal(SIGUSR1, SIG_IGN);
	if (!fork()) {
		kill(parent, SIGUSR1);
		kill(parent, SIGWINCH);
		_exit(0);
	}
	printf("epoll_wait %d\n", epoll_wait(epoll_create(1), &(struct epoll_event){}, 1, WAIT_MS));
	wait(nullptr);
}

static void watch_child_stop_and_die(void)
{
	int status, child = fork();

	if (!child) {
		raise(SIGSTOP);
		for (;;)
			pause();
	}
	waitpid(child, &status, WUNTRACED);
	printf("stopped %x\n", status);
	kill(child, SIGCONT);
	waitpid(child, &status, WCONTINUED);
	printf("continued %x\n", status);
	kill(child, SIGTERM);
	waitpid(child, &status, 0);
	printf("ended %x\n", status);
}

int main(int argc, char **argv)
{
	wait_through_ignored_signals();
	watch_child_stop_and_die();
	handle(SIGCHLD);
	handle(SIGTRAP);
	handle(SIGRTMIN);
	dlopen(argv[1], RTLD_NOW);
	raise(SIGTRAP);
	for (int i = 0; i < QUEUED_SIGNALS; i++)
		sigqueue(getpid(), SIGRTMIN, (union sigval){ i });
	printf("%ld deliveries, sum %ld\n", deliveries, ordered_sum);
	return 0;
}
