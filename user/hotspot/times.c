#include "hotspot/times.h"

#include <math.h>

#include "util/clock.h"

constexpr int MAX_ARRAYS = 2 * JVM_MAX_WORDS;
/* Some rows are the JVM's uptime, so this is a century. */
constexpr double MAX_SECONDS = 3.2e9;
/* A row that the JVM gets by subtraction can be below zero by its rounding. */
constexpr double ROUNDING_SECONDS = 1e-6;
constexpr u64 UNSET_COUNT = UINT64_MAX;

bool times_add(struct times *times, struct vm *vm, const struct record_jvm_words *record,
	       size_t size)
{
	size_t count = MIN((size - sizeof(*record)) / sizeof(u64), JVM_MAX_WORDS);

	if (record->jvm.header.kind == RECORD_JVM_TIMES) {
		memcpy(vec_extend(&times->object, count), record + 1, count * sizeof(u64));
		return true;
	}
	if (!times->arrays.count)
		times->workers = count;
	if (count != times->workers || times->arrays.count >= MAX_ARRAYS)
		return false;
	vec_push(&times->arrays,
		 (struct worker_array){ record->slot, record->is_items, vm_text(vm, record->title),
					times->values.count });
	memcpy(vec_extend(&times->values, count), record + 1, count * sizeof(u64));
	return false;
}

void times_clear(struct times *times)
{
	times->object.count = times->arrays.count = times->values.count = times->workers = 0;
}

void times_free(struct times *times)
{
	vec_free(&times->object);
	vec_free(&times->arrays);
	vec_free(&times->values);
}

const struct worker_array *times_array_at(const struct times *times, u32 slot)
{
	vec_each(array, &times->arrays)
		if (array->slot == slot && !array->is_items)
			return array;
	return nullptr;
}

static double as_double(u64 bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

double times_double(const struct times *times, size_t word)
{
	return word < times->object.count ? as_double(times->object.items[word]) : NAN;
}

double times_worker_seconds(const struct times *times, const struct worker_array *array,
			    size_t worker)
{
	return as_double(times->values.items[array->first + worker]);
}

u64 times_present_ns(double seconds)
{
	if (!(seconds > -ROUNDING_SECONDS && seconds < MAX_SECONDS))
		return 0;
	return present(llround(MAX(seconds, 0) * NS_PER_S));
}

static u32 title_string(struct jvm *jvm, const char *title)
{
	static const char *const endings[] = { " ", ":", " (ms)" };
	char name[VM_MAX_TEXT];
	size_t length;

	title += strspn(title, " ");
	length = strnlen(title, sizeof(name) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t cut = strlen(endings[i]);

		while (length >= cut && !memcmp(title + length - cut, endings[i], cut))
			length -= cut;
	}
	memcpy(name, title, length);
	name[length] = 0;
	return jvm_string(jvm, name);
}

bool row_emit(struct row_sink *sink, const char *title, struct row_place place, const u64 *values,
	      size_t count)
{
	struct event event = sink->event;
	u64 any = 0;

	for (size_t i = 0; i < count; i++)
		any |= values[i];
	if (!any || !title)
		return false;
	event.cycle_row.name = title_string(sink->jvm, title);
	event.cycle_row.depth = place.depth;
	event.cycle_row.detail = place.detail;
	event.cycle_row.flags = place.flags;
	event.values = values;
	event.value_count = count;
	stream_emit(sink->jvm->stream, &event);
	return true;
}

void row_emit_serial(struct row_sink *sink, const char *title, struct row_place place, u64 value)
{
	place.flags |= ROW_SERIAL;
	row_emit(sink, title, place, &value, 1);
}

void row_emit_array(struct row_sink *sink, const struct times *times,
		    const struct worker_array *array, const char *title, struct row_place place)
{
	const struct worker_array *end = times->arrays.items + times->arrays.count;
	struct row_place items_place = { place.depth + 1, place.detail, ROW_COUNT };
	u64 values[JVM_MAX_WORDS];

	for (size_t i = 0; i < times->workers; i++)
		values[i] = times_present_ns(times_worker_seconds(times, array, i));
	if (!row_emit(sink, title, place, values, times->workers))
		return;

	for (array++; array < end && array->is_items; array++) {
		for (size_t i = 0; i < times->workers; i++) {
			u64 count = times->values.items[array->first + i];

			values[i] = count == UNSET_COUNT ? 0 : present(count);
		}
		row_emit(sink, array->title, items_place, values, times->workers);
	}
}
