#include "capture/stacks/frame_names.h"

#include <pthread.h>

#include "binary/dwarf_index.h"
#include "binary/source_lines.h"
#include "capture/stacks/kernel_symbols.h"
#include "capture/stacks/rule_tables.h"
#include "util/table.h"

constexpr int MAX_INLINED_FRAMES = 64;
/* libdw takes ten milliseconds or so over this much. */
constexpr int SLOW_DWARF_BYTES = 2 * 1024 * 1024;
#define KERNEL_NAME "[kernel]"

struct frame_run {
	u32 first;
	u32 count;
};

struct file_frames {
	struct table runs; /* By file offset. */
	VEC(u32) frames;   /* Each run has the outermost first. */
};

struct frame_names {
	struct catalog *catalog;
	struct kernel_symbols *kernel;
	pthread_t kernel_reader;
	bool reading_kernel;
	struct table files; /* By object id. */
};

struct frame_names *frame_names_new(struct catalog *catalog)
{
	struct frame_names *names = xcalloc(1, sizeof(*names));

	names->catalog = catalog;
	names->files = TABLE(u32, struct file_frames);
	return names;
}

static void *read_kernel_symbols(void *unused)
{
	scoped_file *file = fopen("/proc/kallsyms", "re");

	return kernel_symbols_read(file);
}

void frame_names_expect_kernel(struct frame_names *names)
{
	if (!names->kernel && !names->reading_kernel)
		names->reading_kernel = !pthread_create(&names->kernel_reader, nullptr,
							read_kernel_symbols, nullptr);
}

static void await_kernel_symbols(struct frame_names *names)
{
	if (names->reading_kernel)
		pthread_join(names->kernel_reader, (void **)&names->kernel);
	names->reading_kernel = false;
}

bool frame_names_will_stall(struct frame_names *names, struct object *object)
{
	if (!object || table_find(&names->files, &object->id) || !object_binary(object))
		return false;

	struct dwarf_size size = dwarf_size_of(object_binary(object));

	return MAX(size.packed, size.entries) > SLOW_DWARF_BYTES;
}

static void file_frames_free(struct file_frames *file)
{
	table_free(&file->runs);
	vec_free(&file->frames);
}

void frame_names_free(struct frame_names *names)
{
	if (!names)
		return;
	table_each(struct file_frames, file, &names->files)
		file_frames_free(file);
	table_free(&names->files);
	await_kernel_symbols(names);
	kernel_symbols_free(names->kernel);
	free(names);
}

static u32 define_frame(struct frame_names *names, enum frame_kind kind, const char *object,
			struct source_frame source)
{
	struct def_frame frame = {
		.kind = kind,
		.function = catalog_add_string(names->catalog, source.function),
		.object = catalog_add_string(names->catalog, object),
		.file = catalog_add_string(names->catalog, source.file),
		.line = source.line,
	};

	return catalog_add_frame(names->catalog, &frame);
}

static u32 stack_on(struct frame_names *names, u32 caller, u32 frame)
{
	return catalog_add_stack(names->catalog, &(struct def_stack){ caller, frame });
}

static u32 add_named(struct frame_names *names, u32 caller, enum frame_kind kind,
		     const char *object, const char *function)
{
	return stack_on(names, caller,
			define_frame(names, kind, object, (struct source_frame){ function }));
}

u32 frame_names_add_kernel(struct frame_names *names, u32 caller, u64 address)
{
	await_kernel_symbols(names);
	if (!names->kernel)
		names->kernel = read_kernel_symbols(nullptr);
	return add_named(names, caller, FRAME_KERNEL, KERNEL_NAME,
			 kernel_symbol_at(names->kernel, address) ?: KERNEL_NAME);
}

/* Unnamed code goes by where its function starts, so that its samples add up. */
static char *function_name(const struct code_place *place, bool is_elf)
{
	const struct symbol *symbol =
		is_elf ? binary_function_at(place->binary, place->address) : nullptr;
	u64 offset = place->offset, start, end;

	if (symbol)
		return symbol_demangle(symbol->name, false);
	if (is_elf && binary_function_range(place->binary, place->address, &start, &end))
		offset -= place->address - start;
	return xasprintf("%s+0x%llx", place->object->name, offset);
}

static struct frame_run define_run(struct frame_names *names, struct file_frames *file,
				   const struct mapping *mapping, u64 address)
{
	struct source_frame sources[MAX_INLINED_FRAMES] = {};
	struct code_place place;
	bool is_elf = code_place_find(mapping, address, &place);
	size_t known =
		is_elf ? source_frames_at(place.binary, place.address, sources, MAX_INLINED_FRAMES)
		       : 0;
	struct frame_run run = { file->frames.count, MAX(known, 1) };

	for (size_t i = run.count; i-- > 0;) {
		bool inlined = i + 1 < run.count;
		scoped_free char *function =
			inlined ? symbol_demangle(sources[i].function ?: "[inlined]", false)
				: function_name(&place, is_elf);

		sources[i].function = function;
		vec_push(&file->frames, define_frame(names, inlined ? FRAME_INLINED : FRAME_NATIVE,
						     place.object->path, sources[i]));
	}
	return run;
}

u32 frame_names_add_native(struct frame_names *names, u32 caller, const struct process *process,
			   u64 address)
{
	const struct mapping *mapping = process_mapping_at(process, address);

	if (!mapping)
		return add_named(names, caller, FRAME_MARKER, nullptr, "[unknown]");
	if (!mapping->object) {
		scoped_free char *name = xasprintf("[anon]+0x%llx", address - mapping->start);

		return add_named(names, caller, FRAME_NATIVE, nullptr, name);
	}

	struct file_frames *file = table_put(&names->files, &mapping->object->id);

	if (!file->frames.count)
		file->runs = TABLE(u64, struct frame_run);

	struct frame_run *run =
		table_put(&file->runs, &(u64){ address - mapping->start + mapping->offset });

	if (!run->count)
		*run = define_run(names, file, mapping, address);
	for (u32 i = 0; i < run->count; i++)
		caller = stack_on(names, caller, file->frames.items[run->first + i]);
	return caller;
}

u32 frame_names_add_generated(struct frame_names *names, u32 caller, const char *name)
{
	return add_named(names, caller, FRAME_JIT, nullptr, name);
}

void frame_names_forget_object(struct frame_names *names, const struct object *object)
{
	struct file_frames *file = table_find(&names->files, &object->id);

	if (file)
		file_frames_free(file);
	table_remove(&names->files, &object->id);
}
