/* A phase as the user writes it. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

struct phase_spec {
	char *text;	  /* As written, for messages. */
	char *name;	  /* NAME, or nullptr. */
	char *items_name; /* The title of its work-item row, or nullptr if it counts none. */
	u64 slow_ns;	  /* Calls this long are reported one by one; 0 for none. */
	bool is_cycle;
	bool is_labelled; /* Its spans take their names from the target. */
	bool has_object;  /* It names the file to look in. */
	struct phase_points *points;
};

struct phase_specs {
	struct phase_spec *items;
	size_t count;
	size_t capacity;
};

/* Both append to `specs`. A file holds one phase a line, and comments. */
bool phase_specs_parse(struct phase_specs *specs, const char *text, struct error *err);
bool phase_specs_read(struct phase_specs *specs, const char *path, struct error *err);

/* Marks the phase that has this name or text as the cycle, or else adds `text` as one. */
bool phase_specs_set_cycle(struct phase_specs *specs, const char *text, struct error *err);
/* Whether it is a function, of which nothing is read but the time. */
bool phase_is_plain(const struct phase_spec *spec);
void phase_specs_free(struct phase_specs *specs);
