#include "capture/event_loop.h"

#include "util/clock.h"
#include "util/vec.h"

struct watch {
	void (*ready)(void *context);
	void *context;
};

struct event_loop {
	int epoll_fd;
	VEC(struct watch) by_fd;
};

struct event_loop *event_loop_new(void)
{
	struct event_loop *loop = xcalloc(1, sizeof(*loop));

	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return loop;
}

void event_loop_free(struct event_loop *loop)
{
	if (!loop)
		return;
	drop_fd(&loop->epoll_fd);
	vec_free(&loop->by_fd);
	free(loop);
}

void event_loop_watch(struct event_loop *loop, int fd, enum watch_mode mode,
		      void (*ready)(void *context), void *context)
{
	struct epoll_event event = { EPOLLIN | (u32)mode, { .fd = fd } };

	*vec_at(&loop->by_fd, fd) = (struct watch){ ready, context };
	epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

void event_loop_wait(struct event_loop *loop, u64 deadline_ns)
{
	u64 now_ns = clock_now_ns();
	int timeout_ms = deadline_ns > now_ns ? howmany(deadline_ns - now_ns, NS_PER_MS) : 0;
	struct epoll_event event;

	/* One at a time, since a callback may close another's descriptor. */
	if (epoll_wait(loop->epoll_fd, &event, 1, timeout_ms) == 1) {
		struct watch watch = loop->by_fd.items[event.data.fd];

		watch.ready(watch.context);
	}
}
