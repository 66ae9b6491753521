/*
 * With -DWORK=name, a library whose frame has -DFRAME_BYTES. Without, a program that loads the
 * two libraries that it is given in turn, each where the other has just been.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "burn.h"

#ifdef WORK
PROBED static void WORK(void)
{
	char frame[FRAME_BYTES];

	__asm__ volatile("" : : "r"(frame) : "memory");
	burn_ms(4);
}

void library_entry(void)
{
	WORK();
	KEEP_FRAME();
}
#else
static inline __attribute__((always_inline)) void *run_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*entry)(void) = dlsym(library, "library_entry");

	entry();
	dlclose(library);
	return entry;
}

PROBED static void *call_first(const char *path)
{
	return run_library(path);
}

PROBED static void *call_second(const char *path)
{
	return run_library(path);
}

int main(int argc, char **argv)
{
	int same_place = 0;

	for (int round = 0; round < 25; round++)
		same_place += call_first(argv[1]) == call_second(argv[2]);
	printf("%d\n", same_place);
	return 0;
}
#endif
