#include "serve/http.h"

#include <malloc.h>

#include <microhttpd.h>

#include "serve/render.h"
#include "util/clock.h"

constexpr int MAX_CONNECTIONS = 32;
constexpr int MAX_REQUEST_BYTES = 16 * 1024;
constexpr int IDLE_SECONDS = 10;
constexpr int DEFAULT_PROFILE_SECONDS = 30;
/* Samples reach the window at the engine's next tick. */
constexpr u64 DELIVERY_NS = 300 * NS_PER_MS;
/* Drawing the page holds up the engine, so it is drawn no more often than this. */
constexpr u64 PAGE_LIFETIME_NS = 2 * NS_PER_S;

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define BEARER "Bearer "

/* A request for a profile, which waits while its seconds pass. */
struct waiting {
	struct MHD_Connection *connection;
	u64 since_ns, until_ns;
	bool suspended;
};

struct body {
	char *bytes;
	size_t size;
};

struct http {
	const struct listener *listener;
	struct http_content content;
	struct MHD_Daemon *daemon;
	VEC(struct waiting) waiting;
	struct body page;
	u64 page_ns;
};

static enum MHD_Result respond(struct MHD_Connection *connection, u32 status, const char *type,
			       struct body body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(body.size, body.bytes, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
					"Basic realm=\"phasetrace\"");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result say(struct MHD_Connection *connection, u32 status, const char *sentence)
{
	scoped_free char *line = xasprintf("%s\n", sentence);

	return respond(connection, status, PLAIN_TEXT, (struct body){ line, strlen(line) });
}

static enum MHD_Result serve_metrics(struct http *http, struct MHD_Connection *connection)
{
	scoped_free struct body body = {};
	FILE *out = open_memstream(&body.bytes, &body.size);

	metrics_write(http->content.metrics, out);
	fclose(out);
	return respond(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", body);
}

static bool render(struct http *http, struct period period, const struct format *format,
		   struct body *body, struct error *err)
{
	FILE *out = open_memstream(&body->bytes, &body->size);
	bool rendered = window_render(http->content.window, period, format, out, err);

	fclose(out);
	/* A report's memory is many times what we otherwise need. */
	malloc_trim(0);
	return rendered;
}

static enum MHD_Result serve_page(struct http *http, struct MHD_Connection *connection)
{
	struct error err;

	if (!http->page.bytes) {
		if (!render(http, WHOLE_WINDOW, &html_format, &http->page, &err)) {
			free(take(http->page.bytes));
			return say(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, err.what);
		}
		http->page_ns = clock_now_ns();
	}
	return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8", http->page);
}

static enum MHD_Result begin_profile(struct http *http, struct MHD_Connection *connection)
{
	const char *text =
		MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
	u64 most = http->content.window_ns / NS_PER_S, now_ns = clock_now_ns();
	char *end = "";
	u64 seconds = text ? strtoull(text, &end, 10) : MIN(DEFAULT_PROFILE_SECONDS, most);

	if (*end || !seconds || seconds > most) {
		scoped_free char *remedy = xasprintf(
			"`seconds` takes a whole number from 1 to %llu, which --window sets.",
			most);

		return say(connection, MHD_HTTP_BAD_REQUEST, remedy);
	}
	vec_push(&http->waiting,
		 (struct waiting){ connection, now_ns, now_ns + seconds * NS_PER_S, true });
	MHD_suspend_connection(connection);
	return MHD_YES;
}

static struct waiting *waiting_for(struct http *http, const struct MHD_Connection *connection)
{
	vec_each(waiting, &http->waiting)
		if (waiting->connection == connection)
			return waiting;
	return nullptr;
}

static enum MHD_Result serve_profile(struct http *http, struct MHD_Connection *connection)
{
	const struct waiting *waiting = waiting_for(http, connection);
	scoped_free struct body body = {};
	struct error err;

	if (!waiting)
		return begin_profile(http, connection);
	if (!render(http, (struct period){ waiting->since_ns, waiting->until_ns }, &pprof_format,
		    &body, &err))
		return say(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, err.what);
	return respond(connection, MHD_HTTP_OK, "application/octet-stream", body);
}

/* A browser can give the token only as a password. */
static bool is_authorised(const struct http *http, struct MHD_Connection *connection)
{
	const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							 MHD_HTTP_HEADER_AUTHORIZATION);
	char *password = nullptr;

	if (header && text_starts(header, BEARER))
		return listener_accepts_token(http->listener, header + strlen(BEARER));
	MHD_free(MHD_basic_auth_get_username_password(connection, &password));

	bool accepted = listener_accepts_token(http->listener, password);

	MHD_free(password);
	return accepted;
}

static enum MHD_Result on_request(void *self, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **state)
{
	struct http *http = self;
	const char *host =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);

	if (!listener_accepts_host(http->listener, host))
		return say(connection, MHD_HTTP_FORBIDDEN,
			   "On loopback, ask for localhost or a loopback address.");
	if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
		return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.");
	if (text_equal(path, "/healthz"))
		return say(connection, MHD_HTTP_OK, "ok");
	if (!is_authorised(http, connection))
		return say(connection, MHD_HTTP_UNAUTHORIZED,
			   "Give the token as a bearer token or a password.");
	if (text_equal(path, "/metrics"))
		return serve_metrics(http, connection);
	if (text_equal(path, "/debug/pprof/profile"))
		return serve_profile(http, connection);
	if (text_equal(path, "/"))
		return serve_page(http, connection);
	return say(connection, MHD_HTTP_NOT_FOUND,
		   "There are /, /metrics, /debug/pprof/profile and /healthz.");
}

static void on_request_end(void *self, struct MHD_Connection *connection, void **state,
			   enum MHD_RequestTerminationCode reason)
{
	struct http *http = self;
	struct waiting *waiting = waiting_for(http, connection);

	if (waiting)
		vec_remove(&http->waiting, waiting);
}

struct http *http_start(struct listener *listener, struct http_content content, struct error *err)
{
	struct http *http = xmalloc(sizeof(*http));

	*http = (struct http){ listener, content };
	http->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, on_request, http,
		MHD_OPTION_LISTEN_SOCKET, take_fd(&listener->fd), MHD_OPTION_CONNECTION_LIMIT,
		MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED,
		on_request_end, http, MHD_OPTION_END);
	if (http->daemon)
		return http;
	error_set(err, 0, "cannot start the HTTP server on %s", listener->url);
	free(http);
	return nullptr;
}

static void resume_until(struct http *http, u64 time_ns)
{
	vec_each(waiting, &http->waiting) {
		if (waiting->suspended && waiting->until_ns <= time_ns) {
			waiting->suspended = false;
			MHD_resume_connection(waiting->connection);
		}
	}
}

void http_stop(struct http *http)
{
	if (!http)
		return;
	resume_until(http, UINT64_MAX);
	MHD_stop_daemon(http->daemon);
	vec_free(&http->waiting);
	free(http->page.bytes);
	free(http);
}

int http_fd(const struct http *http)
{
	return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

void http_run(void *self)
{
	struct http *http = self;
	u64 now_ns = clock_now_ns();
	MHD_UNSIGNED_LONG_LONG wait_ms;

	if (now_ns - http->page_ns > PAGE_LIFETIME_NS)
		free(take(http->page.bytes));
	resume_until(http, now_ns - DELIVERY_NS);
	/* Its epoll is edge-triggered, so leftover work will not make it readable again. */
	for (int turn = 0; turn < MAX_CONNECTIONS; turn++)
		if (!MHD_run(http->daemon) || !MHD_get_timeout(http->daemon, &wait_ms) || wait_ms)
			break;
}
