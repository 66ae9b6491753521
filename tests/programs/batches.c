/*
 * batches CYCLES: a pool of four workers. In each batch the main thread prepares, and then worker
 * N scans twice and copies once, for longer the higher N is. Worker 3 sits out the odd batches.
 * Prints each call's time by the program's own clock, from inside it and from around it.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

#define WORKERS 4
/* The ids that the program passes, which are unlike both tids and 0..N. */
#define FIRST_ID 10

static pthread_barrier_t go, done;
static int cycles;

#define TIMED(name, cycle, worker, call)                                                \
	do {                                                                            \
		int64_t before = now_ns(), inside = (call), around = now_ns() - before; \
		printf("%s %d %d %ld %ld\n", name, cycle, worker, inside, around);      \
	} while (0)

PROBED int64_t prepare(void)
{
	return pause_us(2000);
}

PROBED int64_t scan(int id, int buffers)
{
	return pause_us(1000L * (id - FIRST_ID + 1));
}

PROBED int64_t copy(int id)
{
	return pause_us(3000);
}

PROBED int64_t work(int id, int cycle)
{
	int64_t start = now_ns();

	TIMED("scan", cycle, id, scan(id, 3));
	TIMED("scan", cycle, id, scan(id, id));
	TIMED("copy", cycle, id, copy(id));
	pause_us(1000);
	return now_ns() - start;
}

static void *run_worker(void *number)
{
	int id = FIRST_ID + *(int *)number;
	char name[32];

	snprintf(name, sizeof(name), "worker-%d", id);
	pthread_setname_np(pthread_self(), name);
	for (int cycle = 0; cycle < cycles; cycle++) {
		pthread_barrier_wait(&go);
		if (id != FIRST_ID + WORKERS - 1 || cycle % 2 == 0)
			TIMED("work", cycle, id, work(id, cycle));
		pthread_barrier_wait(&done);
	}
	return nullptr;
}

PROBED int64_t run_batch(int cycle)
{
	int64_t start = now_ns();

	TIMED("prepare", cycle, 0, prepare());
	pthread_barrier_wait(&go);
	pthread_barrier_wait(&done);
	pause_us(1000);
	return now_ns() - start;
}

int main(int argc, char **argv)
{
	pthread_t threads[WORKERS];
	int numbers[WORKERS];

	cycles = (int)strtol(argv[1], nullptr, 10);
	pthread_barrier_init(&go, nullptr, WORKERS + 1);
	pthread_barrier_init(&done, nullptr, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], nullptr, run_worker, &numbers[i]);
	}
	for (int cycle = 0; cycle < cycles; cycle++)
		TIMED("run_batch", cycle, 0, run_batch(cycle));
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
