#include "capture/stacks/code_map.h"

#include <bpf/bpf.h>

constexpr u64 NO_PAGE_COUNT = UINT64_MAX;

struct known_file {
	bool is_elf;
	u64 witness_address; /* 0 for none. */
	u32 witness;
};

struct code_map_writer code_map_writer_make(const struct stack_runtimes *runtimes)
{
	return (struct code_map_writer){ -1, 0, runtimes, TABLE(u32, struct known_file) };
}

void code_map_writer_forget(struct code_map_writer *writer, const struct object *object)
{
	table_remove(&writer->files, &object->id);
}

void code_map_writer_free(struct code_map_writer *writer)
{
	table_free(&writer->files);
}

static struct known_file examine(struct object *object)
{
	struct binary *binary = object_binary(object);
	struct known_file file = { .is_elf = binary != nullptr };

	/* Programs, and libc, which is one too, are never unloaded. */
	if (!binary || binary_has_interpreter(binary))
		return file;

	struct region note = binary_section(binary, ".note.gnu.build-id");
	u64 last_word = note.size - sizeof(file.witness);

	if (note.address && region_get(note, last_word, &file.witness))
		file.witness_address = note.address + last_word;
	return file;
}

static bool is_wanted(const struct process_code *code, const struct mapping *mapping)
{
	vec_each(start, &code->wanted) {
		if (*start == mapping->start)
			return true;
	}
	return false;
}

void process_code_want(struct process_code *code, struct code_map_writer *writer,
		       const struct mapping *mapping)
{
	if (mapping->object && !table_find(&writer->files, &mapping->object->id))
		*(struct known_file *)table_put(&writer->files, &mapping->object->id) =
			examine(mapping->object);
	if (is_wanted(code, mapping))
		return;
	if (code->wanted.count == MAX_MAPPED_CODE)
		memmove(code->wanted.items, code->wanted.items + 1,
			--code->wanted.count * sizeof(*code->wanted.items));
	vec_push(&code->wanted, mapping->start);
}

/*
 * A file that no walk has met passes for native code of no object, so that walks miss there. With
 * its id, they could find rules that were loaded later, and use them without the witness.
 */
static struct mapped_code describe(const struct code_map_writer *writer,
				   const struct process *process, const struct mapping *mapping)
{
	const struct stack_runtime *runtime = runtime_claiming(writer->runtimes, process, mapping);
	const struct known_file *file =
		mapping->object ? table_find(&writer->files, &mapping->object->id) : nullptr;
	struct mapped_code range = { mapping->start, mapping->end, CODE_GENERATED };
	u64 bias;

	if (runtime)
		range.kind = runtime->kind;
	if (runtime || !mapping->object || (file && !file->is_elf))
		return range;
	range.kind = CODE_NATIVE;
	if (!file)
		return range;
	range.object = mapping->object->id;
	range.first_page = mapping->offset / CODE_PAGE_BYTES;
	if (file->witness_address && mapping_bias(mapping, &bias)) {
		range.witness_distance = file->witness_address + bias - mapping->start;
		range.witness = file->witness;
	}
	return range;
}

static bool is_replaced_by(const struct mapped_code *old, const struct mapping *mapping)
{
	u32 object = mapping->object ? mapping->object->id : 0;
	u64 old_base = old->start - (u64)old->first_page * CODE_PAGE_BYTES;

	return old->object && old->start < mapping->end && mapping->start < old->end &&
	       (old->object != object || old_base != mapping->start - mapping->offset);
}

static void note_replaced_code(struct process_code *code, const struct mapping *mapping)
{
	vec_each(old, &code->published) {
		if (!is_replaced_by(old, mapping))
			continue;
		code->stale_start =
			code->stale_serial ? MIN(code->stale_start, old->start) : old->start;
		code->stale_end = MAX(code->stale_end, old->end);
		code->stale_serial = code->serial;
		code->stale_without_witness |= !old->witness_distance;
	}
}

void process_code_publish(struct process_code *code, struct code_map_writer *writer,
			  const struct process *process)
{
	bool all_fit = process->mappings.count <= MAX_MAPPED_CODE;
	struct code_map map = { .complete_at_pages = all_fit ? code->mapped_pages : NO_PAGE_COUNT };

	vec_each(mapping, &process->mappings) {
		note_replaced_code(code, mapping);
		if (all_fit || is_wanted(code, mapping))
			map.ranges[map.count++] = describe(writer, process, mapping);
	}

	size_t size = map.count * sizeof(*map.ranges);

	if (code->serial && code->complete_at_pages == map.complete_at_pages &&
	    code->published.count == map.count &&
	    memcmp(code->published.items, map.ranges, size) == 0)
		return;
	map.serial = ++writer->last_serial;
	/* If the map is full, the process's walks keep missing, and we finish them all. */
	if (bpf_map_update_elem(writer->fd, &process->id, &map, BPF_ANY))
		return;
	code->serial = map.serial;
	code->complete_at_pages = map.complete_at_pages;
	code->published.count = 0;
	memcpy(vec_extend(&code->published, map.count), map.ranges, size);
}

void process_code_withdraw(struct process_code *code, struct code_map_writer *writer,
			   const struct process *process)
{
	if (code->serial)
		bpf_map_delete_elem(writer->fd, &process->id);
	vec_free(&code->published);
	vec_free(&code->wanted);
}

void process_code_cut_stale(const struct process_code *code, struct record_stack *record)
{
	if (record->code_serial > code->stale_serial ||
	    !(code->stale_without_witness || record->witness_unread))
		return;
	each_user_frame(word, record) {
		u64 address = frame_word_address(*word);

		if (address >= code->stale_start && address < code->stale_end) {
			record->word_count = word + 1 - record->words;
			record->end = STACK_IN_TRANSIT;
		}
	}
}
