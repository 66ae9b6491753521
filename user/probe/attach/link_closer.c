#include "probe/attach/link_closer.h"

#include <pthread.h>

#include "util/vec.h"

constexpr int MAX_THREADS = 64;
constexpr int MAX_BACKLOG = 256;

struct link_closer {
	pthread_mutex_t lock;
	pthread_cond_t queued;
	pthread_cond_t closed;
	VEC(int) queue;
	VEC(pthread_t) threads;
	size_t open_links; /* Queued, or being closed. */
	bool stopping;
};

struct link_closer *link_closer_new(void)
{
	struct link_closer *closer = xmalloc(sizeof(*closer));

	*closer = (struct link_closer){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
					PTHREAD_COND_INITIALIZER };
	return closer;
}

static void *close_queued(void *context)
{
	struct link_closer *closer = context;

	pthread_mutex_lock(&closer->lock);
	while (closer->queue.count || !closer->stopping) {
		if (!closer->queue.count) {
			pthread_cond_wait(&closer->queued, &closer->lock);
			continue;
		}

		int link = closer->queue.items[--closer->queue.count];

		pthread_mutex_unlock(&closer->lock);
		close(link);
		pthread_mutex_lock(&closer->lock);
		closer->open_links--;
		pthread_cond_signal(&closer->closed);
	}
	pthread_mutex_unlock(&closer->lock);
	return nullptr;
}

void link_closer_close(struct link_closer *closer, int link)
{
	pthread_t thread;

	pthread_mutex_lock(&closer->lock);
	if (closer->open_links >= closer->threads.count && closer->threads.count < MAX_THREADS &&
	    !pthread_create(&thread, nullptr, close_queued, closer))
		vec_push(&closer->threads, thread);
	if (closer->threads.count) {
		vec_push(&closer->queue, link);
		closer->open_links++;
		pthread_cond_signal(&closer->queued);
	} else {
		close(link);
	}
	pthread_mutex_unlock(&closer->lock);
}

static void wait_for_at_most(struct link_closer *closer, size_t open_links)
{
	pthread_mutex_lock(&closer->lock);
	while (closer->open_links > open_links)
		pthread_cond_wait(&closer->closed, &closer->lock);
	pthread_mutex_unlock(&closer->lock);
}

void link_closer_wait(struct link_closer *closer)
{
	wait_for_at_most(closer, 0);
}

void link_closer_catch_up(struct link_closer *closer)
{
	wait_for_at_most(closer, MAX_BACKLOG);
}

void link_closer_free(struct link_closer *closer)
{
	pthread_mutex_lock(&closer->lock);
	closer->stopping = true;
	pthread_cond_broadcast(&closer->queued);
	pthread_mutex_unlock(&closer->lock);
	vec_each(thread, &closer->threads)
		pthread_join(*thread, nullptr);
	vec_free(&closer->threads);
	vec_free(&closer->queue);
	free(closer);
}
