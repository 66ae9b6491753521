/* Safepoints, and the last thread that each had to wait for. */
#include "hotspot/parts.h"
#include "hotspot/stacks/latencies.h"
#include "hotspot/x86_switch.h"

#define FEATURE "safepoints"
#define LAST_THREADS "last threads of safepoints"
#define OPERATION_NAMES "_ZN12VM_Operation6_namesE"
constexpr int MAX_VIRTUALS = 16;
constexpr int SYNCHRONIZING = 1; /* SafepointSynchronize::_state */

/* In ThreadSafepointState: its thread, and whether that already counts as stopped. */
constexpr int STATE_THREAD = 8;
constexpr int STATE_SAFE = 16;

enum {
	DURATION,
	OPERATION,
	IDLE_REASON
};
enum {
	THREAD,
	THREAD_OF_STATE,
	SAFE
};

struct safepoints {
	struct jvm *jvm;
	VEC(u32) operations; /* Their names, by type. */
	u64 type_slot;	     /* Of VM_Operation::type() in a vtable. */
	u64 begin_ns;
	u64 reached_ns;
	struct event event; /* It has a kind once the safepoint is reached. */
	u32 arrived;
	u64 arrived_ns;
};

static void on_arrival(void *self, const struct hit *hit)
{
	struct safepoints *safepoints = self;

	if (hit->values[THREAD_OF_STATE] != hit->values[THREAD]) {
		jvm_note_unavailable(safepoints->jvm, LAST_THREADS,
				     "the state of its threads does not validate");
		return;
	}
	latencies_arrive(safepoints->jvm->latencies, hit->thread, hit->time_ns);
	/* One that was in native code or blocked stops on its way back, but nobody waits for it. */
	if (hit->values[SAFE] != true && hit->time_ns >= safepoints->arrived_ns) {
		safepoints->arrived = hit->thread;
		safepoints->arrived_ns = hit->time_ns;
	}
}

static void reach(struct safepoints *safepoints, const struct hit *hit, u64 reach_ns, u32 operation)
{
	u64 begin_ns = hit->time_ns - reach_ns;

	latencies_drop(safepoints->jvm->latencies);
	safepoints->reached_ns = hit->time_ns;
	safepoints->event = (struct event){ EVENT_SAFEPOINT, hit->thread, begin_ns };
	safepoints->event.safepoint = (struct event_safepoint){
		.operation = operation,
		.reach_ns = reach_ns,
		.last_thread = safepoints->arrived_ns >= begin_ns ? safepoints->arrived : 0,
	};
}

static void forget(void *self)
{
	struct safepoints *safepoints = self;

	safepoints->event.kind = 0;
	safepoints->begin_ns = safepoints->arrived = 0;
}

static void leave(struct safepoints *safepoints, u64 inside_ns)
{
	safepoints->event.safepoint.inside_ns = inside_ns;
	if (safepoints->event.kind)
		stream_emit(safepoints->jvm->stream, &safepoints->event);
	forget(safepoints);
}

static u32 operation_name(const struct safepoints *safepoints, u64 type)
{
	return type < safepoints->operations.count ? safepoints->operations.items[type] : 0;
}

/* Since JDK 13 the JVM passes its own figures. */
static void on_measured_reach(void *self, const struct hit *hit)
{
	reach(self, hit, hit->values[DURATION], operation_name(self, hit->values[OPERATION]));
}

static void on_measured_end(void *self, const struct hit *hit)
{
	leave(self, hit->values[DURATION]);
}

static void on_begin(void *self, const struct hit *hit)
{
	((struct safepoints *)self)->begin_ns = hit->time_ns;
}

static u32 operation_of(const struct safepoints *safepoints, const struct hit *hit)
{
	const struct image *image = &safepoints->jvm->vm->image;
	u64 vtable = hit->values[OPERATION], type;

	if (!vtable)
		return jvm_string(safepoints->jvm, hit_text(hit, IDLE_REASON) ?: "no vm operation");
	if (!switch_evaluate(image, image_word(image, vtable + safepoints->type_slot), 0, &type))
		return 0;
	return operation_name(safepoints, type);
}

static void on_reach(void *self, const struct hit *hit)
{
	struct safepoints *safepoints = self;

	if (safepoints->begin_ns)
		reach(safepoints, hit, hit->time_ns - safepoints->begin_ns,
		      operation_of(safepoints, hit));
}

/* Without symbols, the first sign that all threads have stopped is the operation's start. */
static void on_operation(void *self, const struct hit *hit)
{
	struct safepoints *safepoints = self;

	if (!safepoints->begin_ns || safepoints->event.kind)
		return;
	reach(safepoints, hit, hit->time_ns - safepoints->begin_ns,
	      jvm_string(safepoints->jvm, hit_text(hit, OPERATION)));
	jvm_note_unavailable(safepoints->jvm, "exact times to reach safepoints",
			     "without symbols, they include the JVM's clean-up that follows");
}

