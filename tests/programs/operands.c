/* Arguments, results and probe points for ad hoc phases. Everything happens ROUNDS times. */
#define _SDT_HAS_SEMAPHORES 1
#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "timed.h"

#define ROUNDS 12
#define GARBAGE 0x1234567800000000L
#define SEMAPHORE(name) \
	__attribute__((section(".probes"), used)) volatile unsigned short app_##name##_semaphore

SEMAPHORE(job__begin);
SEMAPHORE(job__end);
SEMAPHORE(announce);

struct request {
	long id;
	short kind;
	const char *title;
	struct request *parent;
};

static volatile long sink;
static int queue[2];
int shift = 5;
int table[ROUNDS];

PROBED int takes_int(int worker, int items)
{
	sink += worker;
	return -items;
}

PROBED long takes_long(long size)
{
	return size;
}

PROBED void takes_eight(int a, int b, int c, int d, int e, int f, int g, const char *h)
{
	sink += a + b + c + d + e + f + g + *h;
}

PROBED void takes_request(const struct request *request)
{
	sink += request->id;
}

PROBED int slow_when_odd(int round, long tag)
{
	if (round % 2)
		pause_us(30000);
	return -round;
}

PROBED void open_section(int round)
{
	sink += round;
}

PROBED int close_section(int round)
{
	return round;
}

PROBED void enqueue(long job)
{
	sink += write(queue[1], &job, sizeof(job));
}

PROBED void dequeue(int ignored, long job)
{
	sink += job;
}

static void *consume(void *unused)
{
	for (long job; read(queue[0], &job, sizeof(job)) == sizeof(job);)
		dequeue(0, job);
	return nullptr;
}

/* The compiler describes these arguments as a register, a constant, a global and an element. */
PROBED void run_job(long round, const int *items)
{
	if (app_job__begin_semaphore)
		STAP_PROBE4(app, job__begin, (int)-round, 42, shift, items[round]);
	sink++;
	if (app_job__end_semaphore)
		STAP_PROBE2(app, job__end, "finished", round % 2);
}

/* The probe's nop is the only instruction here that the kernel emulates. */
PROBED void announce(void)
{
	sink++;
	STAP_PROBE(app, announce);
	sink++;
}

static void run_round(int round)
{
	/* The ABI leaves the upper half of an int's register undefined. */
	long (*volatile as_longs)(long, long) = (long (*)(long, long))(void (*)(void))takes_int;
	struct request parent = { .id = 77 };

	as_longs(GARBAGE | round % 3, GARBAGE | 10);
	takes_long(round % 2 ? 5000000000 : 5);
	takes_eight(0, 0, 0, 0, 0, 0, round % 2, "eighth");
	takes_request(&(struct request){ round, -2, round % 3 ? "read" : "write", &parent });
	open_section(round);
	close_section(round);
	table[round] = 3;
	run_job(round, table);
	announce();
}

int main(int argc, char **argv)
{
	pthread_t consumer;

	if (pipe(queue) != 0)
		return 1;
	for (int round = 0; round < ROUNDS; round++) {
		run_round(round);
		/* The keys differ in their upper halves alone if there is an argument. */
		enqueue(argc > 1 ? (long)round << 32 : round);
	}
	for (int round = 0; round < 4; round++)
		slow_when_odd(round, 99);
	close(queue[1]);
	pthread_create(&consumer, nullptr, consume, nullptr);
	pthread_join(consumer, nullptr);
	return 0;
}
