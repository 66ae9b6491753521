#pragma once

#include "output/format.h"
#include "serve/window.h"

/* Writes a report of the window's events in a period. */
bool window_render(struct window *window, struct period period, const struct format *format,
		   FILE *out, struct error *err);
