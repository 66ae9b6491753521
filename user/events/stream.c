#include "events/stream.h"

#include <stdarg.h>

#include "util/clock.h"

struct stream *stream_new(void)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->catalog = catalog_new();
	return stream;
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	catalog_free(stream->catalog);
	vec_free(&stream->sinks);
	free(stream);
}

void stream_add_sink(struct stream *stream, struct sink sink)
{
	vec_push(&stream->sinks, sink);
}

void stream_emit(struct stream *stream, const struct event *event)
{
	if (event->kind == EVENT_THREAD_NAME)
		catalog_rename_thread(stream->catalog, event->thread, event->thread_name.name);
	vec_each(sink, &stream->sinks)
		sink->consume(sink->self, event);
}

void stream_note(struct stream *stream, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped_free char *text = xvasprintf(format, arguments);
	va_end(arguments);

	stream_emit(stream, &(struct event){
				    .kind = EVENT_NOTE,
				    .time_ns = clock_now_ns(),
				    .note.text = catalog_add_string(stream->catalog, text),
			    });
}
