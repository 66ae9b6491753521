/*
 * The strings, processes, threads, frames, stacks, phases and nests that events refer to.
 *
 * Equal definitions have one id. Ids count from 1 within each kind, a definition refers only to
 * earlier ones, and id 0 reads as all zeroes or "". Pointers stay valid until catalog_free().
 */
#pragma once

#include "events/event.h"

/* Captures keep within these, and a recording that does not is damaged. */
constexpr int MAX_STACK_DEPTH = 1 << 14;
constexpr int MAX_NEST_DEPTH = 256;

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog); /* Accepts nullptr. */

/* The highest id of a kind. */
u32 catalog_count(const struct catalog *catalog, enum field_type kind);

/* Stores the bytes as they are: escaping is each output's job. nullptr and "" are 0. */
u32 catalog_add_string(struct catalog *catalog, const char *text);
const char *catalog_string(const struct catalog *catalog, u32 id);

u32 catalog_add(struct catalog *catalog, enum field_type kind, const u64 *fields);
const u64 *catalog_fields(const struct catalog *catalog, enum field_type kind, u32 id);

/* catalog_add_frame(catalog, &(struct def_frame){ ... }), catalog_frame(catalog, id), ... */
#define CATALOG_ACCESSORS(number, KIND, name)                                                \
	static inline u32 catalog_add_##name(struct catalog *catalog,                        \
					     const struct def_##name *definition)            \
	{                                                                                    \
		return catalog_add(catalog, TYPE_##KIND, (const u64 *)definition);           \
	}                                                                                    \
	static inline const struct def_##name *catalog_##name(const struct catalog *catalog, \
							      u32 id)                        \
	{                                                                                    \
		return (const struct def_##name *)catalog_fields(catalog, TYPE_##KIND, id);  \
	}
DEFINITION_KINDS(CATALOG_ACCESSORS)

/* The string id of the name of a nest's innermost phase. */
static inline u32 nest_name(const struct catalog *catalog, u32 nest)
{
	return catalog_phase(catalog, catalog_nest(catalog, nest)->phase)->name;
}

static inline const struct def_process *thread_process(const struct catalog *catalog, u32 thread)
{
	return catalog_process(catalog, catalog_thread(catalog, thread)->process);
}

/* A string that names a process or a function, which a sample may lack. */
static inline const char *name_or_unknown(const struct catalog *catalog, u32 string)
{
	return string ? catalog_string(catalog, string) : "[unknown]";
}

void catalog_rename_thread(struct catalog *catalog, u32 thread, u32 name);
/* The string id of the thread's latest name. */
u32 catalog_thread_name(const struct catalog *catalog, u32 thread);

/*
 * For a capture that never ends. After these, ids are used again and pointers have moved, so
 * whoever keeps a stack's id across events checks the generation.
 */
void catalog_retain(struct catalog *catalog, enum field_type kind,
		    bool (*keep)(void *context, u32 id), void *context);
void catalog_forget_stacks(struct catalog *catalog);
u32 catalog_stack_generation(const struct catalog *catalog);
