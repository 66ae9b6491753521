/* Any bytes as a target's file: its unwind tables, and the scan of code that has none. */
#include "binary/unwind_table.h"
#include "binary/x86_frame_scan.h"
#include "bytes_as_binary.h"

#define MAX_SCANS 8

static void check_page(struct binary *binary, struct unwind_table *table, u64 start)
{
	struct unwind_rows rows = unwind_table_rows(table, start, start + CODE_PAGE_BYTES);
	size_t scans = 0;

	if (!rows.list.count || rows.list.items->start != start)
		abort();
	vec_each(row, &rows.list) {
		if (row->start - start >= CODE_PAGE_BYTES ||
		    (row > rows.list.items && row->start <= row[-1].start))
			abort();
		if (scans++ >= MAX_SCANS)
			continue;

		struct unwind_rule scanned = x86_scan_for_rule(binary, row->start, scans % 2);

		if (unwind_table_rule_at(table, row->start).kind == RULE_UNDESCRIBED)
			unwind_table_learn(table, row->start, scanned);
	}
	vec_free(&rows.list);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct binary *binary = bytes_as_binary(bytes, size);

	if (!binary)
		return 0;

	struct unwind_table *table = unwind_table_open(binary);
	u64 start = MIN(binary_code(binary, 0).address, UINT64_MAX - CODE_PAGE_BYTES);

	/* The second time, with what the first has learned. */
	check_page(binary, table, start);
	check_page(binary, table, start);
	unwind_table_close(table);
	binary_close(binary);
	return 0;
}
