#include "capture/stacks/stacks.h"

#include "capture/bpf_loader.h"
#include "capture/stacks/code_map.h"
#include "capture/stacks/copied_walk.h"
#include "capture/stacks/frame_names.h"
#include "capture/stacks/generated_names.h"
#include "util/clock.h"
#include "util/hash.h"

constexpr int KNOWN_STACKS = 16 * 1024;
/* Samples this close together would fill the ring with copies while we open a debug file. */
constexpr u64 FAST_INTERVAL_NS = 25 * NS_PER_MS;
constexpr int MAX_PRELOADED_CODE_BYTES = 16 * 1024 * 1024;
/* Leaves room for the marker that a wait adds. */
constexpr int MAX_NAMED_FRAMES = MAX_STACK_DEPTH - 1;
/* Fewer words than this cannot stand for that many frames, however much is inlined. */
constexpr int LEAST_WORDS_TO_CUT = 64;

/* Most samples repeat earlier ones frame for frame, and then each frame is one look here. */
struct known_stack {
	u64 word;
	u64 address_space; /* A process and its mappings_version. 0 for the kernel. */
	u32 caller;
	u32 stack;
};

struct missed_walk {
	u64 mapped_pages;
	struct copied_walk copy;
};

struct stacks {
	struct source source;
	int rule_parts_fd;
	bool in_use;
	bool samples_fast;
	struct stack_runtimes runtimes;
	struct rule_tables *tables;
	struct frame_names *names;
	struct generated_names generated;
	struct code_map_writer code_maps;
	struct table processes;		/* struct process_code, by process id. */
	VEC(struct missed_walk) missed; /* By walker. */
	struct record_stack record;	/* The one being resolved. */
	struct catalog *catalog;
	u32 generation; /* The catalog's, when `known` was filled. */
	struct known_stack known[KNOWN_STACKS];
};

void stacks_configure(struct phasetrace_bpf *bpf)
{
	/* A preempted uprobe program keeps its walker, so a small machine needs a few spare. */
	const int spare_cpus = 2;

	bpf->rodata->walker_count = (libbpf_num_possible_cpus() + spare_cpus) * WALKERS_PER_CPU;
	bpf_map__set_max_entries(bpf->maps.walkers, bpf->rodata->walker_count);
	bpf_map__set_max_entries(bpf->maps.code_maps, MAX_CODE_MAPS);
	bpf_map__set_max_entries(bpf->maps.rule_parts, MAX_RULE_PARTS);
}

/* It runs after the other sources'. */
static void configure(struct source *source, struct phasetrace_bpf *bpf)
{
	struct stacks *stacks = (struct stacks *)source;

	stacks->in_use = bpf->rodata->walker_count > 1;
	if (!bpf->rodata->is_sampling)
		return;
	stacks->samples_fast = bpf->rodata->sample_interval_ns < FAST_INTERVAL_NS;
	frame_names_expect_kernel(stacks->names);
}

static bool start(struct source *source, struct capture *capture, struct error *err)
{
	struct stacks *stacks = (struct stacks *)source;

	stacks->rule_parts_fd = bpf_map__fd(capture_bpf(capture)->maps.rule_parts);
	stacks->code_maps.fd = bpf_map__fd(capture_bpf(capture)->maps.code_maps);
	return true;
}

static void keep_for_finishing(struct source *source, struct thread *thread,
			       const struct record_header *header, size_t size)
{
	struct stacks *stacks = (struct stacks *)source;

	if (header->kind == RECORD_WALK) {
		const struct record_walk *record = (const void *)header;
		struct missed_walk *missed = vec_at(&stacks->missed, record->walker);

		copied_walk_free(&missed->copy);
		missed->mapped_pages = record->mapped_pages;
		memcpy(&missed->copy.walk, &record->walk,
		       size - offsetof(struct record_walk, walk));
	} else if (header->kind == RECORD_STACK_COPY) {
		const struct record_stack_copy *record = (const void *)header;

		copied_walk_add(&vec_at(&stacks->missed, record->walker)->copy, record->address,
				record->bytes, size - offsetof(struct record_stack_copy, bytes));
	}
}

