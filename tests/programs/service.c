/* Answers each line "COUNT MICROSECONDS NAME" with the times of that many calls of handle(). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timed.h"

PROBED int handle(long us, const char *name)
{
	return pause_us(us) < 0;
}

int main(void)
{
	char line[256];

	puts("ready");
	while (!fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		char *rest;
		long count = strtol(line, &rest, 10), us = strtol(rest, &rest, 10);

		rest[strcspn(rest, "\n")] = '\0';
		while (count--) {
			int64_t start = now_ns();

			handle(us, rest + 1);
			printf("%ld ", now_ns() - start);
		}
		putchar('\n');
	}
	return 0;
}
