/*
 * under_uprobes SHAPE MS: runs under uprobes of its own, so that what the kernel does to its stack
 * does not depend on any choice of probe sites.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

extern char __executable_start[];

/* The kernel emulates the first one's first instruction, and single-steps the second one's. */
void starts_with_push(void);
void starts_with_sub(void);
__asm__(".text; .type starts_with_push, @function; .p2align 4; starts_with_push: .cfi_startproc;"
	"push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16;"
	"pop %rbx; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc;"
	".size starts_with_push, . - starts_with_push;"
	".type starts_with_sub, @function; .p2align 4; starts_with_sub: .cfi_startproc;"
	"sub $40, %rsp; .cfi_adjust_cfa_offset 40; add $40, %rsp; .cfi_adjust_cfa_offset -40;"
	"ret; .cfi_endproc; .size starts_with_sub, . - starts_with_sub");

static void probe(const void *function, int at_return)
{
	FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
	char text[16];

	if (!type || !fgets(text, sizeof(text), type))
		abort();

	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = atoi(text),
		.config = at_return,
		.uprobe_path = (long)"/proc/self/exe",
		.probe_offset = (long)function - (long)__executable_start,
	};

	fclose(type);
	if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0)
		abort();
}

PROBED static void spin(int ms)
{
	burn_ms(ms);
}

PROBED static void pending(int depth, int ms)
{
	if (depth > 1)
		pending(depth - 1, ms);
	else
		spin(ms);
	KEEP_FRAME();
}

PROBED static void call_often(void (*function)(void), int ms)
{
	for_cpu_ms(ms) {
		for (int i = 0; i < 100; i++)
			function();
	}
}

int main(int argc, char **argv)
{
	void (*function)(void) = strcmp(argv[1], "stepped") ? starts_with_push : starts_with_sub;

	if (strcmp(argv[1], "pending") == 0) {
		probe(pending, 1);
		pending(5, atoi(argv[2]));
	} else {
		probe(function, 0);
		call_often(function, atoi(argv[2]));
	}
	return 0;
}
