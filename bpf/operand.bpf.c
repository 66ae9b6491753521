#include "operand.h"

__noinline int operand_read(const struct operand *operand, __u64 *value)
{
	if (!operand || !value)
		return false;

	__u64 size = ((operand->size - 1) & 7) + 1, unused_bits = 64 - 8 * size;
	__u64 result = register_read(operand->base) + operand->offset[0];

	if (operand->index)
		result += register_read(operand->index) * operand->scale;
	for (int load = 1; load <= OPERAND_MAX_LOADS && load <= operand->loads; load++) {
		__u64 word = 0;

		if (bpf_copy_from_user(&word, load == operand->loads ? size : sizeof(word),
				       (void *)result))
			return false;
		result = word + operand->offset[load];
	}
	result <<= unused_bits;
	*value = operand->is_signed ? (__u64)((__s64)result >> unused_bits) : result >> unused_bits;
	return true;
}

__noinline int site_filter_passes(const struct site *site)
{
	__u64 value = 0;

	if (!site || !site_has(site, OPERAND_FILTER))
		return true;
	if (!site_read(site, OPERAND_FILTER, &value))
		return false;

	__u64 other = site->compared_with;
	bool less = site->operands[OPERAND_FILTER].is_signed ? (__s64)value < (__s64)other
							     : value < other;

	switch (site->comparison) {
	case COMPARE_EQUAL:
		return value == other;
	case COMPARE_UNEQUAL:
		return value != other;
	case COMPARE_LESS:
		return less;
	case COMPARE_LESS_OR_EQUAL:
		return less || value == other;
	case COMPARE_GREATER:
		return !less && value != other;
	case COMPARE_GREATER_OR_EQUAL:
		return !less;
	default:
		return (value & other) != 0;
	}
}
