/* busy_pool WORKERS CYCLES SIZE: fixed work of about SIZE ms each. Prints cycles a second. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

#define STEPS_A_MILLISECOND 1000000

static pthread_barrier_t turn;
static long steps;

PROBED unsigned long work(unsigned long state)
{
	for (long i = 0; i < steps; i++)
		state = state * 6364136223846793005UL + (state >> 33);
	return state;
}

static void *run_worker(void *unused)
{
	for (unsigned long state = 1;; pthread_barrier_wait(&turn)) {
		pthread_barrier_wait(&turn);
		state = work(state);
	}
	return nullptr;
}

PROBED int run_batch(void)
{
	return pthread_barrier_wait(&turn) + pthread_barrier_wait(&turn);
}

int main(int argc, char **argv)
{
	long workers = strtol(argv[1], nullptr, 10), cycles = strtol(argv[2], nullptr, 10);
	int64_t start = now_ns();
	pthread_t thread;

	steps = strtol(argv[3], nullptr, 10) * STEPS_A_MILLISECOND;
	pthread_barrier_init(&turn, nullptr, workers + 1);
	for (long i = 0; i < workers; i++)
		pthread_create(&thread, nullptr, run_worker, nullptr);
	for (long cycle = 0; cycle < cycles; cycle++)
		run_batch();
	printf("%f\n", (double)cycles * 1e9 / (double)(now_ns() - start));
	return 0;
}
