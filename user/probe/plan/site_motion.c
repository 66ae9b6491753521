#include "probe/plan/site_motion.h"

#define each_operand(operand, site)                                   \
	for (typeof((site)->operands[0]) *operand = (site)->operands; \
	     operand < (site)->operands + OPERAND_USES; operand++)    \
		if ((site)->operand_mask & 1 << (operand - (site)->operands))

/* Changes `*reg` to where its low `bytes` are at the new place, and corrects `*offset`. */
typedef bool relocator(const void *context, u8 *reg, u8 bytes, s64 *offset);

/* How much of its registers an operand depends on. */
static u8 bytes_needed(const struct operand *operand)
{
	return operand->loads ? WORD_BYTES : operand->size;
}

static bool reads_memory(const struct site *site)
{
	each_operand(operand, site) {
		if (operand->loads || operand == &site->operands[OPERAND_NAME])
			return true;
	}
	return false;
}

static bool relocate_operand(struct operand *operand, relocator *relocate, const void *context)
{
	s64 index_offset = 0;

	if (!relocate(context, &operand->base, bytes_needed(operand), &operand->offset[0]) ||
	    !relocate(context, &operand->index, bytes_needed(operand), &index_offset))
		return false;
	operand->offset[0] += index_offset * operand->scale;
	return true;
}

static bool relocate_site(struct site *site, relocator *relocate, const void *context)
{
	s64 frame_offset = site->frame_offset;

	if (!relocate(context, &site->frame_base, WORD_BYTES, &frame_offset) || !site->frame_base ||
	    frame_offset != (s32)frame_offset)
		return false;
	site->frame_offset = frame_offset;
	each_operand(operand, site) {
		if (!relocate_operand(operand, relocate, context))
			return false;
	}
	return true;
}

struct holdings holdings_at_entry(void)
{
	struct holdings holdings = {};

	for (int reg = 0; reg < REG_COUNT; reg++)
		holdings.of[reg] = (struct register_move){ reg, reg, WORD_BYTES };
	return holdings;
}

void holdings_advance(struct holdings *holdings, const struct instruction *instruction)
{
	const struct register_move *move = &instruction->move;
	struct register_move copied = holdings->of[move->from];

	holdings->memory_changed |= instruction->memory.stores;
	for (int reg = 0; reg < REG_COUNT; reg++) {
		if (instruction_writes(instruction, reg))
			holdings->of[reg].bytes = 0;
	}
	if (move->to && move->from != REG_NONE && move->from != REG_IP) {
		holdings->of[move->to] = (struct register_move){ move->to, copied.from,
								 MIN(copied.bytes, move->bytes),
								 copied.addend + move->addend };
	}
}

static bool holds(const struct register_move *holding, u8 reg, u8 bytes)
{
	return holding->from == reg && holding->bytes >= bytes;
}

static bool find_holder(const void *context, u8 *reg, u8 bytes, s64 *offset)
{
	const struct holdings *holdings = context;
	const struct register_move *holder = &holdings->of[*reg];

	for (int other = 0; other < REG_COUNT && !holds(holder, *reg, bytes); other++)
		holder = &holdings->of[other];
	if (!holds(holder, *reg, bytes))
		return false;
	*reg = holder->to;
	*offset -= holder->addend;
	return true;
}

bool site_move_from_entry(struct site *site, const struct holdings *holdings)
{
	if (holdings->memory_changed && reads_memory(site))
		return false;
	return relocate_site(site, find_holder, holdings);
}

static bool find_source(const void *context, u8 *reg, u8 bytes, s64 *offset)
{
	const struct instruction *instruction = context;
	const struct register_move *move = &instruction->move;

	if (!instruction_writes(instruction, *reg))
		return true;
	if (move->to != *reg || move->from == REG_IP)
		return false;
	/* A 32-bit write clears the upper half, which only a constant lets us reproduce. */
	if (move->bytes < bytes && move->from != REG_NONE)
		return false;
	*reg = move->from;
	*offset += move->bytes < bytes ? (u32)move->addend : move->addend;
	return true;
}

bool site_move_before(struct site *site, const struct instruction *instruction)
{
	if (instruction->memory.stores && reads_memory(site))
		return false;
	if (site->pairing == PAIR_BY_GOROUTINE && instruction_writes(instruction, REG_GOROUTINE))
		return false;
	return relocate_site(site, find_source, instruction);
}

void site_move_past_return(struct site *site)
{
	site->frame_offset -= WORD_BYTES;
	each_operand(operand, site) {
		if (operand->base == REG_SP)
			operand->offset[0] -= WORD_BYTES;
	}
}

void site_drop_results(struct site *site)
{
	const u32 lasting = REGS_CALLEE_SAVED | REG_BIT(REG_NONE);

	each_operand(operand, site) {
		if (operand->loads || (REG_BIT(operand->base) | REG_BIT(operand->index)) & ~lasting)
			site->operand_mask &= ~(1 << (operand - site->operands));
	}
}
