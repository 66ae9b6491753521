#include "binary/unwind_table.h"

#include "binary/internal.h"
#include "binary/x86_frame_scan.h"
#include "util/sorted.h"

constexpr int MAX_LEARNED_RULES = 64 * 1024;

struct unwind_table {
	struct binary *binary;
	/* The loader's entry code and musl's have no FDE to say that stacks end in them. */
	u64 entry_start;
	u64 entry_end;
	VEC(struct unwind_row) learned; /* In address order. */
};

void unwind_rows_add(struct unwind_rows *rows, u64 start, struct unwind_rule rule)
{
	if (start >= rows->to)
		return;
	start = MAX(start, rows->from);
	while (rows->list.count && vec_last(&rows->list)->start >= start)
		rows->list.count--;
	if (!rows->list.count || memcmp(&vec_last(&rows->list)->rule, &rule, sizeof(rule)) != 0)
		vec_push(&rows->list, { start, rule });
}

struct unwind_table *unwind_table_open(struct binary *binary)
{
	struct unwind_table *table = xcalloc(1, sizeof(*table));

	table->binary = binary;
	table->entry_start = binary_entry(binary);
	table->entry_end = x86_entry_code_end(binary, table->entry_start);
	return table;
}

void unwind_table_close(struct unwind_table *table)
{
	if (!table)
		return;
	vec_free(&table->learned);
	free(table);
}

/* Adds rows for code that nothing describes, up to `end` at most. Returns how far they go. */
static u64 add_gap(struct unwind_table *table, struct unwind_rows *rows, u64 end)
{
	u64 at = rows->from;
	size_t passed = vec_count_up_to(&table->learned, at);

	if (at >= table->entry_start && at < table->entry_end) {
		unwind_rows_add(rows, at, (struct unwind_rule){ .kind = RULE_ENTRY });
		return MIN(end, table->entry_end);
	}
	if (passed && table->learned.items[passed - 1].start == at) {
		unwind_rows_add(rows, at, table->learned.items[passed - 1].rule);
		return at + 1;
	}
	unwind_rows_add(rows, at, (struct unwind_rule){ .kind = RULE_UNDESCRIBED });
	if (passed < table->learned.count)
		end = MIN(end, table->learned.items[passed].start);
	return at < table->entry_start ? MIN(end, table->entry_start) : end;
}

/* Adds the rows of whatever lies at `rows->from`, and returns where that ends. */
static u64 add_next(struct unwind_table *table, struct unwind_rows *rows)
{
	const struct eh_frame *frames = binary_frames(table->binary);
	struct fde fde;
	u64 next;

	if (eh_frame_find(frames, rows->from, &fde)) {
		unwind_rows_add_fde(rows, &fde);
		return fde.end;
	}
	if (unwind_rows_add_go(rows, table->binary, rows->from, &next))
		return next;
	return add_gap(table, rows, MIN(next, eh_frame_next_start(frames, rows->from)));
}

struct unwind_rows unwind_table_rows(struct unwind_table *table, u64 from, u64 to)
{
	struct unwind_rows rows = { from, to };

	/* Moving `from` along keeps a damaged entry from overwriting the rows before it. */
	while (rows.from < to) {
		u64 next = add_next(table, &rows);

		rows.from = MAX(next, rows.from + 1);
	}
	rows.from = from;
	return rows;
}

struct unwind_rule unwind_table_rule_at(struct unwind_table *table, u64 address)
{
	struct unwind_rows rows = unwind_table_rows(table, address, address + 1);
	struct unwind_rule rule = rows.list.count ? rows.list.items->rule : (struct unwind_rule){};

	vec_free(&rows.list);
	return rule;
}

bool unwind_table_learn(struct unwind_table *table, u64 address, struct unwind_rule rule)
{
	size_t count = table->learned.count, at = vec_count_up_to(&table->learned, address);

	if (count == MAX_LEARNED_RULES)
		return false;
	vec_extend(&table->learned, 1);
	memmove(table->learned.items + at + 1, table->learned.items + at,
		(count - at) * sizeof(struct unwind_row));
	table->learned.items[at] = (struct unwind_row){ address, rule };
	return true;
}
