/* Tells the punctuation of a phase from the punctuation inside a function's name. */
#pragma once

#include "util/base.h"

/*
 * The end of the unit that begins at `at`, within `text`: a bracketed or quoted group, a C++
 * operator's name, "::", or else one character. Only the first characters of units can be syntax.
 */
const char *name_unit_end(const char *text, const char *at);

#define name_each_unit(at, text) for (const char *at = (text); *at; at = name_unit_end((text), at))

/* The first unit that is just this character, or nullptr. */
const char *name_find_unit(const char *text, char character);

bool is_word_character(char character);

/* A copy without the spaces at either end. The caller frees it. */
char *copy_trimmed(const char *start, const char *end);
/* The same, and without double quotes around it. */
char *copy_unquoted(const char *start, const char *end);

/* Reads a decimal or 0x number with an optional sign, and moves past it. */
bool take_number(const char **at, s64 *number);
/* Moves past spaces and `word`, if that comes next. */
bool take_word(const char **at, const char *word);
