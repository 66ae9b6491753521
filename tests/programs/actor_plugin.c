/* A library for actor.c, whose constructor calls plugin_work() three times. */
#include <unistd.h>

#include "actor.h"

PROBED void plugin_work(void)
{
	sink += getppid();
}

void plugin_repeat(long count)
{
	for (long i = 0; i < count; i++)
		plugin_work();
}

void plugin_spin(long ms)
{
	burn_ms(ms);
}

__attribute__((constructor)) static void start(void)
{
	plugin_repeat(3);
}
