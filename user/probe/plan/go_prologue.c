#include "probe/plan/go_prologue.h"

#include "binary/go_table.h"
#include "binary/source_lines.h"
#include "probe/plan/callees.h"

#define MAX_PROLOGUE_INSTRUCTIONS 16
/* Before it grows the stack, a function saves up to 24 argument registers. */
#define MAX_SPILL_INSTRUCTIONS 48

bool go_owns(struct binary *binary, u64 address)
{
	size_t low = 0, high = go_function_count(binary);
	struct go_function function;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (!go_function_get(binary, middle, &function))
			return false;
		if (address - function.address < function.size)
			return true;
		if (address < function.address)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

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

struct prologue {
	u64 last_check;
	u64 goroutine_load;
	bool reads_goroutine;
};

static struct prologue read_prologue(const struct flow_graph *graph)
{
	u64 address = flow_node(graph, ENTRY_NODE)->instruction.address;
	struct prologue prologue = {};
	struct instruction instruction;

	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		instruction_decode(graph->binary, address, &instruction);
		if (instruction.flow == FLOW_BRANCH &&
		    grows_stack(graph->binary, instruction.target))
			prologue.last_check = address;
		else if (instruction.flow != FLOW_NEXT)
			break;
		if (instruction_writes(&instruction, REG_GOROUTINE))
			prologue.goroutine_load = address;
		prologue.reads_goroutine |= instruction.memory.base == REG_GOROUTINE;
		address = instruction_end(&instruction);
	}
	return prologue;
}

static bool is_assembly(struct binary *binary, u64 address)
{
	struct source_frame frame;
	const char *suffix;

	if (!source_frames_at(binary, address, &frame, 1) || !frame.file)
		return false;
	suffix = strrchr(frame.file, '.');
	return suffix && text_equal(suffix, ".s");
}

bool go_keeps_goroutine(const struct flow_graph *graph)
{
	struct prologue prologue = read_prologue(graph);

	/* Before Go 1.17, the stack check found the goroutine in thread-local storage. */
	if (prologue.last_check && !prologue.reads_goroutine)
		return false;
	return !is_assembly(graph->binary, flow_node(graph, ENTRY_NODE)->instruction.address);
}

u64 go_prologue_last(const struct flow_graph *graph, enum pairing pairing)
{
	if (!binary_is_go(graph->binary))
		return 0;

	struct prologue prologue = read_prologue(graph);

	return prologue.last_check ?: pairing == PAIR_BY_GOROUTINE ? prologue.goroutine_load : 0;
}
