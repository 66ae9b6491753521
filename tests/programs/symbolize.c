/*
 * Prints what user/binary knows of addresses: `symbolize FILE [ROOT]`, with one hexadecimal
 * address a line as input. Each answer is a line of tab-separated frames, innermost first.
 */
#include <fcntl.h>

#include "binary/source_lines.h"

static void print_frames(struct binary *binary, u64 address)
{
	struct source_frame frames[MAX_INLINE_DEPTH] = {};
	size_t count = source_frames_at(binary, address, frames, ARRAY_SIZE(frames));
	const struct symbol *symbol = binary_function_at(binary, address);

	for (size_t i = 0; i < MAX(count, 1); i++)
		printf("%s%s %s:%u", i ? "\t" : "",
		       frames[i].function
			       ?: symbol ? symbol->name
					 : "?",
		       lbasename(frames[i].file ?: "?"), frames[i].line);
	putchar('\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	scoped_fd fd = open(argv[1], O_RDONLY);
	struct error err;
	struct binary *binary = binary_open(fd, argv[1], argv[2], &err);
	char line[32];

	while (binary && fgets(line, sizeof(line), stdin))
		print_frames(binary, strtoull(line, nullptr, 16));
	binary_close(binary);
	return !binary;
}
