#include "probe/plan/go_prologue.h"

#include "probe/plan/callees.h"

constexpr int MAX_PROLOGUE_INSTRUCTIONS = 16;
/* Before it grows the stack, a function saves up to 24 argument registers. */
constexpr int MAX_SPILL_INSTRUCTIONS = 48;

static bool grows_stack(struct binary *binary, u64 address)
{
	struct instruction instruction;

	for (int i = 0; i < MAX_SPILL_INSTRUCTIONS; i++) {
		instruction_decode(binary, address, &instruction);
		if (instruction.flow == FLOW_CALL)
			return callee_grows_stack(callee_name(binary, &instruction));
		if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_JUMP)
			break;
		address = instruction.target ?: instruction_end(&instruction);
	}
	return false;
}

u64 go_prologue_last(const struct flow_graph *graph, bool needs_goroutine)
{
	u64 address = flow_entry(graph);
	u64 last_check = 0, goroutine_load = 0;
	struct instruction instruction;

	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && binary_is_go(graph->binary); i++) {
		instruction_decode(graph->binary, address, &instruction);
		if (instruction.flow == FLOW_BRANCH &&
		    grows_stack(graph->binary, instruction.target))
			last_check = address;
		else if (instruction.flow != FLOW_NEXT)
			break;
		if (needs_goroutine && instruction_writes(&instruction, REG_GOROUTINE))
			goroutine_load = address;
		address = instruction_end(&instruction);
	}
	return last_check ?: goroutine_load;
}
