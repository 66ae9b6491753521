/* Writes JSON. `key` is nullptr in an array and at the top; it is not escaped. */
#pragma once

#include "util/base.h"

struct json {
	FILE *file;
	u32 depth;
	u32 one_line_depth; /* Containers from this depth on take one line. 0 for none. */
	bool has_item;	    /* The innermost container has. */
	u64 arrays;	    /* A bit for each depth. */
};

/* Each of these needs a json_end(). A `line` is written without line breaks. */
void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_object_line(struct json *json, const char *key);
void json_array_line(struct json *json, const char *key);
/* A newline follows the outermost container. */
void json_end(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_number(struct json *json, const char *key, u64 value);
/* null unless it is known. */
void json_number_if(struct json *json, const char *key, bool known, u64 value);
/* An OPTIONAL field of the schema. */
void json_optional(struct json *json, const char *key, u64 field);
/* null unless it is finite. */
void json_real(struct json *json, const char *key, double value);
/* Any bytes: those that are not UTF-8, or that would reorder text, are spelt \xNN. */
void json_string(struct json *json, const char *key, const char *text);
/* null for "". */
void json_string_if(struct json *json, const char *key, const char *text);
