/* What DWARF says about a function's integer and pointer parameters, and its result. */
#pragma once

#include "binary/binary.h"

constexpr int MAX_SIGNATURE_PARAMETERS = 32;

enum parameter_place {
	PLACE_UNKNOWN,
	PLACE_REGISTER,
	PLACE_CONSTANT,
};

struct parameter {
	u8 size; /* 0 if it is unknown. */
	bool is_signed;
	/* Where it is at the function's first instruction. */
	enum parameter_place place;
	s64 value; /* The register's DWARF number, or the constant. */
};

struct signature {
	/* Those before the first whose share of the registers is unclear, such as a struct. */
	struct parameter parameters[MAX_SIGNATURE_PARAMETERS];
	size_t count;
	bool is_complete; /* There are no others. */
	struct parameter result;
	bool has_no_result;	/* Or none that is an integer or a pointer. */
	bool is_unconventional; /* The compiler changed how it is called. */
};

/* All zeroes where nothing is known. */
void signature_read(struct binary *binary, u64 address, struct signature *signature);
