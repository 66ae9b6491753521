/*
 * many_functions FUNCTIONS THREADS: for each line of input, every thread calls the first FUNCTIONS
 * of step_0000() to step_2499() in turn. It answers with the CPU nanoseconds of one call.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

#define MAX_THREADS 256
#define BATCHES 10
#define CALLS_A_BATCH 2000

/* clang-format off */
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FIFTY(f, n, a, b, c, d, e) \
	TEN(f, n##a) TEN(f, n##b) TEN(f, n##c) TEN(f, n##d) TEN(f, n##e)
#define HUNDRED(f, n) FIFTY(f, n, 0, 1, 2, 3, 4) FIFTY(f, n, 5, 6, 7, 8, 9)
#define FIVE_HUNDRED(f, n, a, b, c, d, e) \
	HUNDRED(f, n##a) HUNDRED(f, n##b) HUNDRED(f, n##c) HUNDRED(f, n##d) HUNDRED(f, n##e)
#define THOUSAND(f, n) FIVE_HUNDRED(f, n, 0, 1, 2, 3, 4) FIVE_HUNDRED(f, n, 5, 6, 7, 8, 9)
#define EACH_STEP(f) THOUSAND(f, 0) THOUSAND(f, 1) FIVE_HUNDRED(f, 2, 0, 1, 2, 3, 4)

PROBED long mix(long value)
{
	return value * 3;
}

#define DEFINE(n) PROBED long step_##n(long value) { return mix(value) + value; }
#define NAME(n) step_##n,
EACH_STEP(DEFINE)
static long (*const steps[])(long) = { EACH_STEP(NAME) };
/* clang-format on */

static long functions;

static void *time_calls(void *result)
{
	int64_t *best = result;

	*best = INT64_MAX;
	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (long call = 0; call < CALLS_A_BATCH; call++)
			steps[call % functions](call);

		int64_t took = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;

		*best = took < *best ? took : *best;
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	long count = strtol(argv[2], nullptr, 10);
	pthread_t threads[MAX_THREADS];
	int64_t best[MAX_THREADS];

	functions = strtol(argv[1], nullptr, 10);
	while (getchar() == '\n') {
		double sum = 0;

		for (long i = 0; i < count; i++)
			pthread_create(&threads[i], nullptr, time_calls, &best[i]);
		for (long i = 0; i < count; i++) {
			pthread_join(threads[i], nullptr);
			sum += best[i];
		}
		printf("%.1f\n", sum / count / CALLS_A_BATCH);
		fflush(stdout);
	}
	return 0;
}
