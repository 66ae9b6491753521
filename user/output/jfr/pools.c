#include "output/jfr/pools.h"

#include "output/jfr/encoding.h"
#include "util/intern.h"

/* The JDK's reader fails on a method without a well-formed descriptor. */
#define NO_DESCRIPTOR "()V"
constexpr int JAVA_MODIFIER_NATIVE = 0x100;

/* Those beyond the JDK's own four are async-profiler's, which other tools know. */
static const char *const frame_types[] = {
	[FRAME_NATIVE] = "Native",	  [FRAME_KERNEL] = "Kernel",
	[FRAME_INLINED] = "Native",	  [FRAME_JIT] = "JIT compiled",
	[FRAME_MARKER] = "Native",	  [FRAME_JAVA_INTERPRETED] = "Interpreted",
	[FRAME_JAVA_C1] = "C1 compiled",  [FRAME_JAVA_C2] = "JIT compiled",
	[FRAME_JAVA_INLINED] = "Inlined", [FRAME_JAVA_DEOPTIMISED] = "Interpreted",
	[FRAME_JAVA_NATIVE] = "Native",	  [FRAME_JAVA_STUB] = "Native",
};

/* Chunks count from 1. */
struct use {
	u32 key, chunk;
};

struct pool {
	struct bytes entries; /* Of this chunk. */
	u32 entry_count;
	VEC(struct use) uses; /* By an id that identifies the entry. */
	u32 key_count;
};

/* Of symbols. */
struct method {
	u32 class, name, descriptor, modifiers;
};

/* What a frame is in a stack. */
struct frame {
	u32 chunk; /* The latest that defines its method. */
	u32 method, line, bci, type;
};

struct thread {
	u32 key, id;
	u64 virtual_id; /* Of the virtual thread that it carried, or 0. */
};

struct jfr_pools {
	const struct catalog *catalog;
	struct names *names;
	u32 chunk;
	struct pool by_type[JFR_TYPE_COUNT];
	struct interner symbols, methods;
	VEC(struct frame) frames; /* By catalog id. */
	VEC(u32) path;		  /* The frames of the stack that is being defined. */
	struct interner virtual_threads;
	VEC(struct thread) threads; /* Those of this chunk, whose names may yet change. */
};

struct jfr_pools *jfr_pools_new(struct names *names)
{
	struct jfr_pools *pools = xcalloc(1, sizeof(*pools));

	pools->catalog = names->catalog;
	pools->names = names;
	pools->chunk = 1;
	return pools;
}

void jfr_pools_free(struct jfr_pools *pools)
{
	for (int type = 0; type < JFR_TYPE_COUNT; type++) {
		vec_free(&pools->by_type[type].entries);
		vec_free(&pools->by_type[type].uses);
	}
	interner_free(&pools->symbols);
	interner_free(&pools->methods);
	interner_free(&pools->virtual_threads);
	vec_free(&pools->frames);
	vec_free(&pools->path);
	vec_free(&pools->threads);
	free(pools);
}

/* Gives an entry its key. Returns true if the caller has to define it, for this chunk lacks it. */
static bool use_entry(struct jfr_pools *pools, enum jfr_type type, size_t id, u32 *key)
{
	struct pool *pool = &pools->by_type[type];
	struct use *use = vec_at(&pool->uses, id);

	*key = use->key = use->key ?: ++pool->key_count;
	if (use->chunk == pools->chunk)
		return false;
	use->chunk = pools->chunk;
	pool->entry_count++;
	return true;
}

/* Its fields follow. */
static struct bytes *begin_entry(struct jfr_pools *pools, enum jfr_type type, u32 key)
{
	jfr_put_number(&pools->by_type[type].entries, key);
	return &pools->by_type[type].entries;
}

static u32 symbol_of(struct jfr_pools *pools, const char *text, size_t size)
{
	return intern(&pools->symbols, text, size);
}

static const char *symbol_text(const struct jfr_pools *pools, u32 symbol)
{
	return intern_bytes(&pools->symbols, symbol);
}

/* For the types that wrap one string. */
static u32 text_key(struct jfr_pools *pools, enum jfr_type type, u32 symbol)
{
	u32 key;

	if (use_entry(pools, type, symbol, &key))
		jfr_put_string(begin_entry(pools, type, key), symbol_text(pools, symbol));
	return key;
}

static u32 word_key(struct jfr_pools *pools, enum jfr_type type, const char *word)
{
	return text_key(pools, type, symbol_of(pools, word, strlen(word)));
}

