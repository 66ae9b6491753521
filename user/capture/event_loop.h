/* Calls back when descriptors are readable. Closing one ends its watch. */
#pragma once

#include <sys/epoll.h>

#include "util/base.h"

struct event_loop;

struct event_loop *event_loop_new(void);
void event_loop_free(struct event_loop *loop); /* Accepts nullptr. */

enum watch_mode : u32 {
	WATCH_WHILE_READABLE = 0,
	WATCH_ONCE = EPOLLONESHOT,
	WATCH_WAKEUPS = EPOLLET,
};

void event_loop_watch(struct event_loop *loop, int fd, enum watch_mode mode,
		      void (*ready)(void *context), void *context);

/* Returns after one callback, or at the deadline. */
void event_loop_wait(struct event_loop *loop, u64 deadline_ns);
