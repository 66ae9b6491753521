/* requests COUNT: of 200 requests, one waits for a lock and one takes a costly branch. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "timed.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, taken;

PROBED void compute(long us)
{
	int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + us * 1000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 2000; i++)
			;
}

PROBED int look_up_session(void)
{
	return pthread_mutex_lock(&lock) + pthread_mutex_unlock(&lock);
}

PROBED int recompile_template(void)
{
	compute(5000);
	return 0;
}

PROBED int handle_request(long number)
{
	look_up_session();
	compute(100);
	return number % 200 == 150 ? recompile_template() + 1 : 0;
}

static void *expire_sessions(void *unused)
{
	pthread_setname_np(pthread_self(), "janitor");
	while (!sem_wait(&wanted)) {
		pthread_mutex_lock(&lock);
		sem_post(&taken);
		pause_us(8000);
		pthread_mutex_unlock(&lock);
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t janitor;

	sem_init(&wanted, 0, 0);
	sem_init(&taken, 0, 0);
	pthread_create(&janitor, nullptr, expire_sessions, nullptr);
	for (long number = 0; number < strtol(argv[1], nullptr, 10); number++) {
		if (number % 200 == 50) {
			sem_post(&wanted);
			sem_wait(&taken);
		}
		handle_request(number);
	}
	return 0;
}
