/* How the exports spell what events refer to. */
#pragma once

#include "events/catalog.h"
#include "output/json/writer.h"
#include "util/vec.h"

/* The catalog's strings as text_printable() spells them, each worked out once. */
struct names {
	const struct catalog *catalog;
	VEC(char *) by_string;
};

/* Valid until names_free(). */
const char *names_text(struct names *names, u32 string);
/* The same, but "[unknown]" for no string. */
const char *names_or_unknown(struct names *names, u32 string);
void names_free(struct names *names);

/* "native", "kernel", "c2", ... */
const char *frame_kind_name(u64 kind);
/* "user", "kernel", "java", ... */
const char *sample_state_name(u64 state);
/* "runqueue", "throttled", "lock", ... */
const char *wait_kind_name(u64 kind);
/* An array of the names of phases, the outermost first. */
void json_nest(struct json *json, const struct catalog *catalog, u32 nest);
