/* Unwind rules from the frame sizes in Go's function table. */
#include "binary/go_table.h"
#include "binary/unwind_rows.h"
#include "binary/x86_decode.h"
#include "x86_registers.h"

#define RUNTIME_PREFIX "runtime."

struct special_function {
	const char *name;
	enum rule_kind kind;
	bool by_frame_pointer; /* It moves sp in ways that the table does not tell. */
};

static const struct special_function special_functions[] = {
	{ "goexit", RULE_ENTRY },
	{ "mstart", RULE_ENTRY },
	{ "rt0_go", RULE_ENTRY },
	{ "systemstack", RULE_GO_SWITCH },
	{ "asmcgocall", RULE_GO_SWITCH },
	{ "mcall", RULE_GO_SCHEDULER },
	{ "morestack", RULE_GO_SCHEDULER },
	{ "asyncPreempt", RULE_PREEMPTED },
	{ "sigpanic", RULE_PREEMPTED },
	{ "sigreturn", RULE_SIGNAL },
	{ "sigreturn__sigaction", RULE_SIGNAL },
	{ "nanotime1", RULE_FRAME, true },
	{ "walltime", RULE_FRAME, true },
	{ "walltime1", RULE_FRAME, true },
	{ "vgetrandom1", RULE_FRAME, true },
	{ "callCgoMmap", RULE_FRAME, true },
	{ "callCgoMunmap", RULE_FRAME, true },
	{ "callCgoSigaction", RULE_FRAME, true },
};

struct function_rows {
	struct unwind_rows *rows;
	struct binary *binary;
	struct special_function function;
};

static struct special_function classify(const char *name)
{
	if (text_starts(name, RUNTIME_PREFIX)) {
		for (size_t i = 0; i < ARRAY_SIZE(special_functions); i++) {
			if (text_equal(name + strlen(RUNTIME_PREFIX), special_functions[i].name))
				return special_functions[i];
		}
	}
	return (struct special_function){ name, RULE_FRAME, text_equal(name, "time.now") };
}

static bool moves_to(const struct decoded *decoded, ZydisRegister reg)
{
	return decoded->head.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       x86_is_register(&decoded->operands[0], reg);
}

/* Finds `mov OFFSET(%rsp), %rsi; mov %rsi, %rsp`. Empty if there is none. */
static struct region find_stack_restore(struct region code, s64 *offset)
{
	struct decoded load, set;
	const ZydisDecodedOperand *slot = &load.operands[1];

	for (; x86_decode(code, &load); code = region_from(code, load.head.length)) {
		if (moves_to(&load, ZYDIS_REGISTER_RSI) &&
		    slot->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    slot->mem.base == ZYDIS_REGISTER_RSP &&
		    slot->mem.index == ZYDIS_REGISTER_NONE &&
		    x86_decode(region_from(code, load.head.length), &set) &&
		    moves_to(&set, ZYDIS_REGISTER_RSP) &&
		    x86_is_register(&set.operands[1], ZYDIS_REGISTER_RSI)) {
			*offset = slot->mem.disp.value;
			return region_part(code, 0, load.head.length + set.head.length);
		}
	}
	return (struct region){};
}

/* Called on the system stack, asmcgocall only aligns sp, and keeps the old one across its call. */
static void add_unswitched_call(struct unwind_rows *rows, struct region code,
				struct unwind_rule usual)
{
	s64 offset = 0;
	struct region restore = find_stack_restore(code, &offset);
	struct unwind_rule rule = unwind_rule_at_offset(RULE_INDIRECT, REG_SP, offset);

	if (!restore.size)
		return;
	rule.detail = usual.offset / WORD_BYTES;
	rule.saved_bp = usual.saved_bp;
	/* A walk looks one byte before the return address. */
	unwind_rows_add(rows, restore.address - 1, rule);
	unwind_rows_add(rows, restore.address + restore.size, usual);
}

static void add_stretch(void *context, u64 address, u64 end, s32 frame_bytes)
{
	const struct function_rows *adding = context;
	struct unwind_rule rule =
		adding->function.by_frame_pointer && frame_bytes
			? unwind_rule_at_offset(RULE_FRAME, REG_BP, 2 * WORD_BYTES)
			: unwind_rule_at_offset(adding->function.kind, REG_SP,
						(s64)frame_bytes + WORD_BYTES);

	/* Every frame begins with the caller's frame pointer. */
	if (frame_bytes)
		rule.saved_bp = unwind_rule_slot(-2 * WORD_BYTES);
	unwind_rows_add(adding->rows, address, rule);
	if (rule.kind == RULE_GO_SWITCH)
		add_unswitched_call(adding->rows,
				    binary_read(adding->binary, address, end - address), rule);
}

bool unwind_rows_add_go(struct unwind_rows *rows, struct binary *binary, u64 address, u64 *next)
{
	size_t passed = go_functions_up_to(binary, address);
	struct go_function function, following;
	bool is_followed =
		passed < go_function_count(binary) && go_function_get(binary, passed, &following);

	*next = is_followed ? following.address : UINT64_MAX;
	if (!passed || !go_function_get(binary, passed - 1, &function))
		return false;
	if (!is_followed && address - function.address >= function.size)
		return false;
	if (!is_followed)
		*next = function.address + function.size;

	struct function_rows adding = { rows, binary, classify(function.name) };

	unwind_rows_add(rows, function.address, (struct unwind_rule){ .kind = RULE_UNDESCRIBED });
	go_function_frame_sizes(binary, passed - 1, add_stretch, &adding);
	/* A signal handler returns to the very start, and a walk looks one byte before that. */
	if (is_followed && classify(following.name).kind == RULE_SIGNAL)
		unwind_rows_add(rows, *next - 1, (struct unwind_rule){ .kind = RULE_SIGNAL });
	return true;
}