u32 jfr_runnable(struct jfr_pools *pools)
{
	u32 key;

	if (use_entry(pools, JFR_THREAD_STATE, 0, &key))
		jfr_put_string(begin_entry(pools, JFR_THREAD_STATE, key), "STATE_RUNNABLE");
	return key;
}

static u32 package_key(struct jfr_pools *pools, const char *class)
{
	const char *slash = strrchr(class, '/');
	u32 symbol = symbol_of(pools, class, slash ? slash - class : 0);
	u32 key;

	if (use_entry(pools, JFR_PACKAGE, symbol, &key))
		jfr_put_number(begin_entry(pools, JFR_PACKAGE, key),
			       text_key(pools, JFR_SYMBOL, symbol));
	return key;
}

static u32 class_key(struct jfr_pools *pools, u32 symbol)
{
	const u32 no_loader = 0, no_modifiers = 0;
	u32 key;

	if (use_entry(pools, JFR_CLASS, symbol, &key)) {
		struct bytes *out = begin_entry(pools, JFR_CLASS, key);

		jfr_put_number(out, no_loader);
		jfr_put_number(out, text_key(pools, JFR_SYMBOL, symbol));
		jfr_put_number(out, package_key(pools, symbol_text(pools, symbol)));
		jfr_put_number(out, no_modifiers);
	}
	return key;
}

/* Returns what follows the type at `at`, or nullptr if there is no type. */
static const char *skip_type(const char *at)
{
	at += strspn(at, "[");
	if (*at == 'L')
		at = strchr(at, ';');
	else if (!*at || !strchr("BCDFIJSVZ", *at))
		at = nullptr;
	return at ? at + 1 : nullptr;
}

static bool is_descriptor(const char *text)
{
	const char *at = *text == '(' ? text + 1 : nullptr;

	while (at && *at != ')')
		at = skip_type(at);
	at = at ? skip_type(at + 1) : nullptr;
	return at && !*at;
}

static struct method method_of(struct jfr_pools *pools, u32 frame_id)
{
	const struct def_frame *frame = catalog_frame(pools->catalog, frame_id);
	const char *name = names_or_unknown(pools->names, frame->function);
	const char *descriptor = names_text(pools->names, frame->descriptor);
	bool java = frame->descriptor ||
		    (frame->kind >= FRAME_JAVA_INTERPRETED && frame->kind <= FRAME_JAVA_NATIVE);
	const char *dot = java ? strrchr(name, '.') : nullptr;
	struct method method = { .modifiers = frame->kind == FRAME_JAVA_NATIVE
						      ? JAVA_MODIFIER_NATIVE
						      : 0 };

	if (dot) {
		method.class = symbol_of(pools, name, dot - name);
		name = dot + 1;
	} else {
		const char *file = frame->object
					   ? lbasename(names_text(pools->names, frame->object))
					   : frame_kind_name(frame->kind);

		method.class = symbol_of(pools, file, strlen(file));
	}
	descriptor = is_descriptor(descriptor) ? descriptor : NO_DESCRIPTOR;
	method.name = symbol_of(pools, name, strlen(name));
	method.descriptor = symbol_of(pools, descriptor, strlen(descriptor));
	return method;
}

struct jfr_method_name jfr_method_name(struct jfr_pools *pools, u32 frame)
{
	struct method method = method_of(pools, frame);

	return (struct jfr_method_name){ symbol_text(pools, method.class),
					 symbol_text(pools, method.name),
					 symbol_text(pools, method.descriptor) };
}

static u32 method_key(struct jfr_pools *pools, struct method method)
{
	const bool hidden = false;
	u32 key;

	if (use_entry(pools, JFR_METHOD, intern(&pools->methods, &method, sizeof(method)), &key)) {
		struct bytes *out = begin_entry(pools, JFR_METHOD, key);

		jfr_put_number(out, class_key(pools, method.class));
		jfr_put_number(out, text_key(pools, JFR_SYMBOL, method.name));
		jfr_put_number(out, text_key(pools, JFR_SYMBOL, method.descriptor));
		jfr_put_number(out, method.modifiers);
		jfr_put_number(out, hidden);
	}
	return key;
}

static const struct frame *frame_of(struct jfr_pools *pools, u32 id)
{
	struct frame *frame = vec_at(&pools->frames, id);

	if (frame->chunk != pools->chunk) {
		const struct def_frame *fields = catalog_frame(pools->catalog, id);
		u64 kind = fields->kind < ARRAY_SIZE(frame_types) ? fields->kind : FRAME_NATIVE;

		frame->chunk = pools->chunk;
		frame->method = method_key(pools, method_of(pools, id));
		frame->line = fields->line ?: JFR_MINUS_ONE;
		frame->bci = fields->bci ? present_value(fields->bci) : 0;
		frame->type = word_key(pools, JFR_FRAME_TYPE, frame_types[kind]);
	}
	return frame;
}

