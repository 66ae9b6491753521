#include "hotspot/x86_switch.h"

#include "binary/x86_decode.h"

#include "x86_registers.h"

constexpr int MAX_STEPS = 64;
constexpr int GENERAL_REGISTERS = 16;
constexpr int FLAG_CARRY = 0x01;
constexpr int FLAG_ZERO = 0x40;
constexpr int FLAG_SIGN = 0x80;

struct machine {
	const struct image *image;
	u64 registers[GENERAL_REGISTERS];
	u64 ip; /* Of the next instruction. */
	u64 flags;
};

/* nullptr for any but a general register. */
static u64 *register_of(struct machine *machine, ZydisRegister name)
{
	ZydisRegister full = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (name == ZYDIS_REGISTER_RIP)
		return &machine->ip;
	if (full < ZYDIS_REGISTER_RAX || full > ZYDIS_REGISTER_R15)
		return nullptr;
	return &machine->registers[full - ZYDIS_REGISTER_RAX];
}

static u64 register_value(struct machine *machine, ZydisRegister name)
{
	const u64 *value = register_of(machine, name);

	return value ? *value : 0;
}

static u64 address_of(struct machine *machine, const ZydisDecodedOperand *operand)
{
	return register_value(machine, operand->mem.base) + operand->mem.disp.value +
	       register_value(machine, operand->mem.index) * operand->mem.scale;
}

static u64 cut(u64 value, const ZydisDecodedOperand *operand)
{
	return operand->size < 64 ? value & ((1ULL << operand->size) - 1) : value;
}

static u64 value_of(struct machine *machine, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return operand->imm.value.u + (operand->imm.is_relative ? machine->ip : 0);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return image_number(machine->image, address_of(machine, operand),
				    operand->size / 8);
	return cut(register_value(machine, operand->reg.value), operand);
}

static bool store(struct machine *machine, const ZydisDecodedOperand *operand, u64 value)
{
	u64 *place = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32
			     ? register_of(machine, operand->reg.value)
			     : nullptr;

	if (place)
		*place = cut(value, operand);
	return place;
}

static bool execute(struct machine *machine, const ZydisDecodedInstruction *decoded,
		    const ZydisDecodedOperand *first, const ZydisDecodedOperand *second)
{
	u64 left, right;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return store(machine, first, value_of(machine, second));
	case ZYDIS_MNEMONIC_MOVSXD:
		return store(machine, first, (s64)(s32)value_of(machine, second));
	case ZYDIS_MNEMONIC_LEA:
		return store(machine, first, address_of(machine, second));
	case ZYDIS_MNEMONIC_ADD:
		return store(machine, first, value_of(machine, first) + value_of(machine, second));
	case ZYDIS_MNEMONIC_CMP:
		/* The numbers are small, so that signed and unsigned order agree. */
		left = value_of(machine, first);
		right = value_of(machine, second);
		machine->flags = left == right	? FLAG_ZERO
				 : left < right ? FLAG_CARRY | FLAG_SIGN
						: 0;
		return true;
	case ZYDIS_MNEMONIC_JMP:
		machine->ip = value_of(machine, first);
		return true;
	default:
		if (decoded->meta.category != ZYDIS_CATEGORY_COND_BR)
			return false;
		if (condition_holds(CONDITION_FIRST + (decoded->opcode & 0xf), machine->flags))
			machine->ip = value_of(machine, first);
		return true;
	}
}

bool switch_evaluate(const struct image *image, u64 function, u32 argument, u64 *result)
{
	struct machine machine = { image, .ip = function };

	*register_of(&machine, ZYDIS_REGISTER_RDI) = argument;
	for (int step = 0; step < MAX_STEPS; step++) {
		u8 code[ZYDIS_MAX_INSTRUCTION_LENGTH];
		struct decoded decoded;

		if (!image_read(image, machine.ip, code, sizeof(code)) ||
		    !x86_decode((struct region){ machine.ip, sizeof(code), code }, &decoded))
			return false;
		machine.ip += decoded.head.length;
		if (decoded.head.mnemonic == ZYDIS_MNEMONIC_RET) {
			*result = register_value(&machine, ZYDIS_REGISTER_RAX);
			return true;
		}
		if (!execute(&machine, &decoded.head, &decoded.operands[0], &decoded.operands[1]))
			return false;
	}
	return false;
}
