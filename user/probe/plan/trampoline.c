#include "probe/plan/trampoline.h"

#include "probe/plan/callees.h"

/*
 * How many instructions of callees are read. Planning must stay quick for thousands of functions.
 */
constexpr int RECURSION_BUDGET = 400;
constexpr int CLOSURE_BUDGET = 2000;

/* A search through the functions that a function calls. */
struct call_search {
	struct binary *binary;
	u64 root;
	VEC(u64) found;
	bool recurses;
	bool is_closed; /* All of them are known, and none unwinds or switches stacks. */
};

static bool touches_return_address(const struct flow_node *node)
{
	const struct memory_access *memory = &node->instruction.memory;
	s32 height = memory->base == REG_SP ? node->height : node->bp_height;

	if (node->instruction.pops && node->height == 0)
		return true;
	if ((memory->base != REG_SP && memory->base != REG_BP) || memory->index ||
	    node->instruction.move.to == REG_SP)
		return false;
	return height != HEIGHT_UNKNOWN && memory->displacement == height;
}

static const char *name_called_at(const struct flow_graph *graph, const struct flow_node *node)
{
	return callee_name(graph->binary, &node->instruction);
}

bool trampoline_would_disturb(const struct flow_graph *graph)
{
	vec_each(node, &graph->nodes) {
		if (touches_return_address(node) ||
		    (node->departure == DEPARTURE_TAIL_CALL &&
		     callee_needs_return_address(name_called_at(graph, node))))
			return true;
	}
	return graph->loses_stack;
}

static bool may_switch_stacks(const struct instruction *instruction)
{
	const struct register_move *move = &instruction->move;

	if (instruction->flow != FLOW_NEXT || !instruction_writes(instruction, REG_SP))
		return false;
	if (move->to == REG_SP)
		return move->from != REG_SP && move->from != REG_BP;
	return !(instruction->updates & REG_BIT(REG_SP)) || instruction->pops ||
	       instruction->writes != REG_BIT(REG_SP) || instruction->memory.stores;
}

static void add_callee(struct call_search *search, u64 address)
{
	search->recurses |= address == search->root;
	vec_each(known, &search->found) {
		if (*known == address)
			return;
	}
	if (search->found.count < CLOSURE_BUDGET)
		vec_push(&search->found, address);
	else
		search->is_closed = false;
}

static void note_call(struct call_search *search, const struct instruction *call)
{
	if (call->target && !callee_stub_slot(search->binary, call->target)) {
		add_callee(search, call->target);
		return;
	}

	const char *name = callee_name(search->binary, call);
	size_t count;
	const struct symbol *aliases = binary_aliases(search->binary, search->root, &count);

	search->is_closed &= callee_is_self_contained(name);
	/* A library calls its own exported functions through its PLT. */
	for (size_t i = 0; i < count; i++)
		search->recurses |= text_equal(aliases[i].name, name);
}

static void note_calls(struct call_search *search, const struct flow_graph *graph)
{
	if (graph->is_incomplete || graph->blind_jump != NO_NODE)
		search->is_closed = false;
	vec_each(node, &graph->nodes) {
		const struct instruction *instruction = &node->instruction;

		if (instruction_calls(instruction) || node->departure == DEPARTURE_TAIL_CALL ||
		    (instruction->flow == FLOW_INDIRECT_JUMP && instruction->memory.base == REG_IP))
			note_call(search, instruction);
		/* A thread that is cancelled in a system call unwinds from there. */
		if ((instruction->system && instruction->flow != FLOW_STOP) ||
		    may_switch_stacks(instruction))
			search->is_closed = false;
	}
}

static bool callees_allow(const struct flow_graph *graph, bool must_be_closed)
{
	u64 root = flow_entry(graph);
	struct call_search search = { graph->binary, root, .is_closed = true };
	size_t budget = must_be_closed ? CLOSURE_BUDGET : RECURSION_BUDGET, next = 0;

	note_calls(&search, graph);
	while (next < search.found.count && budget && !search.recurses &&
	       (search.is_closed || !must_be_closed)) {
		scoped(flow_graph_free) struct flow_graph callee;

		flow_graph_build(&callee, graph->binary, search.found.items[next++],
				 (struct flow_limits){ budget });
		budget -= callee.nodes.count;
		search.recurses |= flow_graph_has(&callee, root);
		note_calls(&search, &callee);
	}
	search.is_closed &= next == search.found.count;
	vec_free(&search.found);
	return !search.recurses && (search.is_closed || !must_be_closed);
}

bool trampoline_fits_function(const struct flow_graph *graph, const struct plan_rules *rules)
{
	if (!rules->trampoline_harmless && !rules->closed_trampoline_harmless)
		return false;
	return callees_allow(graph, !rules->trampoline_harmless);
}

bool trampoline_fits_tail_call(const struct flow_graph *graph, const struct plan_rules *rules,
			       u32 node)
{
	const struct flow_node *jump = flow_node(graph, node);
	const char *name = name_called_at(graph, jump);

	/* Only a frame that is plainly still there makes a jump to a stub no tail call. */
	if (jump->is_stub ? jump->height > 0 : jump->height != 0)
		return false;
	return rules->trampoline_harmless ||
	       (rules->closed_trampoline_harmless && callee_is_self_contained(name));
}
