/* The structs of schema.h, and the same lists as tables for code that handles every kind alike. */
#pragma once

#include "util/base.h"

#include "events/schema.h"
#include "stack_end.h"

#define SCHEMA_MEMBER(type, name) u64 name;
#define SCHEMA_STRUCT(prefix, KIND, name)    \
	struct prefix##name {                \
		KIND##_FIELDS(SCHEMA_MEMBER) \
	};

/* struct def_process, struct def_frame, ... */
#define DEFINITION_STRUCT(number, KIND, name) SCHEMA_STRUCT(def_, KIND, name)
DEFINITION_KINDS(DEFINITION_STRUCT)

/* struct event_sample, struct event_span, ... */
#define EVENT_STRUCT(number, KIND, name) SCHEMA_STRUCT(event_, KIND, name)
EVENT_KINDS(EVENT_STRUCT)

#define DEFINITION_ENUM(number, KIND, name) TYPE_##KIND = number,
/* A field's type. Those from TYPE_STRING on are also the kinds of definition. */
enum field_type {
	TYPE_OPTIONAL = -1,
	TYPE_NUMBER = 0,
	TYPE_STRING = 1,
	DEFINITION_KINDS(DEFINITION_ENUM) TYPE_LIMIT = 16,
};

#define EVENT_ENUM(number, KIND, name) EVENT_##KIND = number,
enum event_kind {
	EVENT_KINDS(EVENT_ENUM) EVENT_LIMIT = 128,
};

constexpr int SCHEMA_MAX_FIELDS = 16;
#define EVENT_MEMBER(number, KIND, name) struct event_##name name;

struct event {
	enum event_kind kind;
	u32 thread;  /* In the catalog, or 0. An event about a process names any of its threads. */
	u64 time_ns; /* CLOCK_MONOTONIC. Events arrive only roughly in this order. */
	union {
		u64 fields[SCHEMA_MAX_FIELDS];
		EVENT_KINDS(EVENT_MEMBER)
	};
	const u64 *values; /* Borrowed for the call. */
	u32 value_count;
};

/* Stores a value in an OPTIONAL field. */
static inline u64 present(u64 value)
{
	return value + 1;
}

/* Reads an OPTIONAL field that is not 0. */
static inline u64 present_value(u64 field)
{
	return field - 1;
}

struct field_schema {
	const char *name;
	enum field_type type;
};

struct kind_schema {
	const char *name;
	const struct field_schema *fields;
	u32 field_count;
};

/* For an event kind, or a kind of definition other than strings. nullptr for any other number. */
const struct kind_schema *schema_of(u64 kind);
