#include "serve/render.h"

constexpr int WORST_CYCLES = 3;

struct rendering {
	const struct format *format;
	struct output output;
};

static void consume(void *self, const struct event *event)
{
	struct rendering *rendering = self;

	format_consume(rendering->format, &rendering->output, event);
}

bool window_render(struct window *window, struct period period, const struct format *format,
		   FILE *out, struct error *err)
{
	struct stream *stream = stream_new();
	struct rendering rendering = { format, { out, stream->catalog } };
	struct output *output = &rendering.output;

	if (format->analysed)
		output->analysis = analysis_new(
			stream->catalog,
			(struct cycle_options){ format->every_cycle, .worst_count = WORST_CYCLES });
	if (format->begin)
		format->begin(output);
	stream_add_sink(stream, (struct sink){ consume, &rendering });

	bool replayed = window_replay(window, period, stream, err);

	if (replayed)
		format_finish(format, output);
	if (format->release)
		format->release(output);
	analysis_free(output->analysis);
	stream_free(stream);
	return replayed;
}
