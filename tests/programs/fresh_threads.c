/* A pool that makes its threads for each cycle. Worker 1 sleeps in its work. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "timed.h"

#define WORKERS 3
#define CYCLES 20
#define ROUNDS 1000000
#define NAP_US 30000

PROBED static void work(long worker)
{
	if (worker == 1)
		usleep(NAP_US);
	for (int round = 0; round < ROUNDS; round++)
		__asm__ volatile("");
}

static void *run_worker(void *argument)
{
	long worker = *(long *)argument;
	char name[16];

	snprintf(name, sizeof(name), "worker-%d", (char)worker);
	pthread_setname_np(pthread_self(), name);
	work(worker);
	return nullptr;
}

PROBED static void run_batch(void)
{
	pthread_t threads[WORKERS];
	long numbers[WORKERS];

	for (int i = 0; i < WORKERS; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], nullptr, run_worker, &numbers[i]);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], nullptr);
}

int main(void)
{
	for (int cycle = 0; cycle < CYCLES; cycle++)
		run_batch();
	return 0;
}