static void on_end(void *self, const struct hit *hit)
{
	struct safepoints *safepoints = self;

	leave(safepoints, hit->time_ns - safepoints->reached_ns);
}

static void clear(void *self)
{
	vec_free(&((struct safepoints *)self)->operations);
}

static void read_operations(struct safepoints *safepoints)
{
	struct jvm *jvm = safepoints->jvm;
	const struct image *image = &jvm->vm->image;
	u64 vtable = image_vtable(image, "VM_Exit"), type = jvm_symbol(jvm, "_ZNK7VM_Exit4typeEv");

	for (size_t i = 0; i < vm_table_length(jvm->vm, OPERATION_NAMES); i++)
		vec_push(&safepoints->operations,
			 jvm_string(jvm, vm_table_text(jvm->vm, OPERATION_NAMES, i)));
	while (safepoints->type_slot < MAX_VIRTUALS * sizeof(u64) &&
	       image_word(image, vtable + safepoints->type_slot) != type)
		safepoints->type_slot += sizeof(u64);
}

static bool watch_measured(struct safepoints *safepoints)
{
	struct jvm *jvm = safepoints->jvm;
	u64 type = jvm_symbol(jvm, "_ZN16SafepointTracing13_current_typeE");
	const struct probe probes[] = {
		{ "_ZN14RuntimeService29record_safepoint_synchronizedEl",
		  on_measured_reach,
		  { { pointer_argument(0) }, { operand_global(type, sizeof(u32)) } } },
		{ "_ZN14RuntimeService20record_safepoint_endEl",
		  on_measured_end,
		  { { pointer_argument(0) } } },
	};

	return type && jvm_add_probes(jvm, FEATURE, safepoints, probes, ARRAY_SIZE(probes));
}

static bool watch_unmeasured(struct safepoints *safepoints)
{
	u64 current = jvm_symbol(safepoints->jvm, "_ZN8VMThread17_cur_vm_operationE");
	u64 reason = jvm_symbol(safepoints->jvm, "_ZN8VMThread13_no_op_reasonE");
	struct operand vtable = operand_field(operand_global(current, sizeof(u64)), 0, sizeof(u64));
	const struct probe probes[] = {
		{ "_ZN14RuntimeService22record_safepoint_beginEv", on_begin },
		{ "_ZN14RuntimeService29record_safepoint_synchronizedEv",
		  on_reach,
		  { [OPERATION] = { vtable },
		    [IDLE_REASON] = { operand_global(reason, reason ? sizeof(u64) : 0),
				      COPY_STRING } } },
		{ "_ZN14RuntimeService20record_safepoint_endEv", on_end },
	};

	return current &&
	       jvm_add_probes(safepoints->jvm, FEATURE, safepoints, probes, ARRAY_SIZE(probes));
}

static void watch_arrivals(struct safepoints *safepoints)
{
	struct jvm *jvm = safepoints->jvm;
	u64 phase = jvm_symbol(jvm, "_ZN20SafepointSynchronize6_stateE");
	/* JavaThread::_safepoint_state is the field before this one. */
	s32 next_field = vm_offset(jvm->vm, "JavaThread", "_saved_exception_pc");
	struct operand state =
		operand_field(pointer_argument(0), next_field - (s32)sizeof(u64), sizeof(u64));
	const struct probe probe = {
		"_ZN20SafepointSynchronize5blockEP10JavaThread",
		on_arrival,
		{ [THREAD] = { pointer_argument(0) },
		  [THREAD_OF_STATE] = { operand_field(state, STATE_THREAD, sizeof(u64)) },
		  [SAFE] = { operand_field(state, STATE_SAFE, sizeof(bool)) } },
		AT_ENTRY_OF_CLONES,
		.filter = operand_global(phase, sizeof(u32)),
		.wanted = SYNCHRONIZING,
	};

	if (!phase || next_field < 0 || !jvm_add_probes(jvm, LAST_THREADS, safepoints, &probe, 1))
		jvm_note_no_symbols(jvm, LAST_THREADS);
}

static void watch_usdt(struct safepoints *safepoints)
{
	const struct probe probes[] = {
		{ "safepoint__begin", on_begin, .place = AT_USDT },
		{ "vmops__begin", on_operation, { [OPERATION] = usdt_text(1) }, AT_USDT },
		{ "safepoint__end", on_end, .place = AT_USDT },
	};

	jvm_add_probes(safepoints->jvm, FEATURE, safepoints, probes, ARRAY_SIZE(probes));
}

void safepoints_watch(struct jvm *jvm)
{
	struct safepoints *safepoints = jvm_add_part(jvm, sizeof(*safepoints), forget, clear);

	safepoints->jvm = jvm;
	read_operations(safepoints);
	watch_arrivals(safepoints);
	if (!watch_measured(safepoints) && !watch_unmeasured(safepoints))
		watch_usdt(safepoints);
}
