/* A place in a program, as the user writes it. */
#pragma once

#include "binary/usdt.h"
#include "probe/syntax/name_pattern.h"
#include "util/error.h"

enum point_kind {
	POINT_ENTRY,  /* FUNCTION, or 0xOFFSET where a function begins. */
	POINT_RETURN, /* FUNCTION%return */
	POINT_INSIDE, /* FUNCTION+OFFSET */
	POINT_USDT,   /* usdt:PROVIDER:NAME */
};

struct point {
	enum point_kind kind;
	char *object; /* Or nullptr. */
	char *text;   /* FUNCTION, 0xOFFSET or usdt:PROVIDER:NAME. */
	/* nullptr for USDT, and for 0xOFFSET. */
	struct name_pattern *function;
	u64 file_offset;
	u64 inner_offset;
	char *provider;
	char *probe;
};

/* Free it even if this fails. */
bool point_parse(struct point *point, const char *text, struct error *err);
void point_free(struct point *point);

/* Whether the point's OBJECT stands for this file. */
bool point_searches(const struct point *point, struct binary *binary);
bool point_is_probe(const struct point *point, const struct usdt_probe *probe);
