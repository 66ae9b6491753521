/* Prints what `phasetrace list` finds, a file at a time. */
#pragma once

#include "binary/usdt.h"
#include "output/json/writer.h"
#include "probe/resolve/resolve.h"

struct file_listing {
	struct binary *binary;
	struct phase_matches functions;
	VEC(struct usdt_probe) probes;
};

void file_listing_print(const struct file_listing *listing, FILE *file);

/* Each adds to an array that is open. */
void file_listing_json_functions(const struct file_listing *listing, struct json *json);
void file_listing_json_probes(const struct file_listing *listing, struct json *json);
