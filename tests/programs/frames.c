/* frames COUNT: four workers render each frame. Now and then the last has a shadow to trace. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

#define WORKERS 4
#define SHADOW_EVERY 5

static pthread_barrier_t go, done;
static int frames;

static inline __attribute__((always_inline)) void compute_us(long us)
{
	int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + us * 1000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 20000; i++)
			;
}

PROBED void sample_texture(void)
{
	compute_us(700);
}

PROBED void trace_shadow(void)
{
	compute_us(6000);
}

PROBED void shade(int worker, int number)
{
	sample_texture();
	if (worker == WORKERS - 1 && number % SHADOW_EVERY == 0)
		trace_shadow();
	compute_us(500);
}

PROBED void blend(void)
{
	compute_us(400);
}

static void *render(void *argument)
{
	int worker = *(int *)argument;
	char name[32];

	snprintf(name, sizeof(name), "render-%d", worker);
	pthread_setname_np(pthread_self(), name);
	for (int number = 0; number < frames; number++) {
		pthread_barrier_wait(&go);
		shade(worker, number);
		blend();
		pthread_barrier_wait(&done);
	}
	return nullptr;
}

PROBED void frame(void)
{
	pthread_barrier_wait(&go);
	pthread_barrier_wait(&done);
	compute_us(200);
}

int main(int argc, char **argv)
{
	pthread_t threads[WORKERS];
	int workers[WORKERS];

	frames = (int)strtol(argv[1], nullptr, 10);
	pthread_barrier_init(&go, nullptr, WORKERS + 1);
	pthread_barrier_init(&done, nullptr, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++) {
		workers[i] = i;
		pthread_create(&threads[i], nullptr, render, &workers[i]);
	}
	for (int number = 0; number < frames; number++)
		frame();
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