u32 jfr_method(struct jfr_pools *pools, u32 frame)
{
	return frame_of(pools, frame)->method;
}

u32 jfr_stack(struct jfr_pools *pools, u32 stack, bool truncated)
{
	u32 key = 0;

	if (!stack || !use_entry(pools, JFR_STACK_TRACE, (size_t)stack * 2 + truncated, &key))
		return key;

	struct bytes *out = begin_entry(pools, JFR_STACK_TRACE, key);

	for (pools->path.count = 0; stack;) {
		const struct def_stack *top = catalog_stack(pools->catalog, stack);

		vec_push(&pools->path, top->frame);
		stack = top->caller;
	}
	jfr_put_number(out, truncated);
	jfr_put_number(out, pools->path.count);
	vec_each(id, &pools->path) {
		const struct frame *frame = frame_of(pools, *id);

		jfr_put_number(out, frame->method);
		jfr_put_number(out, frame->line);
		jfr_put_number(out, frame->bci);
		jfr_put_number(out, frame->type);
	}
	return key;
}

u32 jfr_virtual_thread(struct jfr_pools *pools, u32 carrier, u64 virtual_id)
{
	const u64 pair[] = { carrier, virtual_id };
	/* Odd numbers for virtual threads, so that the others need no search. */
	size_t id = virtual_id ? intern(&pools->virtual_threads, pair, sizeof(pair)) * 2ULL + 1
			       : carrier * 2ULL;
	u32 key = 0;

	if (carrier && use_entry(pools, JFR_THREAD, id, &key))
		vec_push(&pools->threads, (struct thread){ key, carrier, virtual_id });
	return key;
}

u32 jfr_thread(struct jfr_pools *pools, u32 thread)
{
	return jfr_virtual_thread(pools, thread, 0);
}

/* JFR has no processes, so each is a group of threads. */
static u32 group_key(struct jfr_pools *pools, u32 process_id)
{
	const struct def_process *process = catalog_process(pools->catalog, process_id);
	const u32 no_parent = 0;
	u32 key;

	if (use_entry(pools, JFR_THREAD_GROUP, process_id, &key)) {
		struct bytes *out = begin_entry(pools, JFR_THREAD_GROUP, key);
		scoped_free char *name =
			xasprintf("%s (pid %llu)", names_or_unknown(pools->names, process->name),
				  process->pid);

		jfr_put_number(out, no_parent);
		jfr_put_string(out, name);
	}
	return key;
}

/* Tools tell threads apart by their Java id, for which the tid stands in. */
static void define_thread(struct jfr_pools *pools, const struct thread *used)
{
	const struct def_thread *thread = catalog_thread(pools->catalog, used->id);
	const char *name =
		names_or_unknown(pools->names, catalog_thread_name(pools->catalog, used->id));
	struct bytes *out = begin_entry(pools, JFR_THREAD, used->key);

	jfr_put_string(out, name);
	jfr_put_number(out, thread->tid);
	jfr_put_string(out, used->virtual_id ? "" : name);
	jfr_put_number(out, used->virtual_id ?: thread->tid);
	jfr_put_number(out, group_key(pools, thread->process));
	bytes_put_byte(out, used->virtual_id != 0);
}

size_t jfr_pools_size(const struct jfr_pools *pools)
{
	return pools->by_type[JFR_STACK_TRACE].entries.count;
}

void jfr_put_pools(struct jfr_pools *pools, struct bytes *out)
{
	u32 pool_count = 0;

	vec_each(thread, &pools->threads)
		define_thread(pools, thread);
	/* The JDK's reader fails on an empty pool. */
	for (int type = 0; type < JFR_TYPE_COUNT; type++)
		pool_count += pools->by_type[type].entry_count > 0;
	jfr_put_number(out, pool_count);
	for (int type = 0; type < JFR_TYPE_COUNT; type++) {
		struct pool *pool = &pools->by_type[type];

		if (!pool->entry_count)
			continue;
		jfr_put_number(out, type);
		jfr_put_number(out, pool->entry_count);
		bytes_put(out, pool->entries.items, pool->entries.count);
		pool->entries.count = pool->entry_count = 0;
	}
	pools->threads.count = 0;
	pools->chunk++;
}
