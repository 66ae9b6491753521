#include "probe/syntax/operand_spec.h"

#include <ctype.h>
#include <limits.h>

#include "probe/syntax/name_syntax.h"

static bool expected(const char *what, const char *at, struct error *err)
{
	if (*at)
		error_set(err, 0, "expected %s at '%.40s'", what, at);
	else
		error_set(err, 0, "%s is missing", what);
	return error_advise(err, "operands look like arg0, ret:u64 or *(arg1+8):s16");
}

static bool take_source(const char **at, struct operand_spec *spec, struct error *err)
{
	const char *start = *at;
	s64 index;

	spec->at_end = take_word(at, "end.");
	if (take_word(at, "retval") || take_word(at, "ret")) {
		spec->source = SOURCE_RESULT;
	} else if (take_word(at, "arg") && isdigit((u8)(*at)[0]) && take_number(at, &index)) {
		if (index < 0 || index > OPERAND_MAX_ARGUMENT)
			return error_set(err, 0, "arguments go up to arg%d", OPERAND_MAX_ARGUMENT);
		spec->source = SOURCE_ARGUMENT;
		spec->argument = index;
	}
	return (spec->source && !is_word_character(**at)) || expected("an operand", start, err);
}

static bool take_offset(const char **at, struct operand_spec *spec, struct error *err)
{
	const char *sign = *at;

	if (!take_word(&sign, "+") && !take_word(&sign, "-"))
		return true;
	return take_number(at, &spec->offset[spec->loads]) || expected("a number", sign, err);
}

/* VALUE is SOURCE, *VALUE or *(VALUE+OFFSET). */
static bool take_value(const char **at, struct operand_spec *spec, int depth, struct error *err)
{
	if (!take_word(at, "*"))
		return take_source(at, spec, err);
	if (depth == OPERAND_MAX_LOADS)
		return error_set(err, 0, "an operand can follow at most %d pointers",
				 OPERAND_MAX_LOADS);

	bool bracketed = take_word(at, "(");

	if (!take_value(at, spec, depth + 1, err) || (bracketed && !take_offset(at, spec, err)))
		return false;
	spec->loads++;
	return !bracketed || take_word(at, ")") || expected("')'", *at, err);
}

static bool take_type(const char **at, struct operand_spec *spec, struct error *err)
{
	const char *start = *at;
	s64 bits = 0;

	spec->is_signed = take_word(at, "s") || take_word(at, "i");
	if ((spec->is_signed || take_word(at, "u")) && isdigit((u8)(*at)[0]))
		take_number(at, &bits);
	if ((bits != 8 && bits != 16 && bits != 32 && bits != 64) || is_word_character(**at)) {
		error_set(err, 0, "'%.20s' is not a type", start);
		return error_advise(err, "use u8, u16, u32, u64, s8, s16, s32 or s64");
	}
	spec->size = bits / CHAR_BIT;
	return true;
}

bool operand_spec_take(const char **at, struct operand_spec *spec, struct error *err)
{
	*spec = (struct operand_spec){};
	return take_value(at, spec, 0, err) && take_offset(at, spec, err) &&
	       (!take_word(at, ":") || take_type(at, spec, err));
}

static void set_type(struct operand *operand, u8 size, bool is_signed)
{
	operand->size = size;
	operand->is_signed = is_signed;
}

bool operand_spec_apply(const struct operand_spec *spec, const struct operand *source,
			const struct operand *fallback, struct operand *operand)
{
	if (source->loads + spec->loads > OPERAND_MAX_LOADS)
		return false;
	*operand = *source;
	for (int i = 0; i <= spec->loads; i++)
		operand->offset[source->loads + i] =
			(u64)operand->offset[source->loads + i] + spec->offset[i];
	operand->loads += spec->loads;
	if (spec->size)
		set_type(operand, spec->size, spec->is_signed);
	else if (spec->loads || !source->size)
		set_type(operand, fallback->size, fallback->is_signed);
	return true;
}
