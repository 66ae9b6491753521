#include "output/json/writer.h"

#include <ctype.h>
#include <math.h>

#include "events/event.h"
#include "util/text.h"

constexpr int INDENT = 2;

static void put(struct json *json, const char *text)
{
	fputs_unlocked(text, json->file);
}

static bool on_one_line(const struct json *json)
{
	return json->one_line_depth && json->depth >= json->one_line_depth;
}

static void break_line(struct json *json)
{
	putc_unlocked('\n', json->file);
	for (u32 i = 0; i < json->depth * INDENT; i++)
		putc_unlocked(' ', json->file);
}

static void begin_item(struct json *json, const char *key)
{
	if (json->has_item)
		put(json, on_one_line(json) ? ", " : ",");
	if (json->depth && !on_one_line(json))
		break_line(json);
	if (key) {
		putc_unlocked('"', json->file);
		put(json, key);
		put(json, "\": ");
	}
	json->has_item = true;
}

static void begin_container(struct json *json, const char *key, bool array, bool one_line)
{
	begin_item(json, key);
	putc_unlocked(array ? '[' : '{', json->file);
	json->arrays = json->arrays << 1 | array;
	json->has_item = false;
	json->depth++;
	if (one_line && !json->one_line_depth)
		json->one_line_depth = json->depth;
}

void json_object(struct json *json, const char *key)
{
	begin_container(json, key, false, false);
}

void json_array(struct json *json, const char *key)
{
	begin_container(json, key, true, false);
}

void json_object_line(struct json *json, const char *key)
{
	begin_container(json, key, false, true);
}

void json_array_line(struct json *json, const char *key)
{
	begin_container(json, key, true, true);
}

void json_end(struct json *json)
{
	bool breaks = json->has_item && !on_one_line(json);

	if (json->one_line_depth == json->depth--)
		json->one_line_depth = 0;
	if (breaks)
		break_line(json);
	putc_unlocked(json->arrays & 1 ? ']' : '}', json->file);
	json->arrays >>= 1;
	json->has_item = json->depth > 0;
	if (!json->depth)
		putc_unlocked('\n', json->file);
}

void json_null(struct json *json, const char *key)
{
	begin_item(json, key);
	put(json, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_item(json, key);
	put(json, value ? "true" : "false");
}

void json_number(struct json *json, const char *key, u64 value)
{
	char digits[sizeof("18446744073709551615")] = "";
	char *first = digits + sizeof(digits) - 1;

	/* Several times faster than fprintf(), and big reports are mostly numbers. */
	do
		*--first = '0' + value % 10;
	while (value /= 10);
	begin_item(json, key);
	put(json, first);
}

void json_number_if(struct json *json, const char *key, bool known, u64 value)
{
	if (known)
		json_number(json, key, value);
	else
		json_null(json, key);
}

void json_optional(struct json *json, const char *key, u64 field)
{
	json_number_if(json, key, field, present_value(field));
}

void json_real(struct json *json, const char *key, double value)
{
	if (!isfinite(value)) {
		json_null(json, key);
	} else if (value >= 0 && value < 0x1p63 && value == floor(value)) {
		json_number(json, key, value);
	} else {
		begin_item(json, key);
		fprintf(json->file, "%.15g", value);
	}
}

static void put_escaped(struct json *json, u8 byte)
{
	if (byte == '"' || byte == '\\')
		putc_unlocked('\\', json->file);
	if (isascii(byte) && iscntrl(byte))
		fprintf(json->file, "\\u%04x", byte);
	else
		putc_unlocked(byte, json->file);
}

/* Returns the end of the run of bytes beyond ASCII. */
static const char *put_unicode(struct json *json, const char *text)
{
	size_t size = 0;

	while (!isascii(text[size]))
		size++;

	scoped_free char *run = xstrndup(text, size);
	scoped_free char *printable = text_printable(run);

	for (const char *at = printable; *at; at++)
		put_escaped(json, *at);
	return text + size;
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_item(json, key);
	putc_unlocked('"', json->file);
	while (*text) {
		if (isascii(*text))
			put_escaped(json, *text++);
		else
			text = put_unicode(json, text);
	}
	putc_unlocked('"', json->file);
}

void json_string_if(struct json *json, const char *key, const char *text)
{
	if (*text)
		json_string(json, key, text);
	else
		json_null(json, key);
}
