/* Compilations and their failures. The probe at its end gives all of a compilation. */
#include "hotspot/compile_task.h"
#include "hotspot/parts.h"

#define FEATURE "compilations"
#define CODE_SIZES "code sizes"
#define FAILURES "reasons of failed compilations"
#define UNFINISHED "count of unfinished compilations"
constexpr u32 NO_OSR = UINT32_MAX;

/* CompileTask exports neither. They follow _osr_bci and _is_complete, and _comp_level. */
constexpr int SUCCESS_AFTER_OSR_BCI = 5;
constexpr int INLINED_AFTER_TIER = 4;
constexpr int CODE_HANDLE_AFTER_TIER = 8;

enum {
	NMETHOD = TASK_VALUES,
	ELAPSED
};
enum {
	FAILED_ID,
	REASON
};

/* Where nmethod has the bounds of its sections. */
struct nmethod_layout {
	s32 size;
	s32 id;
	s32 constants;
	s32 oops;
	s32 scopes_offset;  /* JDK 8 has this, */
	s32 scopes_address; /* and later ones this. */
	s32 dependencies;
	s32 handlers;
	s32 null_checks;
};

struct compilations {
	struct jvm *jvm;
	struct task_layout task;
	struct nmethod_layout nmethod;
	struct table starts; /* Of those under way, by thread. */
};

static u32 nmethod_int(const struct hit *hit, s32 offset)
{
	return hit_field(hit, NMETHOD, offset, sizeof(u32));
}

/* What JFR counts: constants, code and stubs, scopes, and the tables for exceptions. */
static u64 nmethod_code_bytes(const struct compilations *compilations, const struct hit *hit)
{
	const struct nmethod_layout *layout = &compilations->nmethod;
	u64 scopes = layout->scopes_offset >= 0
			     ? nmethod_int(hit, layout->scopes_offset)
			     : hit_field(hit, NMETHOD, layout->scopes_address, sizeof(u64)) -
				       hit->values[NMETHOD];
	/* The field after the offset of the null checks is where they end. */
	u64 bounds[] = { nmethod_int(hit, layout->constants),
			 nmethod_int(hit, layout->oops),
			 scopes,
			 nmethod_int(hit, layout->dependencies),
			 nmethod_int(hit, layout->handlers),
			 nmethod_int(hit, layout->null_checks + sizeof(u32)) };
	u64 total = 0;

	if (nmethod_int(hit, layout->id) != task_int(hit, compilations->task.id))
		return 0;
	for (size_t i = 1; i < ARRAY_SIZE(bounds); i++) {
		if (bounds[i] < bounds[i - 1])
			return 0;
		if (i % 2)
			total += bounds[i] - bounds[i - 1];
	}
	return total;
}

/* The task has the size of the content, the total, and the size of the instructions. */
static u64 task_code_bytes(const struct compilations *compilations, const struct hit *hit)
{
	s32 at = compilations->task.osr_bci + compilations->jvm->release->task_code_bytes;
	s32 content = task_int(hit, at - sizeof(u32)), total = task_int(hit, at);
	s32 instructions = task_int(hit, at + sizeof(u32));

	return instructions > 0 && content >= instructions && total >= content ? total : 0;
}

static u64 code_bytes(const struct compilations *compilations, const struct hit *hit)
{
	struct jvm *jvm = compilations->jvm;
	u64 bytes = jvm->release->task_code_bytes ? task_code_bytes(compilations, hit)
						  : nmethod_code_bytes(compilations, hit);

	if (!bytes)
		jvm_note_unavailable(jvm, CODE_SIZES, "what it keeps of them does not validate");
	return bytes ? present(bytes) : 0;
}

static void emit(struct compilations *compilations, const struct hit *hit, u64 duration_ns)
{
	const struct task_layout *task = &compilations->task;
	struct jvm *jvm = compilations->jvm;
	u32 osr_bci = task_int(hit, task->osr_bci), tier = task_int(hit, task->tier);
	u8 succeeded = hit_field(hit, TASK_BYTES, task->osr_bci + SUCCESS_AFTER_OSR_BCI, 1);
	struct event event = { EVENT_COMPILATION, hit->thread, hit->time_ns - duration_ns };

	if (!tier || tier > TIER_C2 || succeeded > true || duration_ns > hit->time_ns) {
		jvm_note_unavailable(jvm, FEATURE, "its compile tasks do not validate");
		return;
	}
	event.compilation = (struct event_compilation){
		.id = task_int(hit, task->id),
		.method = jvm_frame(jvm, jvm_hit_method(jvm, hit, TASK_METHOD)),
		.compiler = jvm_string(jvm, task_compiler(task, hit)),
		.tier = tier,
		.osr_bci = osr_bci == NO_OSR ? 0 : present(osr_bci),
		.succeeded = succeeded,
		.duration_ns = duration_ns,
		.code_bytes = succeeded ? code_bytes(compilations, hit) : 0,
		.inlined_bytes = present(task_int(hit, task->tier + INLINED_AFTER_TIER)),
	};
	stream_emit(jvm->stream, &event);
}

static void on_begin(void *self, const struct hit *hit)
{
	struct compilations *compilations = self;

	*(u64 *)table_put(&compilations->starts, &hit->thread) = hit->time_ns;
	compilations->jvm->compilations_under_way = compilations->starts.count;
}

/* Returns when the thread's compilation began, or 0 if we did not see that. */
static u64 take_start_ns(struct compilations *compilations, const struct hit *hit)
{
	const u64 *start = table_find(&compilations->starts, &hit->thread);
	u64 start_ns = start ? *start : 0;

	table_remove(&compilations->starts, &hit->thread);
	compilations->jvm->compilations_under_way = compilations->starts.count;
	return start_ns;
}

