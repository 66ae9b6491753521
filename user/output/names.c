#include "output/names.h"

#include "util/text.h"

#include "wait_kind.h"

static const char *const frame_kinds[] = {
	[FRAME_NATIVE] = "native",
	[FRAME_KERNEL] = "kernel",
	[FRAME_INLINED] = "inlined",
	[FRAME_JIT] = "jit",
	[FRAME_MARKER] = "marker",
	[FRAME_JAVA_INTERPRETED] = "interpreted",
	[FRAME_JAVA_C1] = "c1",
	[FRAME_JAVA_C2] = "c2",
	[FRAME_JAVA_INLINED] = "java-inlined",
	[FRAME_JAVA_DEOPTIMISED] = "deoptimised",
	[FRAME_JAVA_NATIVE] = "java-native",
	[FRAME_JAVA_STUB] = "stub",
};

static const char *const sample_states[] = {
	[STATE_USER] = "user",	      [STATE_KERNEL] = "kernel", [STATE_IN_JAVA] = "java",
	[STATE_IN_NATIVE] = "native", [STATE_IN_VM] = "vm",
};

static const char *const wait_kinds[WAIT_KINDS] = {
	[WAIT_RUNQUEUE] = "runqueue", [WAIT_THROTTLED] = "throttled",
	[WAIT_LOCK] = "lock",	      [WAIT_IO] = "io",
	[WAIT_SLEEP] = "sleep",	      [WAIT_FAULT] = "page-fault",
	[WAIT_OTHER] = "other",
};

const char *names_text(struct names *names, u32 string)
{
	char **name = vec_at(&names->by_string, string);

	if (!*name)
		*name = text_printable(catalog_string(names->catalog, string));
	return *name;
}

const char *names_or_unknown(struct names *names, u32 string)
{
	return string ? names_text(names, string) : name_or_unknown(names->catalog, string);
}

void names_free(struct names *names)
{
	vec_each(name, &names->by_string)
		free(*name);
	vec_free(&names->by_string);
}

const char *frame_kind_name(u64 kind)
{
	return kind < ARRAY_SIZE(frame_kinds) ? frame_kinds[kind] : "other";
}

const char *sample_state_name(u64 state)
{
	return state < ARRAY_SIZE(sample_states) ? sample_states[state] : "other";
}

const char *wait_kind_name(u64 kind)
{
	return wait_kinds[MIN(kind, WAIT_OTHER)];
}

static void nest_names(struct json *json, const struct catalog *catalog, u32 nest)
{
	if (!nest)
		return;
	nest_names(json, catalog, catalog_nest(catalog, nest)->parent);
	json_string(json, nullptr, catalog_string(catalog, nest_name(catalog, nest)));
}

void json_nest(struct json *json, const struct catalog *catalog, u32 nest)
{
	json_array(json, nullptr);
	nest_names(json, catalog, nest);
	json_end(json);
}
