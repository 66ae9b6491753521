#include "binary/x86_frame_scan.h"

#include "binary/unwind_rows.h"
#include "binary/x86_decode.h"
#include "util/table.h"
#include "x86_registers.h"

constexpr int CALL_ALIGNMENT = 16;
constexpr int MAX_SCANNED_INSTRUCTIONS = 4096;
/* From the system call's number to the end of the test and jumps that follow it. */
constexpr int CLONE_TAIL_BYTES = 16;
constexpr int MAX_ENTRY_INSTRUCTIONS = 32;
/* The first function of a thread halts soon after the call that does all its work. */
constexpr int MAX_INSTRUCTIONS_TO_HALT = 12;

/* The value that a register had where the scan began, plus an offset. REG_NONE is unknown. */
struct value {
	enum reg base;
	s64 offset;
};

struct saved_register {
	bool pushed; /* On this path, so the register still holds the caller's value. */
	struct value slot;
};

struct path {
	u64 address;
	u32 length;
	struct value sp;
	struct value bp;
	struct value sp_at_first_call;
	struct saved_register saved_bp;
	struct saved_register saved_bx;
};

struct scan {
	struct binary *binary;
	struct table visited;
	VEC(struct path) pending;
	struct unwind_rule rule;
	/* A computed jump is a tail call or a switch, so it counts only if nothing else does. */
	struct unwind_rule by_computed_jump;
};

static bool decode(struct binary *binary, u64 address, struct decoded *decoded)
{
	return x86_decode(binary_read(binary, address, ZYDIS_MAX_INSTRUCTION_LENGTH), decoded);
}

static bool writes(const struct decoded *decoded, ZydisRegister reg)
{
	for (size_t i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     operand->reg.value) == reg)
			return true;
	}
	return false;
}

static struct value value_of(const struct path *path, ZydisRegister reg, s64 added)
{
	struct value value = reg == ZYDIS_REGISTER_RSP	 ? path->sp
			     : reg == ZYDIS_REGISTER_RBP ? path->bp
							 : (struct value){};

	value.offset += (s32)added;
	return value;
}

/* What an instruction leaves in its first operand, as far as we can follow. */
static struct value result_of(const struct path *path, const struct decoded *decoded)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->head.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_MOV && from->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return value_of(path, from->reg.value, 0);
	if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.index == ZYDIS_REGISTER_NONE)
		return value_of(path, from->mem.base, from->mem.disp.value);
	if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return value_of(path, to->reg.value, from->imm.value.s);
	if (mnemonic == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return value_of(path, to->reg.value, -from->imm.value.u);
	return (struct value){};
}

static void pop(struct path *path, bool into_bp, bool into_bx)
{
	if (into_bp) {
		path->saved_bp.slot = path->sp;
		path->bp = (struct value){};
	}
	if (into_bx)
		path->saved_bx.slot = path->sp;
	path->sp.offset += WORD_BYTES;
}

static void follow_stack(struct path *path, const struct decoded *decoded)
{
	bool names_bp = x86_is_register(decoded->operands, ZYDIS_REGISTER_RBP);
	bool names_bx = x86_is_register(decoded->operands, ZYDIS_REGISTER_RBX);

	if (decoded->head.meta.category == ZYDIS_CATEGORY_PUSH) {
		path->saved_bp.pushed |= names_bp;
		path->saved_bx.pushed |= names_bx;
		path->sp.offset -= WORD_BYTES;
	} else if (decoded->head.meta.category == ZYDIS_CATEGORY_POP) {
		pop(path, names_bp, names_bx);
	} else if (decoded->head.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		path->sp = path->bp;
		pop(path, true, false);
	} else if (decoded->head.meta.category == ZYDIS_CATEGORY_CALL) {
		if (path->sp_at_first_call.base == REG_NONE)
			path->sp_at_first_call = path->sp;
	} else if (writes(decoded, ZYDIS_REGISTER_RSP)) {
		path->sp = result_of(path, decoded);
	} else if (writes(decoded, ZYDIS_REGISTER_RBP)) {
		path->bp = result_of(path, decoded);
	}
}

static s8 slot_of(struct saved_register saved, struct value cfa)
{
	bool known = !saved.pushed && saved.slot.base == cfa.base;

	return known ? unwind_rule_slot(saved.slot.offset - cfa.offset) : 0;
}

static struct unwind_rule rule_at_return(const struct path *path)
{
	struct value cfa = { path->sp.base, path->sp.offset + WORD_BYTES };
	struct unwind_rule rule = unwind_rule_at_offset(RULE_FRAME, cfa.base, cfa.offset);

	/* Past a call that never returns lies another function, whose return is misaligned. */
	if (rule.kind == RULE_NONE || cfa.offset <= 0 ||
	    (path->sp_at_first_call.base == cfa.base &&
	     (cfa.offset - path->sp_at_first_call.offset) % CALL_ALIGNMENT))
		return (struct unwind_rule){};
	rule.saved_bp = slot_of(path->saved_bp, cfa);
	rule.saved_bx = slot_of(path->saved_bx, cfa);
	return rule;
}

