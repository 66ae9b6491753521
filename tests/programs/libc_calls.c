/* Calls two of libc's IFUNCs as often as its argument says. */
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	size_t (*volatile length)(const char *) = strlen;
	void *(*volatile copy)(void *, const void *, size_t) = memcpy;
	char first;

	for (long left = strtol(argv[1], nullptr, 10); left; left--)
		copy(&first, argv[1], length(argv[1]) > 0);
	return 0;
}
