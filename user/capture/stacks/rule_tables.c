#include "capture/stacks/rule_tables.h"

#include <bpf/bpf.h>

#include "util/table.h"

/* Code that runs together lies together, so one miss loads this much. */
constexpr int LOADED_BYTES = 64 * 1024;

struct file_rules {
	struct unwind_table *table;
	struct table part_counts; /* By page, for those that are loaded or queued. */
};

struct rule_tables {
	struct table files; /* By object id. */
	VEC(struct rule_part_key) queued_keys;
	VEC(struct rule_part) queued_parts;
};

bool code_place_find(const struct mapping *mapping, u64 pc, struct code_place *place)
{
	*place = (struct code_place){
		.object = mapping->object,
		.binary = mapping->object ? object_binary(mapping->object) : nullptr,
		.offset = pc - mapping->start + mapping->offset,
	};
	return place->binary &&
	       binary_address_of_offset(place->binary, place->offset, &place->address);
}

struct rule_tables *rule_tables_new(void)
{
	struct rule_tables *tables = xcalloc(1, sizeof(*tables));

	tables->files = TABLE(u32, struct file_rules);
	return tables;
}

static void file_rules_free(struct file_rules *file)
{
	unwind_table_close(file->table);
	table_free(&file->part_counts);
}

void rule_tables_free(struct rule_tables *tables)
{
	table_each(struct file_rules, file, &tables->files)
		file_rules_free(file);
	table_free(&tables->files);
	vec_free(&tables->queued_keys);
	vec_free(&tables->queued_parts);
	free(tables);
}

static struct file_rules *rules_of(struct rule_tables *tables, const struct code_place *place)
{
	struct file_rules *file = table_find(&tables->files, &place->object->id);

	if (file)
		return file;
	file = table_put(&tables->files, &place->object->id);
	*file = (struct file_rules){ unwind_table_open(place->binary), TABLE(u32, u32) };
	return file;
}

/* Queues the page of the place's segment that begins at a file offset. */
static void queue_page(struct rule_tables *tables, const struct code_place *place, u64 offset)
{
	struct file_rules *file = rules_of(tables, place);
	u64 start = offset - place->offset + place->address;
	struct unwind_rows rows = unwind_table_rows(file->table, start, start + CODE_PAGE_BYTES);
	struct rule_part_key key = { place->object->id, offset / CODE_PAGE_BYTES };
	struct rule_part *part = nullptr;

	vec_each(row, &rows.list) {
		if (!part || part->count == RULES_PER_PART) {
			if (part)
				part->end = row->start - start;
			vec_push(&tables->queued_keys, key);
			part = vec_extend(&tables->queued_parts, 1);
			part->end = CODE_PAGE_BYTES;
			key.part++;
		}
		part->starts[part->count] = row->start - start;
		part->rules[part->count++] = row->rule;
	}
	vec_free(&rows.list);

	u32 *count = table_put(&file->part_counts, &key.page);

	*count = MAX(*count, key.part);
}

static bool is_loaded(const struct file_rules *file, u64 offset)
{
	return table_find(&file->part_counts, &(u32){ offset / CODE_PAGE_BYTES });
}

static bool in_same_segment(const struct code_place *place, u64 offset)
{
	u64 address;

	return binary_address_of_offset(place->binary, offset, &address) &&
	       address - offset == place->address - place->offset;
}

static void queue_around(struct rule_tables *tables, const struct code_place *place)
{
	const struct file_rules *file = rules_of(tables, place);
	u64 page = place->offset & -CODE_PAGE_BYTES, first = place->offset & -LOADED_BYTES;

	if (is_loaded(file, page))
		return;
	for (u64 offset = first; offset < first + LOADED_BYTES; offset += CODE_PAGE_BYTES) {
		if (offset == page || (!is_loaded(file, offset) && in_same_segment(place, offset)))
			queue_page(tables, place, offset);
	}
}

struct unwind_rule rule_tables_find(struct rule_tables *tables, const struct code_place *place)
{
	queue_around(tables, place);
	return unwind_table_rule_at(rules_of(tables, place)->table, place->address);
}

void rule_tables_want_all(struct rule_tables *tables, const struct mapping *mapping)
{
	struct code_place place;

	for (u64 pc = mapping->start; pc < mapping->end; pc += CODE_PAGE_BYTES) {
		if (code_place_find(mapping, pc, &place))
			queue_around(tables, &place);
	}
}

void rule_tables_learn(struct rule_tables *tables, const struct code_place *place,
		       struct unwind_rule rule)
{
	if (unwind_table_learn(rules_of(tables, place)->table, place->address, rule))
		queue_page(tables, place, place->offset & -CODE_PAGE_BYTES);
}

static void unload(struct file_rules *file, int map, u32 object)
{
	table_each(u32, count, &file->part_counts) {
		struct rule_part_key key = { object,
					     *(const u32 *)table_key(&file->part_counts, count) };

		for (; key.part < *count; key.part++)
			bpf_map_delete_elem(map, &key);
	}
	table_free(&file->part_counts);
}

void rule_tables_upload(struct rule_tables *tables, int map)
{
	u32 count = tables->queued_keys.count;

	/* When the map is full, start afresh: misses bring back what is still in use. */
	if (count && bpf_map_update_batch(map, tables->queued_keys.items,
					  tables->queued_parts.items, &count, nullptr)) {
		table_each(struct file_rules, file, &tables->files)
			unload(file, map, *(const u32 *)table_key(&tables->files, file));
	}
	vec_free(&tables->queued_keys);
	vec_free(&tables->queued_parts);
}

void rule_tables_forget(struct rule_tables *tables, int map, const struct object *object)
{
	struct file_rules *file = table_find(&tables->files, &object->id);

	if (!file)
		return;
	unload(file, map, object->id);
	file_rules_free(file);
	table_remove(&tables->files, &object->id);
}
