#include "probe/plan/x86_jump_table.h"

#include "util/sorted.h"

constexpr int MAX_TABLE_ENTRIES = 65536;
constexpr int MAX_OTHER_PARTS = 64;
constexpr int MAX_STEPS_BACK = 4096;
constexpr int MAX_STEPS_TO_GUARD = 8;

struct jump_table {
	u64 address;
	bool is_relative; /* Entries are 32-bit distances from the table, rather than addresses. */
	u32 likely_last;  /* The highest index, by the check before the jump. */
};

/* The last node before `index` to write the register, on the path by which it was reached. */
static u32 writer_of(const struct flow_graph *graph, u32 index, enum reg reg)
{
	for (int steps = 0; steps < MAX_STEPS_BACK; steps++) {
		index = flow_node(graph, index)->parent;
		if (index == NO_NODE ||
		    instruction_writes(&flow_node(graph, index)->instruction, reg))
			return index;
	}
	return NO_NODE;
}

/* As writer_of(), but it looks through copies from other registers. */
static u32 origin_of(const struct flow_graph *graph, u32 index, enum reg reg)
{
	while ((index = writer_of(graph, index, reg)) != NO_NODE) {
		const struct instruction *writer = &flow_node(graph, index)->instruction;

		if (!writer->source || writer->move.to != reg)
			break;
		reg = writer->source;
	}
	return index;
}

/* The constant address in a register before a node, or 0. */
static u64 address_in(const struct flow_graph *graph, u32 index, enum reg reg)
{
	u32 origin = origin_of(graph, index, reg);

	return origin == NO_NODE ? 0 : instruction_constant(&flow_node(graph, origin)->instruction);
}

static struct jump_table find_table(const struct flow_graph *graph, u32 index)
{
	enum reg destination = flow_node(graph, index)->instruction.source;

	if (destination)
		index = origin_of(graph, index, destination);
	if (index == NO_NODE)
		return (struct jump_table){};

	const struct instruction *instruction = &flow_node(graph, index)->instruction;
	const struct memory_access *memory = &instruction->memory;

	if (instruction->summands[0]) {
		return (struct jump_table){ address_in(graph, index, instruction->summands[1])
						    ?: address_in(graph, index,
								  instruction->summands[0]),
					    true };
	}
	if (!memory->loads || memory->scale != WORD_BYTES)
		return (struct jump_table){};
	if (!memory->base)
		return (struct jump_table){ memory->displacement };
	return (struct jump_table){ memory->displacement ? 0
							 : address_in(graph, index, memory->base) };
}

/* Compilers guard a table with `cmp $LAST, INDEX` and a branch on "above". */
static u32 likely_last_index(const struct flow_graph *graph, u32 index)
{
	const u8 above = CONDITION_FIRST + 7;

	for (int steps = 0; steps < MAX_STEPS_TO_GUARD; steps++) {
		index = flow_node(graph, index)->parent;
		if (index == NO_NODE || flow_node(graph, index)->parent == NO_NODE)
			break;

		const struct flow_node *node = flow_node(graph, index);
		u8 condition = node->instruction.condition;

		if (condition == above || condition == condition_negated(above))
			return flow_node(graph, node->parent)->instruction.compared_with
				       ?: UINT32_MAX;
		if (node->instruction.flow != FLOW_NEXT)
			break;
	}
	return UINT32_MAX;
}

static bool read_entry(struct binary *binary, struct jump_table table, u32 index, u64 *target)
{
	struct region entries = binary_read(binary, table.address, MAX_TABLE_ENTRIES * WORD_BYTES);
	s32 distance;

	if (!table.is_relative)
		return region_item(entries, index, target);
	if (!region_item(entries, index, &distance))
		return false;
	*target = table.address + distance;
	return true;
}

static void drop_duplicates(struct jump_targets *targets)
{
	size_t kept = 0;

	vec_sort(targets, compare_u64);
	vec_each(target, targets) {
		if (!kept || targets->items[kept - 1] != *target)
			targets->items[kept++] = *target;
	}
	targets->count = kept;
}

static bool lists(const struct listing *listing, u64 address)
{
	return address >= listing->start && address < listing->end;
}

/* A table of function pointers is no jump table: none of its entries is a label of `own`. */
static bool read_labels(struct binary *binary, struct jump_table table, const struct listing *own,
			struct jump_targets *targets)
{
	scoped(listing_free) struct listing other = {};
	bool has_label = false;
	int others = 0;
	u64 target;

	for (u32 i = 0; own->begins && read_entry(binary, table, i, &target) &&
			binary_holds_code(binary, target);
	     i++) {
		if (lists(own, target)) {
			if (!listing_begins(own, target))
				break;
			has_label |= target != own->start;
			vec_push(targets, target);
			continue;
		}
		/*
		 * Cases that cannot happen may point at the function's end, or between functions.
		 */
		if (target == own->end || i > table.likely_last)
			continue;
		if (!lists(&other, target)) {
			listing_free(&other);
			if (!listing_read(&other, binary, target))
				continue;
			if (++others > MAX_OTHER_PARTS)
				break;
		}
		if (!listing_begins(&other, target))
			break;
		/* Linkers put cold parts first. What follows is the next table's, read amiss. */
		if (target < own->start)
			vec_push(targets, target);
	}
	return has_label;
}

void jump_table_read(const struct flow_graph *graph, u32 jump, struct jump_targets *targets)
{
	struct jump_table table = find_table(graph, jump);

	table.likely_last = likely_last_index(graph, jump);
	if (table.address &&
	    !read_labels(graph->binary, table, flow_listing(graph, flow_node(graph, jump)->part),
			 targets))
		targets->count = 0;
	drop_duplicates(targets);
}
