/*
 * Throws through functions in every other round. As a library, it offers throw_through(). With
 * -DFROM_HANDLER and -fnon-call-exceptions, a signal handler throws as well.
 */
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <unistd.h>

#include "timed.h"

#define ROUNDS 10

struct Guard {
	~Guard()
	{
		puts("unwound");
	}
};

extern "C" {

PROBED void thrower(long round)
{
	if (round % 2)
		throw std::runtime_error("odd");
}

PROBED long passes(long round)
{
	thrower(round);
	return round + 1;
}

PROBED long cleans_up(long round)
{
	const Guard guard;

	return passes(round);
}

PROBED long catches(long round)
{
	try {
		return cleans_up(round);
	} catch (const std::exception &caught) {
		puts(caught.what());
		return -1;
	}
}

/* It calls nothing, so only a handler can unwind it. */
PROBED long sums(const long *volatile *values, long count)
{
	long sum = 0;

	while (count--)
		sum += **values;
	return sum;
}

PROBED void naps(long us)
{
	usleep(us);
}

void throw_through(long (*through)(void (*)(), long))
{
	for (long round = 0; round < ROUNDS; round++) {
		try {
			through([] { thrower(1); }, round);
		} catch (const std::exception &caught) {
			puts(caught.what());
		}
	}
}
}

static void sum_or_fault(long round)
{
	const long *volatile value = &round;

#ifdef FROM_HANDLER
	struct sigaction action = {};

	action.sa_handler = [](int) { thrower(1); };
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	value = round % 2 ? nullptr : value;
#endif
	try {
		printf("sum %ld\n", sums(&value, 3));
	} catch (const std::exception &caught) {
		puts(caught.what());
	}
}

int main()
{
	for (long round = 0; round < ROUNDS; round++) {
		printf("round %ld\n", catches(round));
		sum_or_fault(round);
		naps(1000);
	}
	return 3;
}
