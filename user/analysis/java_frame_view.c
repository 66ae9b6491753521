#include "analysis/java_frame_view.h"

struct method_name {
	u64 process, function, descriptor;
};

struct stack_key {
	u32 process, stack;
};

const char *java_kind_name(u64 kind)
{
	static const char *const names[JAVA_KINDS] = { "interpreted", "c1",	     "c2",
						       "inlined",     "deoptimised", "native" };

	kind -= FRAME_JAVA_INTERPRETED;
	return kind < JAVA_KINDS ? names[kind] : nullptr;
}

void frame_view_init(struct frame_view *view, const struct catalog *catalog)
{
	*view = (struct frame_view){ .catalog = catalog, .by_name = INDEX(struct method_name) };
}

static struct method_name name_of(const struct frame_view *view, u32 process, u32 frame)
{
	const struct def_frame *fields = catalog_frame(view->catalog, frame);

	return (struct method_name){ process, fields->function, fields->descriptor };
}

static struct java_method *method_of(struct frame_view *view, u32 process, u32 frame)
{
	struct method_name name = name_of(view, process, frame);
	struct java_method *method = index_put(&view->by_name, &view->methods, &name);

	method->process = process;
	method->frame = frame;
	return method;
}

const struct java_method *frame_view_method(const struct frame_view *view, u32 process, u32 frame)
{
	struct method_name name = name_of(view, process, frame);

	return index_find(&view->by_name, &view->methods, &name);
}

void frame_view_consume(struct frame_view *view, const struct event *event)
{
	if (event->kind != EVENT_METHOD_COUNTERS && event->kind != EVENT_COMPILED_METHOD)
		return;

	u32 process = catalog_thread(view->catalog, event->thread)->process;
	const struct event_compiled_method *code = &event->compiled_method;
	struct java_method *method;

	if (event->kind == EVENT_METHOD_COUNTERS) {
		method = method_of(view, process, event->method_counters.method);
		method->has_counters = true;
		method->counters = event->method_counters;
	} else {
		method = method_of(view, process, code->method);
		method->compiled_bytes = code->instruction_bytes;
		*(code->tier == TIER_C2 ? &method->c2_bytes : &method->c1_bytes) =
			code->instruction_bytes;
	}
	/* That code may have come and gone between two looks at the counters. */
	method->counters.lower_bound |= method->c2_bytes != 0;
}

static u64 kind_at(const struct catalog *catalog, u32 stack)
{
	return catalog_frame(catalog, catalog_stack(catalog, stack)->frame)->kind;
}

static u32 top_java_frame(const struct catalog *catalog, u32 stack)
{
	while (stack && !java_kind_name(kind_at(catalog, stack)))
		stack = catalog_stack(catalog, stack)->caller;
	return stack;
}

bool java_cursor_next(struct java_cursor *cursor, const struct catalog *catalog)
{
	u32 stack = top_java_frame(catalog, cursor->rest);

	cursor->interpreted += kind_at(catalog, stack) == FRAME_JAVA_INTERPRETED;
	cursor->place = (struct java_place){ catalog_stack(catalog, stack)->frame, cursor->frames++,
					     (s32)cursor->interpreted - 1 };
	cursor->rest = catalog_stack(catalog, stack)->caller;
	return stack;
}

static bool has_only_stubs_above(const struct catalog *catalog, u32 stack, u32 frame_stack)
{
	while (stack != frame_stack && kind_at(catalog, stack) == FRAME_JAVA_STUB)
		stack = catalog_stack(catalog, stack)->caller;
	return stack == frame_stack;
}

static int most_samples_first(const void *a, const void *b)
{
	const struct java_stack *left = a, *right = b;

	return COMPARE(right->samples, left->samples) ?: COMPARE(left->position, right->position);
}

static void merge_stacks(struct frame_view *view, const struct profile *profile)
{
	scoped(table_free) struct table index = INDEX(struct stack_key);

	vec_each(entry, &profile->entries) {
		struct stack_key key = { catalog_thread(view->catalog, entry->thread)->process,
					 top_java_frame(view->catalog, entry->stack) };

		if (!key.stack)
			continue;

		struct java_stack *stack = index_put(&index, &view->stacks, &key);

		stack->process = key.process;
		stack->stack = key.stack;
		stack->position = stack - view->stacks.items;
		stack->samples += entry->samples;
		if (has_only_stubs_above(view->catalog, entry->stack, key.stack))
			stack->own_samples += entry->samples;
		view->samples += entry->samples;
	}
	vec_sort(&view->stacks, most_samples_first);
}

static void add_to_methods(struct frame_view *view, const struct java_stack *stack)
{
	bool is_running = true;

	for (struct java_cursor cursor = { stack->stack };
	     java_cursor_next(&cursor, view->catalog);) {
		struct java_method *method = method_of(view, stack->process, cursor.place.frame);
		u64 kind = catalog_frame(view->catalog, cursor.place.frame)->kind;

		if (is_running && (kind != FRAME_JAVA_INLINED || !cursor.place.number))
			method->self[kind - FRAME_JAVA_INTERPRETED] += stack->own_samples;
		is_running &= kind == FRAME_JAVA_INLINED;
		if (!method->last_stack) {
			method->hottest = cursor.place;
			vec_push(&view->hottest_methods, method - view->methods.items);
		}
		if (method->last_stack != stack->position + 1)
			method->total += stack->samples;
		method->last_stack = stack->position + 1;
	}
}

static u64 java_method_self(const struct java_method *method)
{
	u64 sum = 0;

	for (int kind = 0; kind < JAVA_KINDS; kind++)
		sum += method->self[kind];
	return sum;
}

static int most_self_first(const void *a, const void *b, void *methods)
{
	const struct java_method *left = (struct java_method *)methods + *(const u32 *)a;
	const struct java_method *right = (struct java_method *)methods + *(const u32 *)b;

	return COMPARE(java_method_self(right), java_method_self(left)) ?:
	       COMPARE(right->total, left->total)			?:
									  COMPARE(left, right);
}

static bool has_java_frames(const struct catalog *catalog)
{
	for (u32 frame = catalog_count(catalog, TYPE_FRAME); frame; frame--)
		if (catalog_frame(catalog, frame)->descriptor)
			return true;
	return false;
}

void frame_view_finish(struct frame_view *view, const struct profile *profile)
{
	if (!has_java_frames(view->catalog))
		return;
	merge_stacks(view, profile);
	vec_each(stack, &view->stacks)
		add_to_methods(view, stack);
	view->stacks.count = MIN(view->stacks.count, JAVA_STACKS_KEPT);
	vec_sort_with(&view->hottest_methods, most_self_first, view->methods.items);
}

u64 java_frame_cost(const struct java_method *method, enum frame_kind kind)
{
	switch (kind) {
	case FRAME_JAVA_C1:
		return method->c1_bytes;
	case FRAME_JAVA_C2:
		return method->c2_bytes;
	case FRAME_JAVA_DEOPTIMISED:
	case FRAME_JAVA_NATIVE:
		return method->compiled_bytes;
	default:
		return method->counters.bytecode_bytes;
	}
}

void frame_view_free(struct frame_view *view)
{
	vec_free(&view->methods);
	vec_free(&view->hottest_methods);
	vec_free(&view->stacks);
	table_free(&view->by_name);
}
