/* The parsed form of a phase, which only its parser and its resolver see. */
#pragma once

#include "probe/syntax/operand_spec.h"
#include "probe/syntax/point.h"

enum side {
	SIDE_BEGIN,
	SIDE_END,
	SIDES,
};

struct phase_points {
	bool is_pair;
	/* A function is only its SIDE_BEGIN point, but has operands on both sides. */
	struct point at[SIDES];
	struct operand_spec operands[SIDES][OPERAND_RESULT];
	enum comparison comparison;
	s64 compared_with;
};

struct phase_spec;
struct phase_matches;
struct plan_rules;

/* Reads "worker=arg0,slow=1ms" and the like into a phase whose points are set. */
bool phase_attributes_parse(struct phase_spec *spec, const char *text, struct error *err);
const char *phase_attribute_name(enum operand_use use);

/* As phase_resolve(), for one point. */
void phase_resolve_side(const struct phase_spec *spec, enum side side, struct binary *binary,
			const struct plan_rules *rules, struct phase_matches *matches);
