/* A line on the terminal that shows a capture running. It draws nothing elsewhere. */
#pragma once

#include "events/stream.h"

struct progress {
	bool enabled;
	bool drawn;
	u64 start_ns;
	u64 spans;
	u64 samples;
	u64 cycles;
	u64 lost;
};

void progress_begin(struct progress *progress, struct stream *stream);
void progress_draw(struct progress *progress, u64 now_ns);
void progress_erase(struct progress *progress);
