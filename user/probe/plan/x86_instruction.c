#include "probe/plan/x86_instruction.h"

#include "binary/x86_decode.h"

constexpr int REGISTER_BITS = 0x07;

/* The general register that contains this one, or REG_NONE. */
static enum reg reg_of(ZydisRegister reg)
{
	static const u8 in_encoding_order[] = { REG_AX, REG_CX, REG_DX, REG_BX, REG_SP, REG_BP,
						REG_SI, REG_DI, REG_8,	REG_9,	REG_10, REG_11,
						REG_12, REG_13, REG_14, REG_15 };

	if (reg == ZYDIS_REGISTER_RIP)
		return REG_IP;
	if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
		return REG_NONE;
	if (reg < ZYDIS_REGISTER_RAX)
		reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return in_encoding_order[reg - ZYDIS_REGISTER_RAX];
}

/* The register, if the operand is 32 or 64 bits of one: narrower writes keep old bits. */
static enum reg whole_register(const ZydisDecodedOperand *operand)
{
	bool whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32;

	return whole ? reg_of(operand->reg.value) : REG_NONE;
}

static enum flow flow_of(const struct decoded *decoded)
{
	bool direct = decoded->head.raw.imm[0].is_relative;

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_STOP;
	default:
		return direct ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static bool is_system(const ZydisDecodedInstruction *head)
{
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return true;
	case ZYDIS_CATEGORY_RET:
		return head->mnemonic != ZYDIS_MNEMONIC_RET;
	default:
		return (head->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
		       head->mnemonic == ZYDIS_MNEMONIC_CLI || head->mnemonic == ZYDIS_MNEMONIC_STI;
	}
}

static bool repeats(const ZydisDecodedInstruction *head)
{
	return head->attributes &
	       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

static bool waits(const ZydisDecodedInstruction *head)
{
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_RDRAND:
	case ZYDIS_CATEGORY_RDSEED:
	case ZYDIS_CATEGORY_WAITPKG:
	case ZYDIS_CATEGORY_XSAVE:
	case ZYDIS_CATEGORY_XSAVEOPT:
		return true;
	default:
		return head->mnemonic == ZYDIS_MNEMONIC_CPUID ||
		       head->mnemonic == ZYDIS_MNEMONIC_PAUSE ||
		       head->mnemonic == ZYDIS_MNEMONIC_MWAITX;
	}
}

static bool is_flag_branch(const ZydisDecodedInstruction *head)
{
	u8 family = head->opcode & ~CONDITION_BITS;

	return head->opcode_map == ZYDIS_OPCODE_MAP_0F ? family == OPCODE_NEAR_BRANCH
						       : family == OPCODE_SHORT_BRANCH;
}

static bool has_refused_prefix(const ZydisDecodedInstruction *head)
{
	static const u8 segments_and_lock[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0 };

	for (int i = 0; i < head->raw.prefix_count; i++) {
		if (memchr(segments_and_lock, head->raw.prefixes[i].value,
			   sizeof(segments_and_lock)))
			return true;
	}
	return head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       (head->meta.branch_type && (head->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE));
}

static bool is_probeable(const struct instruction *instruction, const ZydisDecodedInstruction *head)
{
	/* The kernel mistakes VEX and EVEX opcodes for one-byte ones: vpcmpeqb runs as a jump. */
	if (head->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || has_refused_prefix(head))
		return false;
	/* A single step covers one round of a repeat, so the probe would fire for each. */
	if (instruction->system || instruction->flow == FLOW_STOP || repeats(head))
		return false;
	if (instruction->flow == FLOW_BRANCH)
		return is_flag_branch(head);
	switch (head->mnemonic) {
	case ZYDIS_MNEMONIC_PUSHF: /* These two would save the trap flag of the single step. */
	case ZYDIS_MNEMONIC_PUSHFQ:
		return false;
	case ZYDIS_MNEMONIC_XCHG: /* The kernel skips `xchg %r8,%rax` as a nop. */
		return head->opcode != OPCODE_NOP;
	default:
		return true;
	}
}

/* Longer nops are emulated only by recent kernels. */
static bool is_emulated(const struct instruction *instruction, const u8 *bytes)
{
	if (instruction->length == 1 && bytes[0] == OPCODE_NOP)
		return true;
	if (instruction->length == 1 || (instruction->length == 2 && bytes[0] == OPCODE_REX_B))
		return (bytes[instruction->length - 1] & ~REGISTER_BITS) == OPCODE_PUSH;
	return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP ||
	       instruction->flow == FLOW_CALL;
}

static void note_memory(struct instruction *instruction, const ZydisDecodedOperand *operand)
{
	struct memory_access *memory = &instruction->memory;
	enum reg base = reg_of(operand->mem.base);
	bool pushed = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && base == REG_SP;
	bool per_thread = operand->mem.segment == ZYDIS_REGISTER_FS ||
			  operand->mem.segment == ZYDIS_REGISTER_GS;

	memory->stores |= !pushed && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN || per_thread)
		return;
	memory->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	memory->base = base;
	memory->index = reg_of(operand->mem.index);
	memory->scale = operand->mem.scale;
	memory->displacement = operand->mem.disp.value;
	if (base == REG_IP)
		memory->displacement += instruction_end(instruction);
}

