/*
 * The unwind rules of one file, from .eh_frame or Go's function table. They are worked out for
 * the addresses that are asked for, so a large file costs no more than a small one.
 */
#pragma once

#include "binary/unwind_rows.h"

struct unwind_table;

struct unwind_table *unwind_table_open(struct binary *binary);
void unwind_table_close(struct unwind_table *table); /* Accepts nullptr. */

/* Rows for all of [from, to), the first of which starts at `from`. The caller frees the list. */
struct unwind_rows unwind_table_rows(struct unwind_table *table, u64 from, u64 to);
struct unwind_rule unwind_table_rule_at(struct unwind_table *table, u64 address);

/* Keeps a rule for one address that was RULE_UNDESCRIBED. False if it holds too many. */
bool unwind_table_learn(struct unwind_table *table, u64 address, struct unwind_rule rule);
