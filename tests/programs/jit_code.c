/*
 * jit_code file|stale|fifo|symlink MS [TARGET]: runs generated code at one address, and prints the
 * path of its perf map. That is a file in which the code is named and renamed, one from a minute
 * ago, a FIFO, or a symlink to a TARGET that names it. With AWAIT_START set, it waits for input.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "burn.h"

/* push %rbp; mov %rsp, %rbp; mov $20000, %eax; 1: dec %eax; jnz 1b; call *%rdi; leave; ret */
static const unsigned char machine_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xb8, 0x20, 0x4e, 0,   0,
					      0xff, 0xc8, 0x75, 0xfc, 0xff, 0xd7, 0xc9, 0xc3 };

PROBED static void helper(void)
{
	burn_steps(BURN_STEPS / 4);
}

PROBED static void run_generated(void (*code)(void (*)(void)), int ms)
{
	for_cpu_ms(ms)
		code(helper);
}

static void name_code(const char *path, void *code, const char *name)
{
	FILE *map = fopen(path, "a");

	if (!map)
		abort();
	fprintf(map, "not a line\n\n%lx %zx %s\r\n", (long)code, sizeof(machine_code), name);
	fclose(map);
}

int main(int argc, char **argv)
{
	void *code = mmap(nullptr, sizeof(machine_code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	puts(path);
	unlink(path);
	memcpy(code, machine_code, sizeof(machine_code));
	if (strcmp(argv[1], "fifo") == 0) {
		mkfifo(path, S_IRUSR);
	} else if (strcmp(argv[1], "stale") == 0) {
		name_code(path, code, "earlier");
		utime(path, &(struct utimbuf){ .modtime = time(nullptr) - 60 });
	} else if (strcmp(argv[1], "symlink") == 0) {
		name_code(argv[3], code, "secret");
		if (symlink(argv[3], path))
			return 1;
	} else {
		name_code(path, code, "JS:first tier");
		run_generated(code, atoi(argv[2]));
		name_code(path, code, "JS:second;\033[2J");
	}
	if (getenv("AWAIT_START")) {
		fflush(stdout);
		getchar();
	}
	run_generated(code, atoi(argv[2]));
	return 0;
}
