/* The read-only HTTP endpoints. They run on the engine's thread, between its other work. */
#pragma once

#include "serve/listener.h"
#include "serve/metrics.h"
#include "serve/window.h"

struct http_content {
	struct metrics *metrics;
	struct window *window;
	u64 window_ns;
};

struct http;

/* Takes over the listener's socket. The rest of it must outlive the server. */
struct http *http_start(struct listener *listener, struct http_content content, struct error *err);
void http_stop(struct http *http); /* Accepts nullptr. */

/* Call http_run() whenever this is readable, and a few times a second. */
int http_fd(const struct http *http);
void http_run(void *http);
