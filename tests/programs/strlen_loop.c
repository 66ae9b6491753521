/*
 * Says "ready", reads a line, and then calls strlen flat out, in rounds, until it has used
 * SECONDS of CPU time. Prints how many rounds it made.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timed.h"

#define CALLS_A_ROUND 200000

static size_t (*volatile measure)(const char *) = strlen;

PROBED size_t run_round(const char *text)
{
	size_t total = 0;

	for (int i = 0; i < CALLS_A_ROUND; i++)
		total += measure(text);
	return total;
}

int main(int argc, char **argv)
{
	char line[8];
	long rounds = 0;

	puts("ready");
	if (fflush(stdout) || !fgets(line, sizeof(line), stdin))
		return 1;

	int64_t end =
		clock_ns(CLOCK_PROCESS_CPUTIME_ID) + (int64_t)(strtod(argv[1], nullptr) * 1e9);

	for (; clock_ns(CLOCK_PROCESS_CPUTIME_ID) < end; rounds++)
		run_round(argv[0]);
	printf("%ld\n", rounds);
	return 0;
}
