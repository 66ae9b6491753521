/*
 * planted CAUSE WORKERS CYCLES [FILE]: a balanced pool in which worker 1 is held up by CAUSE:
 * none, work, lock, sleep, rival (a process on its CPU), quota (it joins the cgroup whose task
 * list is FILE), faults or late. With "+barrier" after it, the phase includes the final barrier.
 * Prints worker 1's tid, its CPU time inside the phase, and the culprit's pid or tid.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "timed.h"

#define MAX_WORKERS 16
#define VICTIM 1
#define USUAL_US 3000
#define EXTRA_US 9000
#define FAULT_BYTES (32 << 20)

static pthread_barrier_t go, done;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *cause, *task_list;
static long workers, cycles;
static int victim_tid;
static int64_t victim_cpu_ns;

static bool planted(const char *name)
{
	return strstr(cause, name);
}

static void pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

PROBED void compute(long us)
{
	int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + us * 1000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 10000; i++)
			;
}

PROBED int rebuild_index(void)
{
	compute(EXTRA_US);
	return 0;
}

PROBED int consult_registry(void)
{
	return pthread_mutex_lock(&lock) + pthread_mutex_unlock(&lock);
}

PROBED int back_off(void)
{
	return pause_us(EXTRA_US) < 0;
}

PROBED int fill_fresh_buffer(void)
{
	char *buffer = mmap(nullptr, FAULT_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(buffer, FAULT_BYTES, MADV_NOHUGEPAGE);
	for (long at = 0; at < FAULT_BYTES; at += getpagesize())
		buffer[at] = 1;
	return munmap(buffer, FAULT_BYTES);
}

PROBED void work(int id, int records)
{
	int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (id == VICTIM && planted("lock"))
		consult_registry();
	compute(USUAL_US);
	if (id == VICTIM && planted("work"))
		rebuild_index();
	if (id == VICTIM && planted("sleep"))
		back_off();
	if (id == VICTIM && planted("faults"))
		fill_fresh_buffer();
	if (planted("+barrier"))
		pthread_barrier_wait(&done);
	if (id == VICTIM)
		victim_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

static void become_victim(void)
{
	FILE *list = task_list ? fopen(task_list, "w") : nullptr;

	victim_tid = gettid();
	if (task_list && (!list || fprintf(list, "%d\n", victim_tid) < 0 || fclose(list)))
		exit(1);
}

static void *run_worker(void *number)
{
	int id = *(int *)number;
	char name[32];

	snprintf(name, sizeof(name), "worker-%d", id);
	pthread_setname_np(pthread_self(), name);
	if (planted("rival"))
		pin(id == VICTIM);
	if (id == VICTIM)
		become_victim();
	for (long cycle = 0; cycle < cycles; cycle++) {
		pthread_barrier_wait(&go);
		if (id == VICTIM && planted("late"))
			back_off();
		work(id, id == VICTIM && planted("work") ? 400 : 100);
		if (!planted("+barrier"))
			pthread_barrier_wait(&done);
	}
	return nullptr;
}

PROBED void run_batch(void)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&go);
	if (planted("lock"))
		pause_us(EXTRA_US);
	pthread_mutex_unlock(&lock);
	pthread_barrier_wait(&done);
}

static int start_rival(void)
{
	int pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "rival");
	pin(1);
	/* It must win the CPU from a worker that has just woken. */
	if (nice(-10) == -1)
		exit(1);
	for (;;)
		compute(USUAL_US);
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_WORKERS];
	int numbers[MAX_WORKERS];

	cause = argv[1];
	workers = strtol(argv[2], nullptr, 10);
	cycles = strtol(argv[3], nullptr, 10);
	task_list = argv[4];

	int culprit = planted("rival") ? start_rival() : getpid();

	pthread_barrier_init(&go, nullptr, workers + 1);
	pthread_barrier_init(&done, nullptr, workers + 1);
	for (int i = 0; i < workers; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], nullptr, run_worker, &numbers[i]);
	}
	for (long cycle = 0; cycle < cycles; cycle++)
		run_batch();
	for (int i = 0; i < workers; i++)
		pthread_join(threads[i], nullptr);
	printf("%d %ld %d\n", victim_tid, victim_cpu_ns, culprit);
	return 0;
}
