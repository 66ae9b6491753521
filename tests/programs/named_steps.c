/*
 * named_steps NAMES: runs steps that carry their names as strings. Step N runs N % 3 + 1 times,
 * all inside a step whose name is on a page that the program itself never touches.
 */
#include <stdio.h>
#include <stdlib.h>

#include "timed.h"

static const char untouched[1 << 20]
	__attribute__((aligned(4096))) = { [1 << 19] = 'o', 'u', 't', 'e', 'r' };
static volatile long steps_run;

PROBED long step(const char *name, long inner_steps)
{
	char inner_name[32];

	for (long i = 0; i < inner_steps; i++) {
		snprintf(inner_name, sizeof(inner_name), "step %ld", i);
		for (long repeat = 0; repeat <= i % 3; repeat++)
			step(inner_name, 0);
	}
	steps_run++;
	return inner_steps + 2;
}

int main(int argc, char **argv)
{
	step(untouched + (1 << 19), strtol(argv[1], nullptr, 10));
	return 0;
}
