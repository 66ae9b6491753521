/* Matches what a user calls a function against what compilers call it. */
#pragma once

#include "binary/binary.h"

/* What a compiler's suffix, such as ".isra.0", says about a symbol. */
enum clone_kind {
	CLONE_NONE,
	CLONE_RENAMED,	    /* Only its name is different. */
	CLONE_RESIGNATURED, /* Its arguments and result may be. */
	CLONE_PART,	    /* The same, and it is the rest of a function after a quick test. */
	CLONE_COLD,	    /* Unlikely branches: it is jumped to, and never called. */
};

/* Also stores the length of the name without its suffixes. */
enum clone_kind clone_kind_of(const char *symbol_name, bool is_go, size_t *length);

struct name_pattern;

struct name_pattern *name_pattern_new(const char *text);
void name_pattern_free(struct name_pattern *pattern); /* Accepts nullptr. */

bool name_pattern_has_wildcard(const struct name_pattern *pattern);
bool name_pattern_has_parameters(const struct name_pattern *pattern);
/* The VERSION of NAME@VERSION, or nullptr. It plays no part in name_pattern_matches(). */
const char *name_pattern_version(const struct name_pattern *pattern);

/* Clones of a function match as it does. Few of the names that do not match get demangled. */
bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol_name, bool is_go);

/* The name of the phase that a matching symbol belongs to. The caller frees it. */
char *name_pattern_title(const struct name_pattern *pattern, const char *symbol_name, bool is_go);

/* A demangled name without template arguments, ABI tags or spaces. The caller frees it. */
char *name_simplified(const char *name);
