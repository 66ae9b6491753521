#include "probe/syntax/name_syntax.h"

#include <ctype.h>
#include <errno.h>

bool is_word_character(char character)
{
	return isalnum((u8)character) || character == '_';
}

/* 0 unless an operator's name, such as "operator<<", begins here. */
static size_t operator_length(const char *text, const char *at)
{
	/* Longer ones first. */
	static const char *const symbols[] = {
		"delete[]", "new[]", "<=>", "<<=", ">>=", "->*", "()", "[]", "->",
		"<<",	    ">>",    "<=",  ">=",  "==",  "!=",	 "&&", "||", "++",
		"--",	    "+=",    "-=",  "*=",  "/=",  "%=",	 "&=", "|=", "^=",
		"\"\"",	    "<",     ">",   "=",   "+",	  "*",	 "%",  ",",
	};
	const char *symbol = at;

	if (*at != 'o' || (at > text && is_word_character(at[-1])) ||
	    !take_word(&symbol, "operator"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		if (take_word(&symbol, symbols[i]))
			return symbol - at;
	}
	return 0;
}

static const char *group_end(const char *text, const char *at)
{
	size_t depth = 0;

	do {
		size_t skipped = text_starts(at, "->") ? strlen("->") : operator_length(text, at);

		if (!skipped && strchr("(<[{", *at))
			depth++;
		else if (!skipped && strchr(")>]}", *at))
			depth--;
		at += MAX(skipped, 1);
	} while (depth && *at);
	return at;
}

const char *name_unit_end(const char *text, const char *at)
{
	if (strchr("(<[{", *at))
		return group_end(text, at);
	if (*at == '"') {
		const char *quote = strchrnul(at + 1, '"');

		return *quote ? quote + 1 : quote;
	}
	if (text_starts(at, "::"))
		return at + strlen("::");
	return at + (operator_length(text, at) ?: 1);
}

const char *name_find_unit(const char *text, char character)
{
	name_each_unit(at, text) {
		if (*at == character && name_unit_end(text, at) == at + 1)
			return at;
	}
	return nullptr;
}

char *copy_trimmed(const char *start, const char *end)
{
	while (start < end && isspace((u8)*start))
		start++;
	while (end > start && isspace((u8)end[-1]))
		end--;
	return xstrndup(start, end - start);
}

char *copy_unquoted(const char *start, const char *end)
{
	char *text = copy_trimmed(start, end);
	size_t length = strlen(text);

	if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		memmove(text, text + 1, length - 2);
		text[length - 2] = '\0';
	}
	return text;
}

bool take_word(const char **at, const char *word)
{
	const char *start = *at + strspn(*at, " \t");

	if (!text_starts(start, word))
		return false;
	*at = start + strlen(word);
	return true;
}

bool take_number(const char **at, s64 *number)
{
	const char *digits = *at;
	bool negative = take_word(&digits, "-");
	char *end;

	if (!negative)
		take_word(&digits, "+");
	take_word(&digits, "");
	if (!isdigit((u8)*digits))
		return false;
	errno = 0;

	u64 magnitude = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);

	if (errno || (negative && magnitude > (u64)INT64_MAX + 1))
		return false;
	*number = negative ? -magnitude : magnitude;
	*at = end;
	return true;
}
