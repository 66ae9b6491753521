/* The comparison of two runs, in the formats that have one. */
#pragma once

#include "analysis/diff.h"
#include "output/format.h"
#include "output/json/writer.h"

void text_diff(struct output *output, const struct diff *diff);
void json_diff(struct output *output, const struct diff *diff);
/* Writes the keys of json_diff() into an open object. */
void json_diff_keys(struct json *json, const struct diff *diff);
