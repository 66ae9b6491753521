/* Functions whose control flow misleads probes. Each is called ROUNDS times, unless noted. */
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "timed.h"

#define ROUNDS 16
#define DEPTH 200
#define NAP_US 1000

static volatile long sink;

PROBED void touch(void *memory)
{
	sink += memory != nullptr;
}

PROBED long recurses(long left)
{
	if (left > 1)
		sink += recurses(left - 1);
	return left;
}

/* The planner cannot see that this one calls itself. */
PROBED long calls_back(long (*again)(long), long left)
{
	sink += again(left);
	return left;
}

static long recurse_unseen(long left)
{
	return left > 1 ? calls_back(recurse_unseen, left - 1) : 0;
}

PROBED long is_even(long number);

PROBED long is_odd(long number)
{
	return number ? is_even(number - 1) : 0;
}

PROBED long is_even(long number)
{
	return number ? is_odd(number - 1) : 1;
}

PROBED long naps(long round)
{
	return pause_us(NAP_US) + round;
}

PROBED long hands_over(long round)
{
	return naps(round + 1);
}

PROBED int hands_to_library(long round)
{
	return usleep(NAP_US);
}

PROBED long hands_to_pointer(long (*next)(long), long round)
{
	return next(round);
}

static long hand_back(long left)
{
	return left ? hands_to_pointer(hand_back, left - 1) : 0;
}

PROBED long switches(long round)
{
	switch (round % 8) {
	case 0:
		touch(nullptr);
		break;
	case 1:
		return sink;
	case 2:
		sink *= 3;
		break;
	case 3:
		touch(&round);
		return 5;
	case 5:
		sink -= round;
		break;
	case 6:
		sink ^= 9;
		break;
	default:
		break;
	}
	return round;
}

PROBED long interprets(const char *code)
{
	static void *const labels[] = { &&add, &&call, &&stop };

	goto *labels[*code++ - '0'];
add:
	sink++;
	goto *labels[*code++ - '0'];
call:
	touch(nullptr);
	goto *labels[*code++ - '0'];
stop:
	return sink;
}

PROBED __attribute__((cold)) void complain(void)
{
	sink--;
}

PROBED long has_cold_part(long round)
{
	if (round % 4 == 0) {
		complain();
		complain();
		return -round;
	}
	touch(nullptr);
	return round;
}

PROBED long moves_sp(long round)
{
	char aligned[64] __attribute__((aligned(64)));

	touch(aligned);
	touch(alloca(round * 16 + 1));
	return round;
}

PROBED long has_alias(long round)
{
	touch(nullptr);
	return round;
}
long alias(long round) __attribute__((alias("has_alias")));

PROBED void never_ends(void)
{
	exit(3);
}

long loops_to_start(long times), joins(long value), joined(long value);
__asm__(".text\n"
	".type loops_to_start, @function\n"
	"loops_to_start: dec %rdi; jg loops_to_start; mov %rdi, %rax; ret\n"
	".size loops_to_start, . - loops_to_start\n"
	".type joins, @function\n"
	"joins: lea 1(%rdi), %rax; jmp 1f\n"
	".size joins, . - joins\n"
	".type joined, @function\n"
	"joined: mov %rdi, %rax; 1: test %rax, %rax; js 2f; inc %rax; 2: ret\n"
	".size joined, . - joined\n");

int main(void)
{
	long total = recurses(DEPTH) + calls_back(recurse_unseen, DEPTH) + is_even(DEPTH - 1);

	total += hand_back(ROUNDS);
	for (long round = 0; round < ROUNDS; round++) {
		total += (hands_over(round) > 0) + hands_to_library(round) + moves_sp(round);
		total += has_cold_part(round) + has_alias(round) + alias(round);
		total += loops_to_start(5) + joins(round) + joined(round);
		total += switches(round) + interprets("01102");
	}
	printf("%ld\n", total);
	never_ends();
}
