#include "hotspot/g1_table.h"

#include "hotspot/g1_rows.h"

#define FIRST_REFERENCE_TITLE "SoftRef (ms):"
/* For comparing times that the JVM takes from different clock readings. */
constexpr double SLACK_MS = 0.01;

struct g1_table {
	struct row_sink *sink;
	const struct times *times;
	u32 version;
	u32 words[G1_FIELDS]; /* Where each field is in the object, or 0. */
	bool emitted[G1_TIMES_WORDS];
};

const struct worker_array *g1_array(const struct times *times, const char *title)
{
	vec_each(array, &times->arrays)
		if (!array->is_items && array->title && text_equal(array->title, title))
			return array;
	return nullptr;
}

static bool is_array_field(enum g1_field field)
{
	return field >= G1_RECONSIDER_SOFT_ARRAY;
}

/* Assigns words from `word` on. False unless arrays are exactly where the list has them. */
static bool place_fields(struct g1_table *table, const enum g1_field *field, u32 word)
{
	for (; *field; field++, word++) {
		if (word >= table->times->object.count ||
		    !times_array_at(table->times, word) == is_array_field(*field))
			return false;
		table->words[*field] = word;
	}
	return true;
}

/*
 * The number of arrays varies between builds, so count back from reference processing. A field
 * more or less than we know of then puts an array where we expect none, or the reverse.
 */
static bool place_all_fields(struct g1_table *table, const struct release *release)
{
	const struct worker_array *anchor = g1_array(table->times, FIRST_REFERENCE_TITLE);
	u32 serial_count = 0;

	if (!anchor || release->version != table->version || !release->g1_serial)
		return false;
	while (release->g1_serial[serial_count])
		serial_count++;
	if (anchor->slot <= serial_count ||
	    !times_array_at(table->times, anchor->slot - serial_count - 1) ||
	    !place_fields(table, release->g1_serial, anchor->slot - serial_count) ||
	    !place_fields(table, release->g1_references, anchor->slot))
		return false;
	return !table->words[G1_WEAK_SECONDS] ||
	       times_array_at(table->times, table->words[G1_WEAK_SECONDS] + 1);
}

static double field_ms(const struct g1_table *table, enum g1_field field)
{
	if (!table->words[field])
		return 0;
	return times_double(table->times, table->words[field]) *
	       (field == G1_WEAK_SECONDS ? MS_PER_S : 1);
}

/* Evacuation encloses each worker's part of it, and lies inside the pause. */
static bool times_agree(const struct g1_table *table)
{
	const struct worker_array *totals = g1_array(table->times, "GC Worker Total (ms):");
	double evacuate_ms = field_ms(table, G1_EVACUATE) + SLACK_MS;

	for (size_t i = 0; totals && i < table->times->workers; i++)
		if (!(times_worker_seconds(table->times, totals, i) * MS_PER_S <= evacuate_ms))
			return false;
	return totals && evacuate_ms <= times_double(table->times, G1_PAUSE_WORD) + 2 * SLACK_MS;
}

static bool applies(const struct g1_table *table, const struct g1_row *row)
{
	return table->version >= row->since && (!row->until || table->version <= row->until) &&
	       (!row->fields[0] || table->words[row->fields[0]]);
}

static const struct worker_array *row_array(const struct g1_table *table, const struct g1_row *row)
{
	return row->title ? g1_array(table->times, row->title)
			  : times_array_at(table->times, table->words[row->fields[0]]);
}

static double average_ms(const struct times *times, const struct worker_array *array)
{
	double sum = 0, count = 0;

	for (size_t i = 0; array && i < times->workers; i++) {
		double seconds = times_worker_seconds(times, array, i);

		if (seconds >= 0) {
			sum += seconds;
			count++;
		}
	}
	return count ? sum / count * MS_PER_S : 0;
}

