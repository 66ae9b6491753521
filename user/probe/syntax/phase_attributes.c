#include "probe/syntax/name_syntax.h"
#include "probe/syntax/phase_points.h"
#include "probe/syntax/phase_spec.h"
#include "util/clock.h"

struct attribute {
	const char *name;
	bool (*parse)(struct phase_spec *spec, enum operand_use use, const char **at,
		      struct error *err);
	enum operand_use use;
};

static bool store(struct phase_points *points, enum side side, enum operand_use use,
		  const struct operand_spec *operand, struct error *err)
{
	bool at_return = points->is_pair ? points->at[side].kind == POINT_RETURN : side == SIDE_END;

	if (operand->source == SOURCE_RESULT && !at_return) {
		error_set(err, 0, "'ret' exists only where a function returns");
		return error_advise(err, "use a point such as FUNCTION%%return");
	}
	if (operand->source == SOURCE_ARGUMENT && at_return) {
		error_set(err, 0, "a function's arguments are gone when it returns");
		return error_advise(err, "read 'ret' there, or the argument at an entry");
	}
	points->operands[side][use] = *operand;
	return true;
}

static bool parse_operand(struct phase_spec *spec, enum operand_use use, const char **at,
			  struct error *err)
{
	struct phase_points *points = spec->points;
	struct operand_spec operand;

	if (!operand_spec_take(at, &operand, err))
		return false;

	bool ends_in_return = !points->is_pair || points->at[SIDE_END].kind == POINT_RETURN;
	bool at_end = operand.at_end || (operand.source == SOURCE_RESULT && ends_in_return);

	return store(points, at_end ? SIDE_END : SIDE_BEGIN, use, &operand, err);
}

static bool parse_items(struct phase_spec *spec, enum operand_use use, const char **at,
			struct error *err)
{
	if (!parse_operand(spec, use, at, err))
		return false;

	bool quoted = take_word(at, "\"");
	const char *end = strchrnul(*at, quoted ? '"' : '\0');

	if (quoted && !*end)
		return error_set(err, 0, "the title of the items lacks its closing quote");
	if (!quoted && **at && **at != ' ' && **at != '\t')
		return error_set(err, 0, "expected a space or a quote before the title '%s'", *at);
	spec->items_name = end > *at ? copy_trimmed(*at, end) : xstrdup("items");
	*at = quoted ? end + 1 : end;
	return true;
}

static bool parse_filter(struct phase_spec *spec, enum operand_use use, const char **at,
			 struct error *err)
{
	static const struct {
		const char *symbol;
		enum comparison comparison;
	} comparisons[] = {
		{ "==", COMPARE_EQUAL },	 { "!=", COMPARE_UNEQUAL },
		{ "<=", COMPARE_LESS_OR_EQUAL }, { ">=", COMPARE_GREATER_OR_EQUAL },
		{ "=", COMPARE_EQUAL },		 { "<", COMPARE_LESS },
		{ ">", COMPARE_GREATER },	 { "&", COMPARE_ANY_BIT },
	};

	if (!parse_operand(spec, use, at, err))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		if (!take_word(at, comparisons[i].symbol))
			continue;
		spec->points->comparison = comparisons[i].comparison;
		return take_number(at, &spec->points->compared_with) ||
		       error_set(err, 0, "expected a 64-bit number after '%s'",
				 comparisons[i].symbol);
	}
	error_set(err, 0, "if= needs one of == != < <= > >= & and a number");
	return error_advise(err, "in a shell, quote the phase: 'read,if=arg2>4096'");
}

static bool parse_key(struct phase_spec *spec, enum operand_use use, const char **at,
		      struct error *err)
{
	struct operand_spec begin, end;

	if (!spec->points->is_pair) {
		error_set(err, 0, "key= pairs two points");
		return error_advise(err, "write NAME=BEGIN..END,key=OPERAND");
	}
	if (!operand_spec_take(at, &begin, err))
		return false;
	end = begin;
	if (take_word(at, "..") && !operand_spec_take(at, &end, err))
		return false;

	/* One type serves for both. */
	const struct operand_spec *typed = begin.size ? &begin : &end;
	struct operand_spec *other = begin.size ? &end : &begin;

	if (!other->size) {
		other->size = typed->size;
		other->is_signed = typed->is_signed;
	}
	return store(spec->points, SIDE_BEGIN, use, &begin, err) &&
	       store(spec->points, SIDE_END, use, &end, err);
}

static bool parse_slow(struct phase_spec *spec, enum operand_use use, const char **at,
		       struct error *err)
{
	const char *text = *at + strspn(*at, " \t");

	*at = strchr(text, '\0');
	return duration_parse(text, &spec->slow_ns, err);
}

static const struct attribute attributes[] = {
	{ "worker", parse_operand, OPERAND_WORKER }, { "items", parse_items, OPERAND_ITEMS },
	{ "name", parse_operand, OPERAND_NAME },     { "length", parse_operand, OPERAND_NAME_SIZE },
	{ "by", parse_operand, OPERAND_GROUP },	     { "if", parse_filter, OPERAND_FILTER },
	{ "key", parse_key, OPERAND_KEY },	     { "slow", parse_slow, OPERAND_RESULT },
};

const char *phase_attribute_name(enum operand_use use)
{
	const struct attribute *attribute = attributes;

	while (attribute->use != use)
		attribute++;
	return attribute->name;
}

static bool parse_attribute(struct phase_spec *spec, const char *text, u32 *seen, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct attribute *attribute = &attributes[i];
		const char *at = text;

		if (!take_word(&at, attribute->name) || !take_word(&at, "="))
			continue;
		if (*seen & 1U << i)
			return error_set(err, 0, "%s= is given twice", attribute->name);
		*seen |= 1U << i;
		return attribute->parse(spec, attribute->use, &at, err) &&
		       (!*at || error_set(err, 0, "unexpected '%s' in %s=", at, attribute->name));
	}
	error_set(err, 0, "'%s' is not an attribute", text);
	return error_advise(err, "use worker=, items=, name=, length=, by=, if=, key= or slow=, "
				 "and give each phase an argument or a line of its own");
}

static const char *attribute_end(const char *text)
{
	for (bool quoted = false; *text && (quoted || *text != ','); text++)
		quoted ^= *text == '"';
	return text;
}

bool phase_attributes_parse(struct phase_spec *spec, const char *text, struct error *err)
{
	u32 seen = 0;

	for (const char *end; *text; text = *end ? end + 1 : end) {
		end = attribute_end(text);

		scoped_free char *attribute = copy_trimmed(text, end);

		if (!parse_attribute(spec, attribute, &seen, err))
			return false;
	}
	for (int side = 0; side < SIDES; side++) {
		const struct operand_spec *operands = spec->points->operands[side];

		spec->is_labelled |=
			operands[OPERAND_NAME].source || operands[OPERAND_GROUP].source;
		if (operands[OPERAND_NAME_SIZE].source && !operands[OPERAND_NAME].source)
			return error_set(err, 0, "length= needs a name= that is read at its point");
	}
	return true;
}