static void on_statistics(void *self, const struct hit *hit)
{
	take_start_ns(self, hit);
	emit(self, hit, hit->values[ELAPSED]);
}

/* Here the JVM's own duration is out of reach. */
static void on_usdt_end(void *self, const struct hit *hit)
{
	u64 start_ns = take_start_ns(self, hit);

	if (start_ns)
		emit(self, hit, hit->time_ns - start_ns);
}

static void on_failure(void *self, const struct hit *hit)
{
	struct jvm *jvm = ((struct compilations *)self)->jvm;
	struct event event = { EVENT_COMPILATION_FAILURE, hit->thread, hit->time_ns,
			       .compilation_failure = { hit->values[FAILED_ID],
							jvm_string(jvm, hit_text(hit, REASON)) } };

	if (event.compilation_failure.compilation && event.compilation_failure.reason)
		stream_emit(jvm->stream, &event);
}

static void forget(void *self)
{
	struct compilations *compilations = self;

	table_free(&compilations->starts);
	compilations->jvm->compilations_under_way = 0;
}

static struct nmethod_layout read_nmethod_layout(const struct vm *vm)
{
	return (struct nmethod_layout){
		.size = vmstructs_size(vm->structs, "nmethod"),
		.id = vm_offset(vm, "nmethod", "_compile_id"),
		.constants = vm_offset(vm, "nmethod", "_consts_offset"),
		.oops = vm_offset(vm, "nmethod", "_oops_offset"),
		.scopes_offset = vm_offset(vm, "nmethod", "_scopes_data_offset"),
		.scopes_address = vm_offset(vm, "nmethod", "_scopes_data_begin"),
		.dependencies = vm_offset(vm, "nmethod", "_dependencies_offset"),
		.handlers = vm_offset(vm, "nmethod", "_handler_table_offset"),
		.null_checks = vm_offset(vm, "nmethod", "_nul_chk_table_offset"),
	};
}

static void add_task_values(const struct compilations *compilations, struct probe_value task,
			    struct probe *probe)
{
	struct probe_value *nmethod = &probe->values[NMETHOD];
	s32 handle = compilations->task.tier + CODE_HANDLE_AFTER_TIER;

	task_values(&compilations->task, task, probe);
	if (compilations->jvm->release->task_code_bytes)
		return;
	*nmethod = task;
	nmethod->operand =
		operand_field(operand_field(task.operand, handle, sizeof(u64)), 0, sizeof(u64));
	nmethod->copy = COPY_BYTES;
	nmethod->copy_bytes = MIN(MAX(compilations->nmethod.size, 0), JVM_MAX_COPY);
}

static bool watch_functions(struct compilations *compilations)
{
	/* The timer is passed on the stack, so that the task is the second argument. */
	struct probe end = {
		"_ZN13CompileBroker18collect_statisticsEP14CompilerThread12elapsedTimerP11CompileTask",
		on_statistics,
		{ [ELAPSED] = { operand_by_value() } },
	};

	add_task_values(compilations, (struct probe_value){ pointer_argument(1) }, &end);
	if (!jvm_add_probes(compilations->jvm, FEATURE, compilations, &end, 1))
		return false;
	jvm_add_probes(compilations->jvm, UNFINISHED, compilations,
		       &(struct probe){ TASK_START_FUNCTION, on_begin }, 1);
	return true;
}

static void watch_usdt(struct compilations *compilations)
{
	struct probe probes[] = {
		{ "method__compile__begin", on_begin, .place = AT_USDT },
		{ "method__compile__end", on_usdt_end, .place = AT_USDT },
	};
	/* The last argument is the task's success. */
	struct probe_value task = { { .size = sizeof(u64) },
				    .usdt_argument = 9,
				    .usdt_field =
					    compilations->task.osr_bci + SUCCESS_AFTER_OSR_BCI };

	add_task_values(compilations, task, &probes[1]);
	jvm_add_probes(compilations->jvm, FEATURE, compilations, probes, ARRAY_SIZE(probes));
}

static void watch_failures(struct compilations *compilations)
{
	struct jvm *jvm = compilations->jvm;
	s32 task_at = vm_offset(jvm->vm, "ciEnv", "_task");
	struct operand task = operand_field(pointer_argument(0), task_at, sizeof(u64));
	struct probe probe = {
		"_ZN5ciEnv14report_failureEPKc",
		on_failure,
		{ [FAILED_ID] = { operand_field(task, compilations->task.id, sizeof(u32)) },
		  [REASON] = { pointer_argument(1), COPY_STRING } },
	};

	if (!jvm_symbol(jvm, probe.name))
		probe.name = "_ZN5ciEnv14record_failureEPKc";
	if (task_at < 0 || !jvm_add_probes(jvm, FAILURES, compilations, &probe, 1))
		jvm_note_no_symbols(jvm, FAILURES);
}

void compilations_watch(struct jvm *jvm)
{
	struct compilations *compilations =
		jvm_add_part(jvm, sizeof(*compilations), forget, forget);

	compilations->jvm = jvm;
	compilations->starts = TABLE(u32, u64);
	compilations->nmethod = read_nmethod_layout(jvm->vm);
	if (!task_layout_read(jvm, FEATURE, &compilations->task))
		return;
	if (!watch_functions(compilations))
		watch_usdt(compilations);
	watch_failures(compilations);
}
