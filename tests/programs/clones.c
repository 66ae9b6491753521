/* Functions that gcc splits, clones, aliases and inlines. */
#include <stdio.h>

#include "timed.h"

#define ROUNDS 100

struct pair {
	long unused, value;
};

static volatile long sink;
static volatile int opaque_zero;

PROBED static void effect(long value)
{
	sink += value;
}

#define LONG_BODY(x) (effect(x), effect((x) + 1), effect((x) + 2), effect((x) + 3), effect((x) + 4))

/* Each becomes a quick test and a .part. */
int split(int x)
{
	if (__builtin_expect(x < 0, 1))
		return 0;
	LONG_BODY(x), LONG_BODY(x), LONG_BODY(x);
	return x;
}

int split_recursive(int depth)
{
	if (__builtin_expect(depth < 0, 1))
		return 0;
	LONG_BODY(depth), LONG_BODY(depth), LONG_BODY(depth);
	if (depth)
		split_recursive(depth - 1);
	LONG_BODY(depth);
	return depth;
}

static int (*volatile split_pointer)(int) = split;
static int (*volatile split_recursive_pointer)(int) = split_recursive;

/* Its first argument is always 7, so the second arrives in the first one's register. */
__attribute__((noinline)) static void specialised(int constant, int varying)
{
	effect(constant);
	effect(varying);
}

/* It is passed the member instead of the pointer. */
__attribute__((noinline)) static void scalarised(const struct pair *pair)
{
	effect(pair->value);
}

PROBED __attribute__((cold)) static void complain(int x)
{
	effect(x);
}

PROBED static void with_cold_branch(int x)
{
	if (x % 10 == 0) {
		complain(x);
		complain(x + 1);
	}
	effect(x);
	effect(x);
}

PROBED void original(void)
{
	effect(1);
}

void nickname(void) __attribute__((alias("original")));

PROBED static void chosen_implementation(void)
{
	effect(2);
}

PROBED static void other_implementation(void)
{
	effect(3);
}

PROBED static void (*choose(void))(void)
{
	return opaque_zero ? other_implementation : chosen_implementation;
}

void indirect(void) __attribute__((ifunc("choose")));

__attribute__((always_inline)) static inline void never_outlined(int x)
{
	effect(x * 3);
}

__attribute__((always_inline)) static inline void sometimes_inlined(int x)
{
	effect(x * 5);
}

static void (*volatile sometimes_inlined_pointer)(int) = sometimes_inlined;

PROBED static void inlining_caller(int x)
{
	never_outlined(x);
	sometimes_inlined(x);
	effect(x);
}

PROBED static void call_scalarised(const struct pair *pair)
{
	scalarised(pair);
}

int main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		split_pointer(-1);
		split_pointer(i);
		split(i + opaque_zero);
		split_recursive_pointer(3);
		specialised(7, i % 2);
		call_scalarised(&(struct pair){ 0, i });
		with_cold_branch(i);
		original();
		nickname();
		indirect();
		inlining_caller(i);
		sometimes_inlined_pointer(i);
	}
	printf("%ld\n", sink);
	return 0;
}
