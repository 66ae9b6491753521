#include "events/catalog.h"

#include "util/intern.h"

struct catalog {
	struct interner definitions[TYPE_LIMIT];
	VEC(u32) thread_names;
	u32 stack_generation;
};

struct catalog *catalog_new(void)
{
	return xcalloc(1, sizeof(struct catalog));
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (int kind = 0; kind < TYPE_LIMIT; kind++)
		interner_free(&catalog->definitions[kind]);
	vec_free(&catalog->thread_names);
	free(catalog);
}

u32 catalog_count(const struct catalog *catalog, enum field_type kind)
{
	return intern_count(&catalog->definitions[kind]);
}

u32 catalog_add_string(struct catalog *catalog, const char *text)
{
	return text && *text ? intern(&catalog->definitions[TYPE_STRING], text, strlen(text)) : 0;
}

const char *catalog_string(const struct catalog *catalog, u32 id)
{
	return id ? intern_bytes(&catalog->definitions[TYPE_STRING], id) : "";
}

u32 catalog_add(struct catalog *catalog, enum field_type kind, const u64 *fields)
{
	return intern(&catalog->definitions[kind], fields,
		      schema_of(kind)->field_count * sizeof(u64));
}

const u64 *catalog_fields(const struct catalog *catalog, enum field_type kind, u32 id)
{
	static const u64 none[SCHEMA_MAX_FIELDS];

	return intern_has(&catalog->definitions[kind], id)
		       ? intern_bytes(&catalog->definitions[kind], id)
		       : none;
}

void catalog_rename_thread(struct catalog *catalog, u32 thread, u32 name)
{
	*vec_at(&catalog->thread_names, thread) = name;
}

u32 catalog_thread_name(const struct catalog *catalog, u32 thread)
{
	if (thread < catalog->thread_names.count && catalog->thread_names.items[thread])
		return catalog->thread_names.items[thread];
	return catalog_thread(catalog, thread)->name;
}

void catalog_retain(struct catalog *catalog, enum field_type kind,
		    bool (*keep)(void *context, u32 id), void *context)
{
	interner_retain(&catalog->definitions[kind], keep, context);
	for (u32 id = 0; id < catalog->thread_names.count; id++)
		if (!intern_has(&catalog->definitions[TYPE_THREAD], id))
			catalog->thread_names.items[id] = 0;
}

void catalog_forget_stacks(struct catalog *catalog)
{
	interner_free(&catalog->definitions[TYPE_STACK]);
	catalog->stack_generation++;
}

u32 catalog_stack_generation(const struct catalog *catalog)
{
	return catalog->stack_generation;
}