/* Before we stall, gives BPF enough to go on without us. */
static void preload(struct stacks *stacks, const struct process *process, struct process_code *code)
{
	u64 budget = MAX_PRELOADED_CODE_BYTES;

	vec_each(mapping, &process->mappings) {
		if (mapping->end - mapping->start > budget || !mapping->object)
			continue;
		budget -= mapping->end - mapping->start;
		process_code_want(code, &stacks->code_maps, mapping);
		rule_tables_want_all(stacks->tables, mapping);
	}
}

/* Finishes the walk, and gives BPF what it lacked before the slower work of naming begins. */
static void finish_missed(struct stacks *stacks, struct process *process, struct process_code *code)
{
	struct missed_walk *missed = vec_at(&stacks->missed, stacks->record.walker);
	struct walk_surroundings around = { process, &stacks->runtimes, stacks->tables };
	const struct mapping *previous = nullptr;
	bool will_stall = false;

	copied_walk_finish(&missed->copy, &around, &stacks->record);
	copied_walk_free(&missed->copy);
	each_user_frame(word, &stacks->record) {
		const struct mapping *mapping =
			process_mapping_at(process, frame_word_address(*word));

		if (!mapping || mapping == previous)
			continue;
		process_code_want(code, &stacks->code_maps, mapping);
		will_stall |= stacks->samples_fast &&
			      frame_names_will_stall(stacks->names, mapping->object);
		previous = mapping;
	}
	if (will_stall)
		preload(stacks, process, code);
	rule_tables_upload(stacks->tables, stacks->rule_parts_fd);
	code->mapped_pages = missed->mapped_pages;
	process_code_publish(code, &stacks->code_maps, process);
}

/* `process` is nullptr for a kernel address. */
static u32 add_file_frame(struct stacks *stacks, u32 caller, const struct process *process,
			  u64 word)
{
	u64 space = process ? (u64)process->id << 32 | process->mappings_version : 0;
	struct known_stack *known =
		&stacks->known[hash_mix(hash_mix(space, word), caller) % KNOWN_STACKS];

	if (known->word != word || known->caller != caller || known->address_space != space) {
		u32 stack = process ? frame_names_add_native(stacks->names, caller, process,
							     frame_word_address(word))
				    : frame_names_add_kernel(stacks->names, caller, word);

		*known = (struct known_stack){ word, space, caller, stack };
	}
	return known->stack;
}

static u32 add_user_frame(struct stacks *stacks, u32 caller, struct process *process,
			  const u64 *word)
{
	enum code_kind kind = frame_word_kind(*word);

	if (kind == CODE_GENERATED) {
		const char *name =
			generated_name_at(&stacks->generated, process, frame_word_address(*word),
					  stacks->record.header.time_ns);

		if (name)
			return frame_names_add_generated(stacks->names, caller, name);
	}
	vec_each(runtime, &stacks->runtimes.list) {
		if ((*runtime)->kind == kind)
			return (*runtime)->add_frames(*runtime, process, caller, word);
	}
	return add_file_frame(stacks, caller, process, *word);
}

/* Inlined calls multiply the frames of a deep stack. As in the walk, the innermost are kept. */
static void cut_to_depth(struct catalog *catalog, struct resolved_stack *resolved)
{
	scoped_vec VEC(u32) frames = {};
	u32 rest = resolved->stack;

	for (; rest && frames.count < MAX_NAMED_FRAMES; rest = catalog_stack(catalog, rest)->caller)
		vec_push(&frames, catalog_stack(catalog, rest)->frame);
	if (!rest)
		return;
	resolved->end = STACK_TOO_DEEP;
	resolved->stack = 0;
	for (size_t i = frames.count; i--;)
		resolved->stack = catalog_add_stack(
			catalog, &(struct def_stack){ resolved->stack, frames.items[i] });
}

