/* The metadata event: a tree of elements with attributes, over a table of strings. */
#include "output/jfr/encoding.h"
#include "util/intern.h"

constexpr int MAX_ATTRIBUTES = 4;

struct metadata {
	struct interner strings;
	struct bytes tree;
};

/* It is left out if it has no value. */
struct attribute {
	const char *key, *value;
};

struct element {
	const char *name;
	struct attribute attributes[MAX_ATTRIBUTES];
	u32 child_count; /* They follow it. */
};

struct type_id {
	char text[sizeof("4294967295")];
};

static const struct {
	enum jfr_type annotation;
	const char *value;
} units[] = {
	[JFR_INSTANT] = { JFR_TIMESTAMP, "TICKS" },
	[JFR_TICKS] = { JFR_TIMESPAN, "TICKS" },
	[JFR_BYTES] = { JFR_DATA_AMOUNT, "BYTES" },
};

static struct type_id id_of(enum jfr_type type)
{
	struct type_id id;

	snprintf(id.text, sizeof(id.text), "%u", type);
	return id;
}

static const char *true_if(bool condition)
{
	return condition ? "true" : nullptr;
}

static void put_string(struct metadata *metadata, const char *text)
{
	jfr_put_number(&metadata->tree, intern(&metadata->strings, text, strlen(text)) - 1);
}

static void put_element(struct metadata *metadata, struct element element)
{
	u32 attribute_count = 0;

	for (int i = 0; i < MAX_ATTRIBUTES; i++)
		attribute_count += element.attributes[i].value != nullptr;
	put_string(metadata, element.name);
	jfr_put_number(&metadata->tree, attribute_count);
	for (int i = 0; i < MAX_ATTRIBUTES; i++) {
		if (!element.attributes[i].value)
			continue;
		put_string(metadata, element.attributes[i].key);
		put_string(metadata, element.attributes[i].value);
	}
	jfr_put_number(&metadata->tree, element.child_count);
}

static void put_annotation(struct metadata *metadata, enum jfr_type type, const char *value)
{
	struct type_id id = id_of(type);

	put_element(metadata,
		    (struct element){ "annotation", { { "class", id.text }, { "value", value } } });
}

static void put_categories(struct metadata *metadata, const char *const *categories)
{
	struct type_id id = id_of(JFR_CATEGORY);

	put_element(metadata, (struct element){ "annotation",
						{ { "class", id.text },
						  { "value-0", categories[0] },
						  { "value-1", categories[1] },
						  { "value-2", categories[2] } } });
}

static void put_field(struct metadata *metadata, const struct jfr_field *field)
{
	struct type_id id = id_of(field->type);
	struct element element = {
		.name = "field",
		.attributes = { { "name", field->name },
				{ "class", id.text },
				{ "constantPool", true_if(jfr_classes[field->type].pooled) },
				{ "dimension", field->array ? "1" : nullptr } },
		.child_count = !!field->label + !!field->unit,
	};

	put_element(metadata, element);
	if (field->label)
		put_annotation(metadata, JFR_LABEL, field->label);
	if (field->unit)
		put_annotation(metadata, units[field->unit].annotation, units[field->unit].value);
}

static const char *super_type(const struct jfr_class *class)
{
	if (class->annotation)
		return "java.lang.annotation.Annotation";
	return class->categories[0] ? "jdk.jfr.Event" : nullptr;
}

static void put_class(struct metadata *metadata, enum jfr_type type)
{
	const struct jfr_class *class = &jfr_classes[type];
	struct type_id id = id_of(type);
	struct element element = {
		.name = "class",
		.attributes = { { "name", class->name },
				{ "id", id.text },
				{ "superType", super_type(class) },
				{ "simpleType", true_if(class->simple) } },
		.child_count = !!class->label + !!class->categories[0] + class->content_type,
	};

	for (const struct jfr_field *field = class->fields; field->name; field++)
		element.child_count++;
	put_element(metadata, element);
	for (const struct jfr_field *field = class->fields; field->name; field++)
		put_field(metadata, field);
	if (class->label)
		put_annotation(metadata, JFR_LABEL, class->label);
	if (class->categories[0])
		put_categories(metadata, class->categories);
	if (class->content_type)
		put_annotation(metadata, JFR_CONTENT_TYPE, nullptr);
}

void jfr_put_metadata(struct bytes *out)
{
	struct metadata metadata = {};

	put_element(&metadata, (struct element){ "root", .child_count = 2 });
	put_element(&metadata,
		    (struct element){ "metadata", .child_count = JFR_TYPE_COUNT - JFR_BOOLEAN });
	for (enum jfr_type type = JFR_BOOLEAN; type < JFR_TYPE_COUNT; type++)
		put_class(&metadata, type);
	put_element(&metadata,
		    (struct element){ "region", { { "locale", "en_US" }, { "gmtOffset", "0" } } });

	jfr_put_number(out, intern_count(&metadata.strings));
	for (u32 id = 1; id <= intern_count(&metadata.strings); id++)
		jfr_put_string(out, intern_bytes(&metadata.strings, id));
	bytes_put(out, metadata.tree.items, metadata.tree.count);
	interner_free(&metadata.strings);
	vec_free(&metadata.tree);
}
