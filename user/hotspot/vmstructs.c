#include "hotspot/vmstructs.h"

#include "util/intern.h"

constexpr int MAX_ENTRIES = 16384;
constexpr int MAX_STRIDE = 256;
constexpr int MAX_NAME = 160;
constexpr int MAX_INHERITANCE = 16;
constexpr int MAX_COLUMNS = 5;

enum fact_kind {
	FACT_OFFSET,
	FACT_STATIC,
	FACT_SIZE,
	FACT_SUPERCLASS,
};

struct vmstructs {
	struct interner keys;
	VEC(u64) values; /* By key id. */
	struct interner superclasses;
};

/* One of the exported arrays. Its first column is a name, and a null one ends it. */
struct table_format {
	const char *name;
	struct {
		const char *name;
		u32 size;
	} columns[MAX_COLUMNS];
	void (*add)(struct vmstructs *structs, const struct image *image, const char *name,
		    const u64 *cells);
};

struct key {
	char text[2 * MAX_NAME + 8];
	size_t size;
};

static struct key key_of(enum fact_kind kind, const char *name, const char *member)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%d%s %s", kind, name, member);
	key.size = strlen(key.text);
	return key;
}

static void put(struct vmstructs *structs, enum fact_kind kind, const char *name,
		const char *member, u64 value)
{
	struct key key = key_of(kind, name, member);

	*vec_at(&structs->values, intern(&structs->keys, key.text, key.size)) = value;
}

static const u64 *get(const struct vmstructs *structs, enum fact_kind kind, const char *name,
		      const char *member)
{
	struct key key = key_of(kind, name, member);
	u32 id = intern_find(&structs->keys, key.text, key.size);

	return id ? &structs->values.items[id] : nullptr;
}

static void add_field(struct vmstructs *structs, const struct image *image, const char *type,
		      const u64 *cells)
{
	u64 field_name = cells[1], is_static = cells[2], offset = cells[3], address = cells[4];
	char field[MAX_NAME];

	if (!image_text(image, field_name, field, sizeof(field)))
		return;
	if (is_static)
		put(structs, FACT_STATIC, type, field, address);
	else if (offset < VMSTRUCTS_MAX_SIZE)
		put(structs, FACT_OFFSET, type, field, offset);
}

static void add_type(struct vmstructs *structs, const struct image *image, const char *type,
		     const u64 *cells)
{
	u64 superclass_name = cells[1], size = cells[2];
	char superclass[MAX_NAME];

	if (size < VMSTRUCTS_MAX_SIZE)
		put(structs, FACT_SIZE, type, "", size);
	if (image_text(image, superclass_name, superclass, sizeof(superclass)))
		put(structs, FACT_SUPERCLASS, type, "",
		    intern(&structs->superclasses, superclass, strlen(superclass)));
}

static const struct table_format formats[] = {
	{ "Struct",
	  { { "TypeName", 8 },
	    { "FieldName", 8 },
	    { "IsStatic", 4 },
	    { "Offset", 8 },
	    { "Address", 8 } },
	  add_field },
	{ "Type", { { "TypeName", 8 }, { "SuperclassName", 8 }, { "Size", 8 } }, add_type },
};

static u64 exported_word(const struct image *image, const char *table, const char *part,
			 const char *suffix)
{
	scoped_free char *name = xasprintf("gHotSpotVM%s%s%s", table, part, suffix);

	return image_word(image, image_symbol(image, name));
}

static bool read_table(struct vmstructs *structs, const struct image *image,
		       const struct table_format *format)
{
	scoped_free char *entry_name = xasprintf("%sEntry", format->name);
	u64 address = exported_word(image, format->name, "s", "");
	u64 stride = exported_word(image, entry_name, "ArrayStride", "");
	u64 offsets[MAX_COLUMNS] = {};

	if (!stride || stride > MAX_STRIDE)
		return false;
	for (size_t i = 0; i < MAX_COLUMNS && format->columns[i].name; i++) {
		offsets[i] = exported_word(image, entry_name, format->columns[i].name, "Offset");
		if (offsets[i] > stride || format->columns[i].size > stride - offsets[i])
			return false;
	}
	for (size_t count = 0; count < MAX_ENTRIES; count++, address += stride) {
		u64 cells[MAX_COLUMNS] = {};
		char name[MAX_NAME];
		u8 entry[MAX_STRIDE];

		if (!image_read(image, address, entry, stride))
			return false;
		for (size_t i = 0; i < MAX_COLUMNS; i++)
			memcpy(&cells[i], entry + offsets[i], format->columns[i].size);
		if (!cells[0])
			return count > 0;
		if (image_text(image, cells[0], name, sizeof(name)))
			format->add(structs, image, name, cells);
	}
	return false;
}

struct vmstructs *vmstructs_read(const struct image *image)
{
	struct vmstructs *structs = xcalloc(1, sizeof(*structs));

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!read_table(structs, image, &formats[i])) {
			vmstructs_free(structs);
			return nullptr;
		}
	}
	return structs;
}

void vmstructs_free(struct vmstructs *structs)
{
	if (!structs)
		return;
	interner_free(&structs->keys);
	interner_free(&structs->superclasses);
	vec_free(&structs->values);
	free(structs);
}

static const u64 *get_inherited(const struct vmstructs *structs, enum fact_kind kind,
				const char *type, const char *field)
{
	for (int depth = 0; depth < MAX_INHERITANCE; depth++) {
		const u64 *found = get(structs, kind, type, field);
		const u64 *superclass = found ? nullptr : get(structs, FACT_SUPERCLASS, type, "");

		if (!superclass)
			return found;
		type = intern_bytes(&structs->superclasses, *superclass);
	}
	return nullptr;
}

s32 vmstructs_offset(const struct vmstructs *structs, const char *type, const char *field)
{
	const u64 *offset = get_inherited(structs, FACT_OFFSET, type, field);

	return offset ? (s32)*offset : -1;
}

s32 vmstructs_size(const struct vmstructs *structs, const char *type)
{
	const u64 *size = get(structs, FACT_SIZE, type, "");

	return size ? (s32)*size : -1;
}

u64 vmstructs_static(const struct vmstructs *structs, const char *type, const char *field)
{
	const u64 *address = get_inherited(structs, FACT_STATIC, type, field);

	return address ? *address : 0;
}
