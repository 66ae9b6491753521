/* excess descend|overlap|inline COUNT: has that many calls or keys open at once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

static volatile long sink;

PROBED void descend(const char *name, long level, long levels)
{
	char inner[32];

	snprintf(inner, sizeof(inner), "level %ld", level + 1);
	if (level < levels)
		descend(inner, level + 1, levels);
	sink++;
}

PROBED void begin(long key)
{
	sink += key;
}

PROBED void end(long key)
{
	sink -= key;
}

static void overlap(long count)
{
	for (long key = 1; key <= count; key++)
		begin(key);
	for (long key = count; key; key--)
		end(key);
}

static void recurse(long levels);

#define INLINED(name, inner)                                                \
	static inline __attribute__((always_inline)) void name(long levels) \
	{                                                                   \
		inner(levels);                                              \
		sink++;                                                     \
	}

INLINED(ninth, recurse)
INLINED(eighth, ninth)
INLINED(seventh, eighth)
INLINED(sixth, seventh)
INLINED(fifth, sixth)
INLINED(fourth, fifth)
INLINED(third, fourth)
INLINED(second, third)
INLINED(first, second)

/* Each real frame stands for ten. */
PROBED static void recurse(long levels)
{
	if (levels)
		first(levels - 1);
	else
		burn_ms(200);
}

int main(int argc, char **argv)
{
	long count = strtol(argv[2], nullptr, 10);

	if (strcmp(argv[1], "descend") == 0)
		descend("level 1", 1, count);
	else if (strcmp(argv[1], "overlap") == 0)
		overlap(count);
	else
		recurse(count);
	return 0;
}