struct resolved_stack stacks_resolve(struct stacks *stacks, struct thread *thread,
				     const struct record_header *header)
{
	const struct record_stack *sent = (const void *)header;
	struct record_stack *record = &stacks->record;
	struct process_code *code = table_put(&stacks->processes, &thread->process->id);
	u32 stack = 0;

	if (stacks->generation != catalog_stack_generation(stacks->catalog)) {
		stacks->generation = catalog_stack_generation(stacks->catalog);
		memset(stacks->known, 0, sizeof(stacks->known));
	}
	memcpy(record, sent, offsetof(struct record_stack, words) + sent->word_count * WORD_BYTES);
	process_code_cut_stale(code, record);
	if (record->end == WALK_MISSED)
		finish_missed(stacks, thread->process, code);
	each_user_frame(word, record)
		stack = add_user_frame(stacks, stack, thread->process, word);
	/* All but the leaf are return addresses. */
	for (size_t i = record->kernel_frames; i-- > 0;)
		stack = add_file_frame(stacks, stack, nullptr, record->words[i] - (i > 0));

	struct resolved_stack resolved = {
		.stack = stack,
		.end = record->end,
		.state = record->state ?: (record->kernel_frames ? STATE_KERNEL : STATE_USER),
		.flags = record->flags,
	};

	vec_each(runtime, &stacks->runtimes.list)
		(*runtime)->annotate(*runtime, thread->process, record, &resolved);
	if (record->word_count >= LEAST_WORDS_TO_CUT)
		cut_to_depth(stacks->catalog, &resolved);
	return resolved;
}

void stacks_add_runtime(struct stacks *stacks, struct stack_runtime *runtime)
{
	vec_push(&stacks->runtimes.list, runtime);
}

void stacks_code_changed(struct stacks *stacks, const struct process *process)
{
	struct process_code *code = table_find(&stacks->processes, &process->id);

	if (code && code->serial)
		process_code_publish(code, &stacks->code_maps, process);
}

static void process_changed(struct source *source, struct process *process)
{
	struct stacks *stacks = (struct stacks *)source;

	if (stacks->in_use)
		generated_names_watch(&stacks->generated, process);
	stacks_code_changed(stacks, process);
}

static void process_gone(struct source *source, struct process *process)
{
	struct stacks *stacks = (struct stacks *)source;
	struct process_code *code = table_find(&stacks->processes, &process->id);

	generated_names_forget(&stacks->generated, process);
	if (!code)
		return;
	process_code_withdraw(code, &stacks->code_maps, process);
	table_remove(&stacks->processes, &process->id);
}

static void object_gone(struct source *source, struct object *object)
{
	struct stacks *stacks = (struct stacks *)source;

	rule_tables_forget(stacks->tables, stacks->rule_parts_fd, object);
	code_map_writer_forget(&stacks->code_maps, object);
	frame_names_forget_object(stacks->names, object);
}

static void stacks_free(struct source *source)
{
	struct stacks *stacks = (struct stacks *)source;

	table_each(struct process_code, code, &stacks->processes) {
		vec_free(&code->published);
		vec_free(&code->wanted);
	}
	table_free(&stacks->processes);
	vec_each(missed, &stacks->missed)
		copied_walk_free(&missed->copy);
	vec_free(&stacks->missed);
	vec_free(&stacks->runtimes.list);
	code_map_writer_free(&stacks->code_maps);
	generated_names_free(&stacks->generated);
	frame_names_free(stacks->names);
	rule_tables_free(stacks->tables);
	free(stacks);
}

struct stacks *stacks_new(struct catalog *catalog)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->source = (struct source){
		.buffer_bytes = LEAST_BUFFER_BYTES,
		.configure = configure,
		.start = start,
		.process_changed = process_changed,
		.record = keep_for_finishing,
		.process_gone = process_gone,
		.object_gone = object_gone,
		.free = stacks_free,
	};
	stacks->catalog = catalog;
	stacks->names = frame_names_new(catalog);
	stacks->generated = generated_names_make();
	stacks->tables = rule_tables_new();
	stacks->code_maps = code_map_writer_make(&stacks->runtimes);
	stacks->processes = TABLE(u32, struct process_code);
	return stacks;
}

struct source *stacks_source(struct stacks *stacks)
{
	return &stacks->source;
}
