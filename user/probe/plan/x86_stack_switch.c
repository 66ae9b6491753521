#include "probe/plan/x86_stack_switch.h"

#include "probe/plan/listing.h"
#include "probe/plan/x86_instruction.h"
#include "util/vec.h"

constexpr int MAX_OWN_SLOTS = 256;

constexpr int REX_W = 0x48;
constexpr int REX_R = 0x04;
constexpr int REX_X = 0x02;
constexpr int REX_B = 0x01;

enum opcode {
	OPCODE_EXCHANGE = 0x87,
	OPCODE_STORE = 0x89,
	OPCODE_LOAD = 0x8b,
	OPCODE_LOAD_ADDRESS = 0x8d,
	OPCODE_EXCHANGE_AX_SP = 0x94,
};

/* As the ModRM byte numbers them. */
enum {
	ENCODED_SP = 4,
	ENCODED_BP = 5,
	MODE_REGISTER = 3
};

constexpr u32 REGS_ARGUMENTS =
	REG_BIT(REG_DI) | REG_BIT(REG_SI) | REG_BIT(REG_DX) | REG_BIT(REG_CX);
constexpr u32 REGS_FRAME = REG_BIT(REG_SP) | REG_BIT(REG_BP);

/*
 * Which registers and slots of a function point into its own frame, as they do around alloca,
 * arrays of variable length and realigned frames.
 */
struct own_frame {
	u32 registers;
	u32 saved_in; /* Assumed wherever a jump lands: those to which sp was copied before. */
	VEC(s64) slots;
};

/* Whether three bytes could begin a 64-bit write to sp, other than a usual epilogue's. */
static bool may_load_sp(const u8 *bytes)
{
	u8 rex = bytes[0], opcode = bytes[1];
	u8 mode = bytes[2] >> 6, reg = bytes[2] >> 3 & 7, rm = bytes[2] & 7;
	bool reg_is_sp = !(rex & REX_R) && reg == ENCODED_SP;
	bool rm_is_sp = !(rex & REX_B) && mode == MODE_REGISTER && rm == ENCODED_SP;
	bool from_frame = !(rex & REX_B) && (rm == ENCODED_BP || rm == ENCODED_SP);

	switch (opcode) {
	case OPCODE_STORE:
		return rm_is_sp && ((rex & REX_R) || reg != ENCODED_BP);
	case OPCODE_LOAD:
		return reg_is_sp;
	case OPCODE_LOAD_ADDRESS:
		return reg_is_sp && !(from_frame && mode && rm == ENCODED_BP);
	case OPCODE_EXCHANGE:
		return reg_is_sp || rm_is_sp;
	default:
		return opcode == OPCODE_EXCHANGE_AX_SP && !(rex & REX_B);
	}
}

static u64 next_suspect(struct region code, u64 offset)
{
	const u8 rex_bits = REX_R | REX_X | REX_B;

	for (; offset + 3 <= code.size; offset++) {
		if ((code.bytes[offset] & ~rex_bits) == REX_W && may_load_sp(code.bytes + offset))
			return offset;
	}
	return code.size;
}

static bool is_own(const struct own_frame *frame, enum reg reg)
{
	return frame->registers & REG_BIT(reg);
}

static bool is_own_slot(const struct own_frame *frame, const struct memory_access *memory)
{
	vec_each(slot, &frame->slots) {
		if (*slot == memory->displacement && is_own(frame, memory->base))
			return true;
	}
	return false;
}

/* GCC keeps the old sp of a realigned frame in r10 or r13, which it pushes and pops. */
static bool ends_realigned(const struct own_frame *frame, const struct register_move *move)
{
	return move->to == REG_SP && move->addend < 0 &&
	       (REG_BIT(move->from) & frame->saved_in & (REG_BIT(REG_10) | REG_BIT(REG_13)));
}

static bool yields_own(const struct own_frame *frame, const struct instruction *instruction,
		       enum reg reg)
{
	const struct memory_access *memory = &instruction->memory;
	bool exchanges = memory->stores || instruction->writes != REG_BIT(reg);

	if (instruction->move.to == reg)
		return is_own(frame, instruction->move.from) ||
		       ends_realigned(frame, &instruction->move);
	if (instruction->updates & REG_BIT(reg))
		return is_own(frame, reg) && !exchanges;
	return memory->loads && is_own_slot(frame, memory);
}

/* False if the instruction points sp elsewhere. */
static bool track(struct own_frame *frame, const struct instruction *instruction)
{
	const struct memory_access *memory = &instruction->memory;
	u32 registers = frame->registers & ~instruction->writes;

	if (instruction->flow != FLOW_NEXT) {
		if (instruction->flow != FLOW_BRANCH && !instruction_calls(instruction))
			frame->registers = REGS_FRAME | frame->saved_in;
		return true;
	}
	if (memory->stores && is_own(frame, instruction->source) && is_own(frame, memory->base) &&
	    frame->slots.count < MAX_OWN_SLOTS && !is_own_slot(frame, memory))
		vec_push(&frame->slots, memory->displacement);
	for (int reg = 0; reg < REG_COUNT; reg++) {
		if (instruction_writes(instruction, reg) && yields_own(frame, instruction, reg))
			registers |= REG_BIT(reg);
	}
	if (instruction->move.from == REG_SP)
		frame->saved_in |= REG_BIT(instruction->move.to) & ~REGS_ARGUMENTS;
	frame->registers = registers | (instruction->pops ? REG_BIT(REG_BP) : 0);
	return is_own(frame, REG_SP);
}

static u64 switch_in(struct binary *binary, const struct listing *function)
{
	struct own_frame frame = { REGS_FRAME };
	struct instruction instruction;
	u64 address = function->start;

	while (address < function->end && instruction_decode(binary, address, &instruction) &&
	       track(&frame, &instruction))
		address = instruction_end(&instruction);
	vec_free(&frame.slots);
	return address < function->end ? address : 0;
}

static bool has_suspect_instruction(struct region code, u64 offset, const struct listing *function)
{
	code = region_part(code, 0, function->end - code.address);
	for (; offset < code.size; offset = next_suspect(code, offset + 1)) {
		if (!function->begins || listing_begins(function, code.address + offset))
			return true;
	}
	return false;
}

/* Code with neither symbol nor FDE cannot be decoded with certainty, so a suspect is enough. */
static bool is_unlisted_switch(struct binary *binary, u64 address)
{
	struct region text = binary_section(binary, ".text");
	struct own_frame frame = { REGS_FRAME };
	struct instruction instruction;

	if (text.size && address - text.address >= text.size)
		return false;
	instruction_decode(binary, address, &instruction);
	return instruction_writes(&instruction, REG_SP) &&
	       !yields_own(&frame, &instruction, REG_SP);
}

u64 stack_switch_find(struct binary *binary, struct region code)
{
	for (u64 offset = 0; (offset = next_suspect(code, offset)) < code.size; offset++) {
		scoped(listing_free) struct listing function = {};
		u64 address = code.address + offset;

		if (!listing_read(&function, binary, address)) {
			if (is_unlisted_switch(binary, address))
				return address;
			continue;
		}
		address = has_suspect_instruction(code, offset, &function)
				  ? switch_in(binary, &function)
				  : 0;
		if (address)
			return address;
		offset = MAX(offset, function.end - code.address - 1);
	}
	return 0;
}