/* A jump through a GOT slot is a tail call. */
static bool leaves_function(const struct decoded *decoded)
{
	const ZydisDecodedOperand *target = decoded->operands;

	return decoded->head.mnemonic == ZYDIS_MNEMONIC_RET ||
	       (decoded->head.mnemonic == ZYDIS_MNEMONIC_JMP &&
		target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		target->mem.base == ZYDIS_REGISTER_RIP);
}

/* Takes one instruction, and queues wherever it can lead. */
static void advance(struct scan *scan, struct path path, const struct decoded *decoded)
{
	ZydisInstructionCategory category = decoded->head.meta.category;
	ZydisMnemonic mnemonic = decoded->head.mnemonic;
	bool jumps = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;

	path.address += decoded->head.length;
	path.length++;
	follow_stack(&path, decoded);
	if (jumps && decoded->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		struct path taken = path;

		taken.address += decoded->operands->imm.value.u;
		vec_push(&scan->pending, taken);
	} else if (jumps && scan->by_computed_jump.kind == RULE_NONE) {
		scan->by_computed_jump = rule_at_return(&path);
	}
	if (category != ZYDIS_CATEGORY_UNCOND_BR && mnemonic != ZYDIS_MNEMONIC_HLT &&
	    mnemonic != ZYDIS_MNEMONIC_UD2 && mnemonic != ZYDIS_MNEMONIC_INT3)
		vec_push(&scan->pending, path);
}

static void visit(struct scan *scan, struct path path)
{
	bool *seen = table_put(&scan->visited, &path.address);
	struct decoded decoded;

	if (*seen || !decode(scan->binary, path.address, &decoded))
		return;
	*seen = true;
	if (leaves_function(&decoded))
		scan->rule = rule_at_return(&path);
	else if (decoded.head.mnemonic == ZYDIS_MNEMONIC_HLT &&
		 path.length == scan->visited.count - 1 && path.length < MAX_INSTRUCTIONS_TO_HALT &&
		 !scan->pending.count)
		scan->rule.kind = RULE_ENTRY;
	else
		advance(scan, path, &decoded);
}

static bool is_signal_return(struct binary *binary, u64 address)
{
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	static const u8 pattern[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
	struct region code = binary_read(binary, address, sizeof(pattern));

	return code.size == sizeof(pattern) && memcmp(code.bytes, pattern, sizeof(pattern)) == 0;
}

/* glibc ends clone()'s FDE before its system call, because two threads come out of that. */
static bool follows_clone(struct binary *binary, u64 address)
{
	/* mov $SYS_clone, %eax or mov $SYS_clone3, %eax; syscall */
	static const u8 patterns[][7] = { { 0xb8, 0x38, 0, 0, 0, 0x0f, 0x05 },
					  { 0xb8, 0xb3, 1, 0, 0, 0x0f, 0x05 } };
	struct region code = binary_read(binary, address - CLONE_TAIL_BYTES, CLONE_TAIL_BYTES);

	return code.size && (memmem(code.bytes, code.size, patterns[0], sizeof(*patterns)) ||
			     memmem(code.bytes, code.size, patterns[1], sizeof(*patterns)));
}

struct unwind_rule x86_scan_for_rule(struct binary *binary, u64 address, bool after_call)
{
	struct scan scan = { .binary = binary, .visited = TABLE(u64, bool) };

	if (is_signal_return(binary, address))
		return (struct unwind_rule){ .kind = RULE_SIGNAL };
	vec_push(&scan.pending, { .address = address,
				  .sp = { REG_SP },
				  .bp = { REG_BP },
				  .sp_at_first_call = { after_call ? REG_SP : REG_NONE } });
	while (scan.pending.count && scan.rule.kind == RULE_NONE &&
	       scan.visited.count < MAX_SCANNED_INSTRUCTIONS)
		visit(&scan, scan.pending.items[--scan.pending.count]);
	table_free(&scan.visited);
	vec_free(&scan.pending);
	if (scan.rule.kind == RULE_FRAME && !after_call && follows_clone(binary, address))
		scan.rule.kind = RULE_CLONED;
	return scan.rule.kind == RULE_NONE ? scan.by_computed_jump : scan.rule;
}

u64 x86_entry_code_end(struct binary *binary, u64 entry)
{
	struct decoded decoded;
	bool calls = false;
	u64 end = entry;

	for (int i = 0; entry && i < MAX_ENTRY_INSTRUCTIONS && decode(binary, end, &decoded); i++) {
		ZydisMnemonic mnemonic = decoded.head.mnemonic;

		end += decoded.head.length;
		calls |= mnemonic == ZYDIS_MNEMONIC_CALL;
		if (mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_HLT ||
		    mnemonic == ZYDIS_MNEMONIC_RET)
			break;
	}
	/* A library's entry point is often just its first function. */
	return calls ? end : entry;
}
