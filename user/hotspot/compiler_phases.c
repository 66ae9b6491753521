/* The phases of C1 and C2. Each is the life of a TraceTime, which is made even if it is unused. */
#include "hotspot/compile_task.h"
#include "hotspot/parts.h"

#define FEATURE "compiler phases"
#define C1_TIMERS "_ZL6timers"
#define C1_NAMES "_ZL10timer_name"
#define C2_TIMERS "_ZN5Phase6timersE"
constexpr int TIMER_BYTES = 24;
constexpr int MAX_LEVELS = 16;

enum {
	SCOPE,
	TITLE,
	TIMER
};

struct compiler_thread {
	u32 compilation;
	u32 compiler;
	u32 level;
	struct open_phase {
		u64 scope;
		u64 start_ns;
		u32 name;
	} open[MAX_LEVELS];
};

struct timers {
	u64 address;
	u64 size;
};

struct compiler_phases {
	struct jvm *jvm;
	struct task_layout task;
	struct timers c1, c2;
	VEC(const char *) c1_names;
	struct table threads;
};

static void on_compilation(void *self, const struct hit *hit)
{
	struct compiler_phases *phases = self;
	struct compiler_thread *thread = table_put(&phases->threads, &hit->thread);

	thread->compilation = task_int(hit, phases->task.id);
	thread->compiler = jvm_string(phases->jvm, task_compiler(&phases->task, hit));
	thread->level = 0;
}

/* A scope is a phase if it adds to one of a compiler's timers. C1 gives most of them no title. */
static const char *phase_name(struct compiler_phases *phases, const struct hit *hit)
{
	u64 c1_index = (hit->values[TIMER] - phases->c1.address) / TIMER_BYTES;

	if (c1_index < phases->c1_names.count)
		return phases->c1_names.items[c1_index];
	if (hit->values[TIMER] - phases->c2.address < phases->c2.size)
		return vm_text(phases->jvm->vm, hit->values[TITLE]);
	return nullptr;
}

static void on_scope_begin(void *self, const struct hit *hit)
{
	struct compiler_phases *phases = self;
	struct compiler_thread *thread = table_find(&phases->threads, &hit->thread);
	u32 name = thread ? jvm_string(phases->jvm, phase_name(phases, hit)) : 0;

	if (name && thread->level < MAX_LEVELS)
		thread->open[thread->level++] =
			(struct open_phase){ hit->values[SCOPE], hit->time_ns, name };
}

static void on_scope_end(void *self, const struct hit *hit)
{
	struct compiler_phases *phases = self;
	struct compiler_thread *thread = table_find(&phases->threads, &hit->thread);

	if (!thread || !thread->level ||
	    thread->open[thread->level - 1].scope != hit->values[SCOPE])
		return;

	const struct open_phase *phase = &thread->open[--thread->level];
	struct event event = { EVENT_COMPILER_PHASE, hit->thread, phase->start_ns };

	event.compiler_phase = (struct event_compiler_phase){
		.compilation = thread->compilation,
		.compiler = thread->compiler,
		.name = phase->name,
		.level = thread->level,
		.duration_ns = hit->time_ns - phase->start_ns,
	};
	stream_emit(phases->jvm->stream, &event);
}

static void forget(void *self)
{
	table_free(&((struct compiler_phases *)self)->threads);
}

static void clear(void *self)
{
	forget(self);
	vec_free(&((struct compiler_phases *)self)->c1_names);
}

static struct timers find_timers(const struct image *image, const char *name)
{
	return (struct timers){ image_symbol(image, name), image_symbol_size(image, name) };
}

static void read_c1_names(struct compiler_phases *phases)
{
	struct vm *vm = phases->jvm->vm;
	size_t count = vm_table_length(vm, C1_NAMES);

	if (!count || count * TIMER_BYTES != phases->c1.size) {
		jvm_note_unavailable(phases->jvm, "phases of C1", "their names do not validate");
		return;
	}
	for (size_t i = 0; i < count; i++)
		vec_push(&phases->c1_names, vm_table_text(vm, C1_NAMES, i));
}

void compiler_phases_watch(struct jvm *jvm)
{
	struct compiler_phases *phases = jvm_add_part(jvm, sizeof(*phases), forget, clear);

	phases->jvm = jvm;
	phases->threads = TABLE(u32, struct compiler_thread);
	phases->c1 = find_timers(&jvm->vm->image, C1_TIMERS);
	phases->c2 = find_timers(&jvm->vm->image, C2_TIMERS);
	if (!task_layout_read(jvm, FEATURE, &phases->task))
		return;

	const struct probe probes[] = {
		task_start_probe(&phases->task, on_compilation),
		{ "_ZN9TraceTimeC1EPKcP12elapsedTimerbb",
		  on_scope_begin,
		  { [SCOPE] = { pointer_argument(0) },
		    [TITLE] = { pointer_argument(1) },
		    [TIMER] = { pointer_argument(2) } } },
		{ "_ZN9TraceTimeD1Ev", on_scope_end, { [SCOPE] = { pointer_argument(0) } } },
	};

	if (!jvm_add_probes(jvm, FEATURE, phases, probes, ARRAY_SIZE(probes))) {
		jvm_note_no_symbols(jvm, FEATURE);
		return;
	}
	read_c1_names(phases);
	if (!phases->c2.size)
		jvm_note_unavailable(jvm, "phases of C2", "it does not name them");
}
