#include "probe/resolve/x86_links.h"

#include "probe/plan/x86_instruction.h"

bool is_instruction_start(struct binary *binary, u64 address)
{
	u64 at, end;
	u8 length = 1;

	if (!binary_function_range(binary, address, &at, &end))
		return false;
	for (; at < address && length; at += length)
		length = instruction_length(binary_read(binary, at, MAX_INSTRUCTION_BYTES));
	return at == address;
}

bool function_mentions(struct binary *binary, u64 function, const char *prefix)
{
	struct instruction instruction;
	u64 at, end;

	if (!binary_function_range(binary, function, &at, &end))
		return false;
	for (; at < end && instruction_decode(binary, at, &instruction); at += instruction.length) {
		struct region text = binary_read(binary, instruction_constant(&instruction), 1);

		if (text_starts(region_string(text, 0), prefix))
			return true;
	}
	return false;
}

/* A library calls even its own exported functions through the PLT or the GOT. */
static const char *imported_target(struct binary *binary, const struct instruction *branch)
{
	if (branch->flow == FLOW_INDIRECT_CALL || branch->flow == FLOW_INDIRECT_JUMP)
		return branch->memory.base == REG_IP
			       ? binary_slot_symbol(binary, branch->memory.displacement)
			       : nullptr;

	const struct symbol *stub = binary_function_at(binary, branch->target);

	return stub && stub->kind == SYMBOL_STUB ? stub->name : nullptr;
}

static bool branches_to(struct binary *binary, const struct instruction *branch, u64 function)
{
	const char *name = imported_target(binary, branch);
	size_t count, length = name ? strcspn(name, "@") : 0;
	const struct symbol *aliases = binary_aliases(binary, function, &count);

	for (size_t i = 0; name && i < count; i++) {
		if (strncmp(aliases[i].name, name, length) == 0 && !aliases[i].name[length])
			return true;
	}
	return branch->target == function;
}

/* Where the first argument is. Unoptimised code passes it through a slot of the frame. */
struct first_argument {
	u32 registers;
	s64 frame_slot;
};

static void follow(struct first_argument *argument, const struct instruction *instruction)
{
	const struct memory_access *memory = &instruction->memory;
	const struct register_move *move = &instruction->move;
	bool in_frame = memory->base == REG_BP && !memory->index;
	bool reloads = in_frame && memory->loads && memory->displacement == argument->frame_slot;
	bool copies = move->to && !move->addend && (argument->registers & REG_BIT(move->from));

	if (in_frame && memory->stores && !argument->frame_slot &&
	    (argument->registers & REG_BIT(instruction->source)))
		argument->frame_slot = memory->displacement;
	argument->registers &= ~instruction->writes;
	if ((reloads && argument->frame_slot) || copies)
		argument->registers |= instruction->writes & ~instruction->updates;
}

enum link function_link(struct binary *binary, u64 from, u64 to)
{
	struct first_argument argument = { REG_BIT(REG_DI) };
	struct instruction instruction;
	u64 start, end;

	if (!binary_function_range(binary, from, &start, &end))
		return LINK_NONE;
	for (u64 at = from; at < end && instruction_decode(binary, at, &instruction);
	     at += instruction.length) {
		if (instruction.flow == FLOW_NEXT) {
			follow(&argument, &instruction);
			continue;
		}

		bool forwards =
			instruction.flow != FLOW_BRANCH && (argument.registers & REG_BIT(REG_DI));

		if (branches_to(binary, &instruction, to))
			return forwards ? LINK_FORWARDS : LINK_REACHES;
		argument = (struct first_argument){};
	}
	/* Assembly may run on into the next function. */
	return to > from && to < end ? LINK_REACHES : LINK_NONE;
}
