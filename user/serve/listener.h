/* Where the server listens, and whom it answers. */
#pragma once

#include "util/error.h"

struct listener {
	int fd;
	bool is_loopback;
	char *url;   /* With the port that was bound. */
	char *token; /* Or nullptr. */
};

/* `address` is ADDR:PORT or [ADDR]:PORT. Any but a loopback address needs a token. */
bool listener_open(struct listener *listener, const char *address, const char *token,
		   struct error *err);
void listener_close(struct listener *listener);

/*
 * A web page can make a browser send requests to loopback under the page's own host name, and
 * then read the answers. `host` is the request's Host header, or nullptr.
 */
bool listener_accepts_host(const struct listener *listener, const char *host);
/* `offered` may be nullptr. */
bool listener_accepts_token(const struct listener *listener, const char *offered);
