// Functions that end in a virtual call, in a program where the return trampoline is unsafe.
#include <cstdio>
#include <unistd.h>

#include "timed.h"

#define KEPT extern "C" PROBED

constexpr int ROUNDS = 8;
constexpr int NAP_US = 1000;
constexpr int FINISHED = 3;

struct Task {
	virtual int run(int round) = 0;
};

KEPT int naps(Task *task, int round)
{
	return task->run(round);
}

KEPT int throws(Task *task, int round)
{
	return task->run(round);
}

KEPT int comes_back(Task *task, int round)
{
	return task->run(round);
}

KEPT int called_by_pointer(Task *task, int round)
{
	return task->run(round);
}

KEPT int wraps(Task *task, int round)
{
	const int result = naps(task, round);

	asm volatile("");
	return result;
}

struct Nap : Task {
	int run(int round) override
	{
		usleep(NAP_US);
		return round;
	}
};

struct Throw : Task {
	int run(int round) override
	{
		if (round % 2)
			throw round;
		return round;
	}
};

struct Again : Task {
	int run(int round) override
	{
		return round ? comes_back(this, round - 1) : 0;
	}
};

int main()
{
	Nap nap;
	Throw thrower;
	Again again;
	int (*volatile pointer)(Task *, int) = called_by_pointer;
	int sum = 0;

	for (int round = 0; round < ROUNDS; round++) {
		sum += wraps(&nap, round) + comes_back(&again, 2) + pointer(&nap, round);
		try {
			sum += throws(&thrower, round);
		} catch (int) {
			sum++;
		}
	}
	std::printf("%d\n", sum);
	return FINISHED;
}
