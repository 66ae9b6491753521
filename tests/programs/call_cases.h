/*
 * For programs that time calls of library functions. Without arguments, such a program lists its
 * cases as "LIBRARY SYMBOL". With a symbol, it answers each line of input with the nanoseconds
 * that the case takes.
 */
#pragma once

#include <stdio.h>
#include <string.h>

#include "timed.h"

#define BATCHES 15
#define CALLS_A_BATCH 1000

struct call_case {
	const char *library;
	const char *symbol;
	void (*run)(void); /* Calls the function once. */
};

static volatile long sink;

static double best_ns(const struct call_case *timed)
{
	int64_t best = INT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t start = now_ns();

		for (int call = 0; call < CALLS_A_BATCH; call++)
			timed->run();

		int64_t took = now_ns() - start;

		best = took < best ? took : best;
	}
	return (double)best / CALLS_A_BATCH;
}

static int serve_cases(const struct call_case *cases, size_t count, const char *symbol)
{
	for (const struct call_case *each = cases; each < cases + count; each++) {
		if (!symbol)
			printf("%s %s\n", each->library, each->symbol);
		while (symbol && strcmp(symbol, each->symbol) == 0 && getchar() == '\n') {
			printf("%.1f\n", best_ns(each));
			fflush(stdout);
		}
	}
	return 0;
}
