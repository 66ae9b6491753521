/* Uncommon traps, from the arguments of the message that the JVM keeps for its crash log. */
#include "hotspot/parts.h"

#define FEATURE "deoptimisations"
/* The format tells this message from the others: "Uncommon trap: reason=%s action=%s pc=...". */
#define FORMAT_START "Uncommon trap: "
#define FORMAT_WORD "reason=%"
constexpr int FIRST_WITH_COMPILER = 9;

enum {
	REASON,
	ACTION,
	METHOD,
	BCI,
	COMPILER
};

/* From "java.util.Map$1/0x0800.get(I)V" to the names that the class file has. */
static struct def_frame parse_method(struct jvm *jvm, const char *text)
{
	scoped_free char *class = xstrdup(text ?: "");
	struct def_frame frame = {};
	char *parameters, *name;

	method_text_to_utf8(class);
	/* Only class names hold dots, and no descriptor does. */
	name = strrchr(class, '.');
	parameters = name ? strchr(name, '(') : nullptr;
	if (!parameters)
		return frame;

	scoped_free char *descriptor = xstrdup(parameters);

	*parameters = *name++ = 0;
	for (char *at = class; *at; at++)
		*at = *at == '.' ? '/' : *at == '/' ? '+' : *at;
	method_name_frame(jvm->stream->catalog, (const char *[]){ class, name, descriptor },
			  &frame);
	return frame;
}

static void on_trap(void *self, const struct hit *hit)
{
	struct jvm *jvm = self;
	struct def_frame method = parse_method(jvm, hit_text(hit, METHOD));
	struct event event = { EVENT_DEOPTIMISATION, hit->thread, hit->time_ns };

	if ((s32)hit->values[BCI] >= 0)
		method.bci = present(hit->values[BCI]);
	event.deoptimisation = (struct event_deoptimisation){
		.compiler = jvm_string(jvm, hit_text(hit, COMPILER)),
		.method = jvm_frame(jvm, method),
		.reason = jvm_string(jvm, hit_text(hit, REASON)),
		.action = jvm_string(jvm, hit_text(hit, ACTION)),
	};
	stream_emit(jvm->stream, &event);
}

void deoptimisations_watch(struct jvm *jvm)
{
	/* The arguments are a thread, the format, the reason, the action, a pc, and the rest. */
	struct probe probe = {
		"_ZN6Events17log_deopt_messageEP6ThreadPKcz",
		on_trap,
		{ [REASON] = { pointer_argument(2), COPY_STRING },
		  [ACTION] = { pointer_argument(3), COPY_STRING },
		  [METHOD] = { pointer_argument(5), COPY_STRING },
		  [BCI] = { operand_argument(6, sizeof(u32)) } },
		.filter = operand_field(pointer_argument(1), strlen(FORMAT_START), sizeof(u64)),
	};

	memcpy(&probe.wanted, FORMAT_WORD, sizeof(probe.wanted));
	if (jvm->vm->version >= FIRST_WITH_COMPILER)
		probe.values[COMPILER] = (struct probe_value){ pointer_argument(7), COPY_STRING };
	if (!jvm_add_probes(jvm, FEATURE, jvm, &probe, 1))
		jvm_note_no_symbols(jvm, FEATURE);
}
