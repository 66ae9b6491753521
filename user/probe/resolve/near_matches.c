#include "probe/resolve/near_matches.h"

#include <ctype.h>

#include "probe/syntax/name_pattern.h"
#include "probe/syntax/name_syntax.h"

constexpr int MAX_COMPARED_BYTES = 128;
constexpr int MAX_EDITS = 3;
constexpr int LETTERS_PER_EDIT = 4;
constexpr int MIN_CONTAINED_BYTES = 4;
constexpr u32 FAR = UINT32_MAX;

/* Distances are in half edits, so that a wrong scope ranks between no edit and one. */
enum {
	OTHER_SCOPE = 1,
	EDIT = 2,
	CONTAINS = (MAX_EDITS + 1) * EDIT,
};

static char *comparable(const char *name)
{
	char *simple = name_simplified(name), *out = simple;
	scoped_free char *source = xstrdup(simple);

	name_each_unit(at, source) {
		const char *end = name_unit_end(source, at);

		if (*at == '(' && *end != '.' && *end != ':')
			break;
		for (const char *letter = at; letter < end; letter++) {
			if (!strchr("*?()", *letter))
				*out++ = tolower((u8)*letter);
		}
	}
	/* What is left of `Parser::*` is the name of its scope. */
	while (out > simple && strchr(":.", out[-1]))
		out--;
	*out = '\0';
	return simple;
}

static const char *last_word(const char *name)
{
	const char *word = strchr(name, '\0');

	while (word > name && word[-1] != ':' && word[-1] != '.')
		word--;
	return word;
}

/* Insertions, deletions, changes and swaps of neighbours; FAR if a typo explains no such many. */
static u32 typo_distance(const char *wanted, const char *name, size_t length)
{
	size_t wanted_length = strlen(wanted);
	size_t allowed = MIN(MAX_EDITS, MAX(1, (wanted_length + 1) / LETTERS_PER_EDIT));
	u8 rows[3][MAX_COMPARED_BYTES + 1] = {};

	if (MAX(length, wanted_length) > MAX_COMPARED_BYTES ||
	    MAX(length, wanted_length) - MIN(length, wanted_length) > allowed)
		return FAR;
	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= wanted_length; i++) {
		u8 *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			char letter = tolower((u8)name[j - 1]);
			int cost = above[j - 1] + (wanted[i - 1] != letter);

			cost = MIN(cost, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && wanted[i - 2] == letter &&
			    wanted[i - 1] == tolower((u8)name[j - 2]))
				cost = MIN(cost, two_above[j - 2] + 1);
			row[j] = cost;
		}
	}

	u32 edits = rows[wanted_length % 3][length];

	return edits <= allowed ? edits * EDIT : FAR;
}

static bool contains(const char *name, const char *wanted)
{
	return strlen(wanted) >= MIN_CONTAINED_BYTES && strcasestr(name, wanted);
}

static u32 distance_to(const struct near_matches *near, const char *name)
{
	scoped_free char *simple = comparable(name);
	const char *word = last_word(simple);
	u32 whole = typo_distance(near->wanted, simple, strlen(simple));
	u32 last = typo_distance(last_word(near->wanted), word, strlen(word));

	if (whole != FAR || last != FAR)
		return last == FAR ? whole : MIN(whole, last + OTHER_SCOPE);
	return contains(simple, near->wanted) ? CONTAINS + strlen(simple) : FAR;
}

struct near_matches near_matches_for(const char *wanted)
{
	size_t length;

	clone_kind_of(wanted, false, &length);

	scoped_free char *bare = xstrndup(wanted, MIN(length, strcspn(wanted, "@")));

	return (struct near_matches){ comparable(bare) };
}

void near_matches_free(struct near_matches *near)
{
	for (size_t i = 0; i < near->count; i++)
		free(near->best[i].name);
	free(near->wanted);
}

/* Of two that are equally close, the shorter adds less to what was typed. */
static bool is_nearer(const char *name, u32 distance, const struct near_match *other)
{
	return (COMPARE(distance, other->distance) ?: COMPARE(strlen(name), strlen(other->name))) <
	       0;
}

void near_matches_offer(struct near_matches *near, const char *name)
{
	u32 distance = distance_to(near, name);
	size_t place = 0;

	for (; place < near->count && !is_nearer(name, distance, &near->best[place]); place++) {
		if (text_equal(near->best[place].name, name))
			return;
	}
	if (distance == FAR || place == MAX_NEAR_MATCHES)
		return;
	if (near->count == MAX_NEAR_MATCHES)
		free(near->best[--near->count].name);
	memmove(&near->best[place + 1], &near->best[place],
		(near->count++ - place) * sizeof(near->best[0]));
	near->best[place] = (struct near_match){ xstrdup(name), distance };
}

/* A mangled name holds each of its words after that word's length. */
static bool has_close_word(const char *mangled, const char *wanted)
{
	while (*(mangled += strcspn(mangled, "123456789"))) {
		char *word;
		size_t length = strtoul(mangled, &word, 10);

		length = strnlen(word, length);
		if (typo_distance(wanted, word, length) != FAR)
			return true;
		mangled = word;
	}
	return false;
}

void near_matches_offer_symbol(struct near_matches *near, const char *symbol_name,
			       bool with_parameters)
{
	const char *word = last_word(near->wanted);

	if (symbol_is_mangled(symbol_name) && !contains(symbol_name, word) &&
	    !has_close_word(symbol_name, word))
		return;

	scoped_free char *name = symbol_demangle(symbol_name, with_parameters);

	near_matches_offer(near, name);
}

char *near_matches_question(const struct near_matches *near)
{
	char *list = nullptr;

	for (size_t i = 0; i < near->count; i++) {
		const char *separator = i + 1 < near->count ? ", " : " or ";

		list = reconcat(list, list ?: "did you mean ", i ? separator : "",
				near->best[i].name, i + 1 < near->count ? "" : "?", nullptr);
	}
	return list;
}
