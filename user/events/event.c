#include "events/event.h"

#define FIELD_SCHEMA(type, name) { #name, TYPE_##type },
#define FIELD_LIST(number, KIND, name)                                                      \
	static const struct field_schema name##_fields[] = { KIND##_FIELDS(FIELD_SCHEMA) }; \
	static_assert(ARRAY_SIZE(name##_fields) <= SCHEMA_MAX_FIELDS, #name " has too many fields");
#define KIND_SCHEMA(number, KIND, name) \
	[number] = { #name, name##_fields, ARRAY_SIZE(name##_fields) },

DEFINITION_KINDS(FIELD_LIST)
EVENT_KINDS(FIELD_LIST)

static const struct kind_schema schemas[] = { DEFINITION_KINDS(KIND_SCHEMA)
						      EVENT_KINDS(KIND_SCHEMA) };

const struct kind_schema *schema_of(u64 kind)
{
	return kind < ARRAY_SIZE(schemas) && schemas[kind].name ? &schemas[kind] : nullptr;
}
