#include "probe/x86_links.h"

#include <Zydis/Zydis.h>

struct sweep {
	ZydisDecoder decoder;
	struct region rest;
	u64 address;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static void sweep_begin(struct sweep *sweep, struct binary *binary, u64 start, u64 end)
{
	ZydisDecoderInit(&sweep->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	sweep->rest = binary_read(binary, start, end - start);
}

static bool sweep_next(struct sweep *sweep)
{
	if (!sweep->rest.size ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&sweep->decoder, sweep->rest.bytes, sweep->rest.size,
					       &sweep->instruction, sweep->operands)))
		return false;
	sweep->address = sweep->rest.address;
	sweep->rest = region_from(sweep->rest, sweep->instruction.length);
	return true;
}

bool is_instruction_start(struct binary *binary, u64 address)
{
	struct sweep sweep;
	u64 start, end;

	if (!binary_function_range(binary, address, &start, &end))
		return false;
	sweep_begin(&sweep, binary, start, end);
	while (sweep_next(&sweep)) {
		if (sweep.address >= address)
			return sweep.address == address;
	}
	return false;
}

static bool is_named(struct binary *binary, u64 function, const char *name, size_t length)
{
	size_t count;
	const struct symbol *aliases = binary_aliases(binary, function, &count);

	for (size_t i = 0; i < count; i++) {
		if (strncmp(aliases[i].name, name, length) == 0 && !aliases[i].name[length])
			return true;
	}
	return false;
}

/* A library calls even its own exported functions through the PLT or the GOT. */
static bool branches_to(const struct sweep *sweep, struct binary *binary, u64 function)
{
	ZyanU64 target;

	if (ZYAN_FAILED(ZydisCalcAbsoluteAddress(&sweep->instruction, &sweep->operands[0],
						 sweep->address, &target)))
		return false;

	const struct symbol *stub = binary_function_at(binary, target);
	const char *name =
		stub && stub->kind == SYMBOL_STUB ? stub->name : binary_slot_symbol(binary, target);

	return target == function || (name && is_named(binary, function, name, strcspn(name, "@")));
}

static bool changes_first_argument(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &sweep->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     operand->reg.value) == ZYDIS_REGISTER_RDI)
			return true;
	}
	return false;
}

enum link function_link(struct binary *binary, u64 from, u64 to)
{
	bool untouched = true;
	struct sweep sweep;
	u64 start, end;

	if (!binary_function_range(binary, from, &start, &end))
		return LINK_NONE;
	sweep_begin(&sweep, binary, from, end);
	while (sweep_next(&sweep)) {
		bool is_branch = sweep.instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;

		if (sweep.instruction.meta.category == ZYDIS_CATEGORY_COND_BR)
			untouched = false;
		if (is_branch && branches_to(&sweep, binary, to))
			return untouched ? LINK_FORWARDS : LINK_REACHES;
		if (is_branch || changes_first_argument(&sweep))
			untouched = false;
	}
	/* Assembly may run on into the next function. */
	return to > from && to < end ? LINK_REACHES : LINK_NONE;
}