static void note_operands(struct instruction *instruction, const struct decoded *decoded)
{
	const ZyanU8 keeps_old = ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE;

	for (int i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(instruction, operand);
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;

		enum reg reg = reg_of(operand->reg.value);

		if (reg == REG_NONE || reg == REG_IP)
			continue;
		instruction->writes |= REG_BIT(reg);
		if (operand->actions & keeps_old)
			instruction->updates |= REG_BIT(reg);
	}
}

static void note_address_load(struct instruction *instruction, enum reg to, u8 bytes)
{
	const struct memory_access *memory = &instruction->memory;

	if (!memory->index) {
		instruction->move =
			(struct register_move){ to, memory->base, bytes, memory->displacement };
	} else if (memory->scale == 1 && !memory->displacement) {
		instruction->summands[0] = memory->base;
		instruction->summands[1] = memory->index;
	}
}

/* For instructions whose first operand is the register `to`. */
static void note_arithmetic(struct instruction *instruction, const struct decoded *decoded,
			    enum reg to)
{
	const ZydisDecodedOperand *second = &decoded->operands[1];
	bool constant = second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	s64 value = constant ? second->imm.value.s : 0;
	enum reg from = whole_register(second);
	u8 bytes = decoded->operands[0].size / 8;

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (constant || from)
			instruction->move = (struct register_move){ to, from, bytes, value };
		break;
	case ZYDIS_MNEMONIC_XOR:
		if (from == to) {
			instruction->move = (struct register_move){ to, REG_NONE, bytes, 0 };
			instruction->updates = 0;
		}
		break;
	case ZYDIS_MNEMONIC_ADD:
		if (constant)
			instruction->move = (struct register_move){ to, to, bytes, value };
		if (from) {
			instruction->summands[0] = to;
			instruction->summands[1] = from;
		}
		break;
	case ZYDIS_MNEMONIC_SUB:
		if (constant)
			instruction->move = (struct register_move){ to, to, bytes, -value };
		break;
	case ZYDIS_MNEMONIC_LEA:
		if (decoded->head.address_width == 64)
			note_address_load(instruction, to, bytes);
		break;
	default:
		break;
	}
}

static void note_values(struct instruction *instruction, const struct decoded *decoded)
{
	enum reg first = whole_register(&decoded->operands[0]);
	s64 slot = decoded->head.operand_width / 8;

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		instruction->move = (struct register_move){ REG_SP, REG_SP, WORD_BYTES, -slot };
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		instruction->pops = true;
		if (first != REG_SP)
			instruction->move =
				(struct register_move){ REG_SP, REG_SP, WORD_BYTES, slot };
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		instruction->move = (struct register_move){ REG_SP, REG_BP, WORD_BYTES, slot };
		break;
	case ZYDIS_MNEMONIC_CMP:
		instruction->compared_with = decoded->head.raw.imm[0].value.u;
		break;
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_JMP:
		instruction->source = first;
		break;
	case ZYDIS_MNEMONIC_MOV:
		instruction->source = whole_register(&decoded->operands[1]);
		[[fallthrough]];
	default:
		if (first && decoded->head.operand_count_visible == 2)
			note_arithmetic(instruction, decoded, first);
	}
}

bool instruction_decode(struct binary *binary, u64 address, struct instruction *instruction)
{
	struct region code = binary_read(binary, address, MAX_INSTRUCTION_BYTES);
	struct decoded decoded;
	const ZydisDecodedInstruction *head = &decoded.head;

	*instruction = (struct instruction){ .address = address, .flow = FLOW_STOP };
	if (!x86_decode(code, &decoded))
		return false;
	instruction->length = head->length;
	instruction->flow = flow_of(&decoded);
	if (head->raw.imm[0].is_relative)
		instruction->target = instruction_end(instruction) + head->raw.imm[0].value.s;
	if (instruction->flow == FLOW_BRANCH)
		instruction->condition = CONDITION_FIRST + (head->opcode & CONDITION_BITS);
	instruction->system = is_system(head);
	instruction->slow = instruction->system || repeats(head) || waits(head);
	instruction->padding =
		head->mnemonic == ZYDIS_MNEMONIC_NOP || instruction->flow == FLOW_STOP;
	instruction->probeable = is_probeable(instruction, head);
	instruction->emulated = is_emulated(instruction, code.bytes);
	if (!instruction->padding) {
		note_operands(instruction, &decoded);
		note_values(instruction, &decoded);
	}
	return true;
}

u8 instruction_length(struct region code)
{
	ZydisDecoder decoder = x86_decoder();
	ZydisDecodedInstruction head;

	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!code.size || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.bytes,
								    code.size, &head)))
		return 0;
	return head.length;
}

/* 0 unless the bytes at `offset`, of which there are at least two, look like a jump. */
static u64 jump_target(struct region code, u64 offset)
{
	u8 first = code.bytes[offset], second = code.bytes[offset + 1];

	if (first == OPCODE_CALL || first == OPCODE_NEAR_JUMP)
		return x86_near_target(code, offset + 1);
	if (x86_is_near_branch(first, second))
		return x86_near_target(code, offset + 2);
	if (first == OPCODE_SHORT_JUMP || (first & ~CONDITION_BITS) == OPCODE_SHORT_BRANCH)
		return code.address + offset + 2 + (s8)second;
	return 0;
}

u64 instruction_find_jump(struct region code, u64 from, u64 low, u64 high)
{
	for (u64 offset = from; offset + 1 < code.size; offset++) {
		if (jump_target(code, offset) - low <= high - low)
			return offset;
	}
	return code.size;
}
