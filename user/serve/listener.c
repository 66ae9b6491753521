#include "serve/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>

constexpr int BACKLOG = 64;
constexpr int LEAST_TOKEN_BYTES = 16;

/* Cuts "HOST:PORT" or "[HOST]:PORT" in two. Returns the host; the port may be nullptr. */
static char *split_address(char *address, char **port)
{
	char *bracket = address[0] == '[' ? strchr(address, ']') : nullptr;

	*port = strrchr(bracket ?: address, ':');
	if (*port)
		*(*port)++ = '\0';
	if (!bracket || bracket[1])
		return address;
	*bracket = '\0';
	return address + 1;
}

static bool is_loopback(const char *host)
{
	struct in_addr v4;
	struct in6_addr v6;

	return !strcasecmp(host, "localhost") ||
	       (inet_pton(AF_INET, host, &v4) == 1 &&
		ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) ||
	       (inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6));
}

static bool bind_socket(struct listener *listener, const struct addrinfo *found)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 ||
	    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener->fd, found->ai_addr, found->ai_addrlen) ||
	    listen(listener->fd, BACKLOG) ||
	    getsockname(listener->fd, (struct sockaddr *)&bound, &size) ||
	    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		return false;
	listener->url = xasprintf(found->ai_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s",
				  host, port);
	return true;
}

static bool check_token(const struct listener *listener, const char *address, struct error *err)
{
	if (listener->token ? strlen(listener->token) >= LEAST_TOKEN_BYTES : listener->is_loopback)
		return true;
	if (listener->token)
		error_set(err, 0, "the token is shorter than %d characters", LEAST_TOKEN_BYTES);
	else
		error_set(err, 0, "%s is open to other hosts, and so needs a token", address);
	return error_advise(err, "put a long random one in --token-file or PHASETRACE_TOKEN");
}

bool listener_open(struct listener *listener, const char *address, const char *token,
		   struct error *err)
{
	scoped_free char *copy = xstrdup(address);
	char *port, *host = split_address(copy, &port);
	const struct addrinfo wanted = { AI_NUMERICHOST | AI_NUMERICSERV | AI_PASSIVE,
					 .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;

	*listener = (struct listener){ -1, is_loopback(host),
				       .token = token ? xstrdup(token) : nullptr };
	if (!port || !*port || strtoul(port, nullptr, 10) > UINT16_MAX ||
	    getaddrinfo(!strcasecmp(host, "localhost") ? "127.0.0.1"
			: *host			       ? host
						       : nullptr,
			port, &wanted, &found)) {
		error_set(err, 0, "'%s' is not an address to listen on", address);
		return error_advise(err, "write it like 127.0.0.1:9747 or [::1]:9747");
	}

	bool listening = check_token(listener, address, err) &&
			 (bind_socket(listener, found) ||
			  error_set(err, errno, "cannot listen on %s", address) ||
			  error_advise(err, "choose another with --listen"));

	freeaddrinfo(found);
	return listening;
}

void listener_close(struct listener *listener)
{
	drop_fd(&listener->fd);
	free(listener->url);
	free(listener->token);
}

bool listener_accepts_host(const struct listener *listener, const char *host)
{
	scoped_free char *copy = xstrdup(host ?: "localhost");
	char *port;

	return !listener->is_loopback || is_loopback(split_address(copy, &port));
}

bool listener_accepts_token(const struct listener *listener, const char *offered)
{
	if (!listener->token || !offered)
		return !listener->token;

	size_t length = strlen(listener->token), offered_length = strlen(offered);
	volatile u8 difference = length != offered_length;

	/* The time taken must not tell how much of it was right. */
	for (size_t i = 0; i < offered_length; i++)
		difference |= offered[i] ^ listener->token[i % length];
	return !difference;
}
