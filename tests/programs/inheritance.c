/* Prints what a process inherits, and then copies its input to both outputs. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "timed.h"

PROBED void print_lines(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "r");
	char line[256];

	if (!file)
		abort();
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, prefix, strlen(prefix)))
			fputs(line, stdout);
	fclose(file);
}

static void print_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");

	if (!directory)
		abort();
	for (struct dirent *entry; (entry = readdir(directory));)
		printf("descriptor %s\n", entry->d_name);
	closedir(directory);
}

int main(int argc, char **argv)
{
	static const char *const keys[] = { "SigPnd",	  "ShdPnd",  "SigBlk",
					    "SigIgn",	  "Umask",   "Cap",
					    "NoNewPrivs", "Seccomp", "Cpus_allowed" };

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		print_lines("/proc/self/status", keys[i]);
	print_lines("/proc/self/limits", "");
	print_descriptors();
	printf("niceness %d, group %d, session %d\n", getpriority(PRIO_PROCESS, 0), getpgrp(),
	       getsid(0));
	for (int i = 1; i < argc; i++)
		puts(argv[i]);
	for (char **variable = environ; *variable; variable++)
		puts(*variable);
	for (int byte; (byte = getchar()) != EOF;) {
		putchar(byte);
		fputc(byte, stderr);
	}
	return 0;
}
