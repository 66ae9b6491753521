/*
 * many_stacks COUNT: runs briefly under that many stacks. Each spells a number in calls of zero()
 * and one(), and has an even count of the latter, so that a stack with a wrong frame shows.
 */
#include <stdlib.h>

#include "burn.h"

#define BITS 20
#define LEAF_NS 40000

static void follow(unsigned path, int bits);

PROBED static void leaf(void)
{
	for (int64_t end = now_ns() + LEAF_NS; now_ns() < end;)
		burn_steps(1000);
}

PROBED static void zero(unsigned path, int bits)
{
	follow(path, bits);
	KEEP_FRAME();
}

PROBED static void one(unsigned path, int bits)
{
	follow(path, bits);
	KEEP_FRAME();
}

PROBED static void follow(unsigned path, int bits)
{
	if (!bits)
		leaf();
	else if (path & 1)
		one(path >> 1, bits - 1);
	else
		zero(path >> 1, bits - 1);
}

int main(int argc, char **argv)
{
	for (int path = 0; path < atoi(argv[1]); path++)
		follow(path << 1 | __builtin_parity(path), BITS);
	return 0;
}
