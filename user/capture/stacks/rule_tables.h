/* The unwind tables of mapped files, and the parts of them that BPF has been given. */
#pragma once

#include "binary/unwind_table.h"
#include "process/process.h"

struct rule_tables;

/* A place in a mapped ELF file. */
struct code_place {
	struct object *object;
	struct binary *binary;
	u64 offset;
	u64 address;
};

/* False if the mapping is no ELF file's that we can read. */
bool code_place_find(const struct mapping *mapping, u64 pc, struct code_place *place);

struct rule_tables *rule_tables_new(void);
void rule_tables_free(struct rule_tables *tables);

/* Also queues the rules around the place for BPF, unless it has them. */
struct unwind_rule rule_tables_find(struct rule_tables *tables, const struct code_place *place);
/* Queues the rules of a whole mapping. */
void rule_tables_want_all(struct rule_tables *tables, const struct mapping *mapping);
/* Keeps and queues a rule for a place that was RULE_UNDESCRIBED. */
void rule_tables_learn(struct rule_tables *tables, const struct code_place *place,
		       struct unwind_rule rule);

/* `map` is the descriptor of `rule_parts`. */
void rule_tables_upload(struct rule_tables *tables, int map);
void rule_tables_forget(struct rule_tables *tables, int map, const struct object *object);
