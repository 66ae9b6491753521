/*
 * Acts out the script in its arguments, such as `work 5 fork [ work 3 ] exec [ spin 50 ]`.
 * A step that starts a process waits for it. The verbs are at the end of this file.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actor.h"

#ifndef SPIN
#define SPIN spin
#endif

#define MAX_WORDS 256
#define THREAD_STACK_BYTES (64UL * 1024)

/* A verb's operands. `block` begins with a spare word and ends in nullptr, to serve as an argv. */
struct step {
	const char *text;
	long number;
	char *block[MAX_WORDS];
};

static void act(char *const *script);

static char *program;
static pthread_barrier_t crowd_barrier;

PROBED void work(void)
{
	sink += getppid();
}

PROBED void SPIN(const struct step *step)
{
	burn_ms(step->number);
}

PROBED void enclose(const struct step *step)
{
	act(step->block + 1);
	sink++;
}

static void do_work(const struct step *step)
{
	for (long i = 0; i < step->number; i++)
		work();
}

static void repeat(const struct step *step)
{
	for (long i = 0; i < step->number; i++)
		act(step->block + 1);
}

static void say(const struct step *step)
{
	dprintf(STDOUT_FILENO, "%s\n", step->text);
}

/* Prints its pid, and waits for a byte. */
static void pause_for_test(const struct step *step)
{
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	if (read(STDIN_FILENO, &(char){ 0 }, 1) != 1)
		errx(1, "the test has gone");
}

static void await_child(int pid)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) != pid || status)
		errx(1, "a child failed");
}

static void do_fork(const struct step *step)
{
	int pid = fork();

	if (!pid) {
		act(step->block + 1);
		_exit(0);
	}
	await_child(pid);
}

/* The child goes on with the script, and so returns from calls that its parent made. */
static void split(const struct step *step)
{
	int pid = fork();

	if (pid)
		await_child(pid);
}

static void do_exec(const struct step *step)
{
	execv(program, step->block);
	_exit(1);
}

/* The child works in its parent's memory first. */
static void do_vfork(const struct step *step)
{
	/* NOLINTBEGIN(clang-analyzer-*): misusing vfork is the point. */
	int pid = vfork();

	if (!pid) {
		do_work(step);
		do_exec(step);
	}
	/* NOLINTEND(clang-analyzer-*) */
	await_child(pid);
}

static void spawn(const struct step *step)
{
	int pid = -1;

	posix_spawn(&pid, program, nullptr, nullptr, step->block, environ);
	await_child(pid);
}

static void *act_block(void *step)
{
	act(((struct step *)step)->block + 1);
	return nullptr;
}

static pthread_t start_thread(void *(*run)(void *), const struct step *step)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	if (pthread_create(&thread, &attributes, run, (void *)step))
		errx(1, "cannot start a thread");
	return thread;
}

static void thread(const struct step *step)
{
	pthread_join(start_thread(act_block, step), nullptr);
}

static pthread_t predecessor;

static void *succeed(void *step)
{
	pthread_join(predecessor, nullptr);
	return act_block(step);
}

/* This thread exits, and then another acts out the block. */
static void hand_over(const struct step *step)
{
	struct step *kept = malloc(sizeof(*kept));

	*kept = *step;
	predecessor = pthread_self();
	start_thread(succeed, kept);
	pthread_exit(nullptr);
}

static void *join_crowd(void *step)
{
	pthread_barrier_wait(&crowd_barrier);
	act_block(step);
	pthread_barrier_wait(&crowd_barrier);
	return nullptr;
}

/* Pauses once so many threads exist, and then each acts out the block. */
static void crowd(const struct step *step)
{
	pthread_barrier_init(&crowd_barrier, nullptr, step->number + 1);
	for (long i = 0; i < step->number; i++)
		pthread_detach(start_thread(join_crowd, step));
	pause_for_test(step);
	pthread_barrier_wait(&crowd_barrier);
	pthread_barrier_wait(&crowd_barrier);
}

static void *library;

static void load(const struct step *step)
{
	library = dlopen(step->text, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
}

static void unload(const struct step *step)
{
	dlclose(library);
}

static void call(const struct step *step)
{
	((void (*)(long))dlsym(library, step->text))(step->number);
}

/* As code, whatever the file holds. */
static void map(const struct step *step)
{
	int fd = open(step->text, O_RDONLY);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) ||
	    mmap(nullptr, file.st_size + 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) ==
		    MAP_FAILED)
		err(1, "%s", step->text);
	close(fd);
}

static void name(const struct step *step)
{
	prctl(PR_SET_NAME, step->text);
}

/* Echoes its own pid into a file. */
static void enrol(const struct step *step)
{
	int fd = open(step->text, O_WRONLY);

	if (dprintf(fd, "%d\n", getpid()) < 0)
		err(1, "%s", step->text);
	close(fd);
}

static void block_signals(const struct step *step)
{
	sigset_t signals;

	sigfillset(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

static void do_exit(const struct step *step)
{
	exit(step->number);
}

/* Operands are t for text, n for a number and b for a block in brackets. */
static const struct verb {
	const char *word;
	const char *operands;
	void (*run)(const struct step *step);
} verbs[] = {
	{ "work", "n", do_work },
	{ "spin", "n", SPIN },
	{ "enclose", "b", enclose },
	{ "repeat", "nb", repeat },
	{ "say", "t", say },
	{ "pause", "", pause_for_test },
	{ "fork", "b", do_fork },
	{ "split", "", split },
	{ "exec", "b", do_exec },
	{ "vfork", "nb", do_vfork },
	{ "spawn", "b", spawn },
	{ "thread", "b", thread },
	{ "hand-over", "b", hand_over },
	{ "crowd", "nb", crowd },
	{ "load", "t", load },
	{ "unload", "", unload },
	{ "call", "tn", call },
	{ "map", "t", map },
	{ "name", "t", name },
	{ "enrol", "t", enrol },
	{ "exit", "n", do_exit },
	{ "block-signals", "", block_signals },
};

static char *const *read_block(char *const *script, char **block)
{
	*block++ = program;
	for (int depth = 1;; *block++ = *script) {
		script++;
		depth += !strcmp(*script, "[") - !strcmp(*script, "]");
		if (!depth)
			return script;
	}
}

static const struct verb *find_verb(const char *word)
{
	for (size_t i = 0; i < sizeof(verbs) / sizeof(*verbs); i++)
		if (!strcmp(verbs[i].word, word))
			return &verbs[i];
	errx(1, "%s is no verb", word);
}

static void act(char *const *script)
{
	while (*script) {
		const struct verb *verb = find_verb(*script++);
		struct step step = {};

		for (const char *operand = verb->operands; *operand; operand++, script++) {
			if (*operand == 't')
				step.text = *script;
			else if (*operand == 'n')
				step.number = strtol(*script, nullptr, 10);
			else
				script = read_block(script, step.block);
		}
		verb->run(&step);
	}
}

int main(int argc, char **argv)
{
	program = argv[0];
	act(argv + 1);
	return 0;
}