static double row_ms(const struct g1_table *table, const struct g1_row *row)
{
	double ms = 0;

	switch (row->kind) {
	case G1_ROW_GROUP:
		for (row++; row->depth; row++)
			if (row->flags & G1_ADDS && applies(table, row))
				ms += row_ms(table, row);
		return ms;
	case G1_ROW_OTHER:
		for (const struct g1_row *part = g1_rows; part->kind; part++)
			if (part != row && (!part->depth || part->flags & G1_ACCOUNTED) &&
			    applies(table, part))
				ms += row_ms(table, part);
		return times_double(table->times, G1_PAUSE_WORD) - ms;
	case G1_ROW_WORKERS:
		return average_ms(table->times, row_array(table, row));
	default:
		return field_ms(table, row->fields[0]) + field_ms(table, row->fields[1]);
	}
}

static void emit_array(struct g1_table *table, const struct worker_array *array,
		       struct row_place place)
{
	if (!array || array->slot >= G1_TIMES_WORDS || table->emitted[array->slot])
		return;
	table->emitted[array->slot] = true;
	row_emit_array(table->sink, table->times, array, array->title, place);
}

static bool has_own_row(const struct worker_array *array)
{
	for (const struct g1_row *row = g1_rows; row->kind && array->title; row++)
		if (row->kind == G1_ROW_WORKERS && row->title &&
		    text_equal(row->title, array->title))
			return true;
	return false;
}

/* Their titles depend on the build. */
static void emit_arrays_after(struct g1_table *table, u32 slot, struct row_place place)
{
	const struct worker_array *array;

	while ((array = times_array_at(table->times, ++slot)) && !has_own_row(array))
		emit_array(table, array, place);
}

static void emit_worker_rows(struct g1_table *table, const struct g1_row *row,
			     struct row_place place)
{
	const struct worker_array *array = row_array(table, row);

	if (row->kind == G1_ROW_WORKERS)
		emit_array(table, array, place);
	else if (row->kind == G1_ROW_WEAK)
		emit_arrays_after(table, table->words[row->fields[0]], place);
	else if (array)
		emit_arrays_after(table, array->slot, place);
}

static void emit_serial_row(struct g1_table *table, const struct g1_row *row,
			    struct row_place place)
{
	if (row->kind == G1_ROW_COUNT) {
		place.flags = ROW_COUNT;
		row_emit_serial(table->sink, row->title, place,
				present(table->times->object.items[table->words[row->fields[0]]]));
		return;
	}

	double ms = row_ms(table, row);

	if (ms > 0 || !(row->flags & G1_IF_POSITIVE))
		row_emit_serial(table->sink, row->title, place, times_present_ns(ms / MS_PER_S));
}

/* Times that this release has added. Beyond them lie arrays of counts, and other objects. */
static void emit_unknown_arrays(struct g1_table *table)
{
	const struct worker_array *limit = g1_array(table->times, FIRST_REFERENCE_TITLE);

	vec_each(array, &table->times->arrays) {
		if (array == limit)
			break;
		if (!array->is_items && array->title && strstr(array->title, "(ms)"))
			emit_array(table, array, (struct row_place){ .depth = 1, .detail = 1 });
	}
}

void g1_table_emit(struct row_sink *sink, const struct times *times)
{
	struct jvm *jvm = sink->jvm;
	struct g1_table table = { sink, times, jvm->vm->version };

	if (!g1_array(times, G1_WORKER_START)) {
		jvm_note_unavailable(jvm, "G1 worker tables",
				     "its arrays of times do not validate");
		return;
	}

	bool valid = place_all_fields(&table, jvm->release) && times_agree(&table);

	if (!valid) {
		memset(table.words, 0, sizeof(table.words));
		jvm_note_unavailable(jvm, "serial phases of G1",
				     "their layout is not that of a known release");
	}
	for (const struct g1_row *row = g1_rows; row->kind; row++) {
		struct row_place place = { row->depth, row->detail,
					   row->flags & G1_INSTANT ? ROW_INSTANT : 0 };

		if (!applies(&table, row))
			continue;
		if (row->kind == G1_ROW_WORKERS || row->kind == G1_ROW_ROOTS ||
		    row->kind == G1_ROW_WEAK)
			emit_worker_rows(&table, row, place);
		else if (valid)
			emit_serial_row(&table, row, place);
	}
	emit_unknown_arrays(&table);
}
