/*
 * hot_calls THREADS CALLS [wait]: each thread calls tick() that often, inside one call of
 * run_all(). With `wait`, it says "ready" and reads a line first, and another at the end.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

#define MAX_THREADS 64

static long calls;

PROBED long mix(long value)
{
	return value * 31 + 7;
}

PROBED long tick(long value)
{
	return mix(value) + value;
}

static void *run_thread(void *unused)
{
	long value = 1;

	for (long i = 0; i < calls; i++)
		value = tick(value & 0xffff);
	return nullptr;
}

PROBED void run_all(long count)
{
	pthread_t threads[MAX_THREADS];

	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], nullptr, run_thread, nullptr);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], nullptr);
}

static void meet(const char *word)
{
	char line[8];

	puts(word);
	if (fflush(stdout) || !fgets(line, sizeof(line), stdin))
		exit(1);
}

int main(int argc, char **argv)
{
	calls = strtol(argv[2], nullptr, 10);
	if (argc > 3)
		meet("ready");
	run_all(strtol(argv[1], nullptr, 10));
	if (argc > 3)
		meet("done");
	return 0;
}
