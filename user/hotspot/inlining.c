/*
 * Inlining decisions. Each compiler has a function that reports one, and knows its outcome. Both
 * then call the function that logs it, with the rest.
 */
#include "hotspot/compile_task.h"
#include "hotspot/parts.h"

#define FEATURE "inlining decisions"
constexpr int MAX_DEPTH = 256;

/* The ci classes have not changed since JDK 8, and VMStructs has dropped them. */
static const struct ci_layout ci_layout = {
	.method = 16,
	.name = 32,
	.holder = 40,
	.signature = 48,
	.class_name = 32,
	.signature_symbol = 0,
	.symbol = 16,
};

enum {
	SUCCESS,
	CALLER
};
enum {
	CALLEE,
	DEPTH,
	BCI,
	MESSAGE
};

struct compiler_thread {
	u32 compilation;
	bool has_decided; /* Intrinsics are logged too, without a decision. */
	bool succeeded;
	struct def_frame caller;
	/* For C1, which passes no caller: the method that is being parsed at each depth. */
	VEC(struct def_frame) parsed;
};

struct inlining {
	struct jvm *jvm;
	struct task_layout task;
	struct table threads;
};

static void on_compilation(void *self, const struct hit *hit)
{
	struct inlining *inlining = self;
	struct compiler_thread *thread = table_put(&inlining->threads, &hit->thread);

	thread->compilation = task_int(hit, inlining->task.id);
	thread->has_decided = false;
	thread->parsed.count = 0;
	vec_push(&thread->parsed, jvm_hit_method(inlining->jvm, hit, TASK_METHOD));
}

static void on_decision(void *self, const struct hit *hit)
{
	struct inlining *inlining = self;
	struct compiler_thread *thread = table_find(&inlining->threads, &hit->thread);

	if (!thread)
		return;
	thread->has_decided = true;
	thread->succeeded = hit->values[SUCCESS];
	thread->caller = jvm_hit_method(inlining->jvm, hit, CALLER);
}

static void on_log(void *self, const struct hit *hit)
{
	struct inlining *inlining = self;
	struct jvm *jvm = inlining->jvm;
	struct compiler_thread *thread = table_find(&inlining->threads, &hit->thread);
	u64 depth = hit->values[DEPTH];

	if (!thread || !thread->has_decided || depth >= MAX_DEPTH)
		return;

	struct def_frame callee = jvm_hit_method(jvm, hit, CALLEE);
	struct def_frame caller =
		thread->caller.function ? thread->caller : *vec_at(&thread->parsed, depth);
	struct event event = { EVENT_INLINING, hit->thread, hit->time_ns };

	thread->has_decided = false;
	if (thread->succeeded)
		*vec_at(&thread->parsed, depth + 1) = callee;
	if ((s32)hit->values[BCI] >= 0)
		caller.bci = present(hit->values[BCI]);
	event.inlining = (struct event_inlining){
		.compilation = thread->compilation,
		.caller = jvm_frame(jvm, caller),
		.callee = jvm_frame(jvm, callee),
		.depth = depth + 1,
		.succeeded = thread->succeeded,
		.message = jvm_string(jvm, hit_text(hit, MESSAGE)),
	};
	stream_emit(jvm->stream, &event);
}

static void forget(void *self)
{
	struct inlining *inlining = self;

	table_each(struct compiler_thread, thread, &inlining->threads)
		vec_free(&thread->parsed);
	table_free(&inlining->threads);
}

static struct probe c2_probe(const struct jvm *jvm)
{
	struct probe probe = { "_ZNK10InlineTree14print_inliningEP8ciMethodiS1_b",
			       on_decision,
			       { [SUCCESS] = { operand_argument(4, sizeof(bool)) },
				 [CALLER] = { pointer_argument(3), COPY_CI_METHOD } } };

	if (!jvm_symbol(jvm, probe.name) && jvm->release->jvm_state_method) {
		probe.name = "_ZNK10InlineTree14print_inliningEP8ciMethodP8JVMStateb";
		probe.values[SUCCESS].operand = operand_argument(3, sizeof(bool));
		probe.values[CALLER].operand = operand_field(
			pointer_argument(2), jvm->release->jvm_state_method, sizeof(u64));
	}
	return probe;
}

static struct probe log_probe(const struct jvm *jvm)
{
	struct probe probe = { "_ZN11CompileTask17print_inlining_ulEP8ciMethodiiPKc",
			       on_log,
			       { [CALLEE] = { pointer_argument(0), COPY_CI_METHOD },
				 [DEPTH] = { operand_argument(1, sizeof(u32)) },
				 [BCI] = { operand_argument(2, sizeof(u32)) },
				 [MESSAGE] = { pointer_argument(3), COPY_STRING } } };

	if (!jvm_symbol(jvm, probe.name)) {
		probe.name = "_ZN11CompileTask17print_inlining_ulEP8ciMethodii14InliningResultPKc";
		probe.values[MESSAGE].operand = pointer_argument(4);
	}
	return probe;
}

void inlining_watch(struct jvm *jvm)
{
	struct inlining *inlining = jvm_add_part(jvm, sizeof(*inlining), forget, forget);

	inlining->jvm = jvm;
	inlining->threads = TABLE(u32, struct compiler_thread);
	jvm->ci_layout = ci_layout;
	if (!task_layout_read(jvm, FEATURE, &inlining->task))
		return;

	const struct probe probes[] = {
		task_start_probe(&inlining->task, on_compilation),
		{ "_ZN12GraphBuilder14print_inliningEP8ciMethodPKcb",
		  on_decision,
		  { [SUCCESS] = { operand_argument(3, sizeof(bool)) } } },
		c2_probe(jvm),
		log_probe(jvm),
	};

	if (!jvm_add_probes(jvm, FEATURE, inlining, probes, ARRAY_SIZE(probes)))
		jvm_note_no_symbols(jvm, FEATURE);
}
