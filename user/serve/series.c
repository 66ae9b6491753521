#include "serve/series.h"

#include "util/clock.h"
#include "util/text.h"
#include "util/vec.h"
#include "util/sorted.h"

/* Six bounds a decade, from 1 us to 70 s. Between two of them, a quantile is interpolated. */
static const u32 bound_tenths[] = { 10, 15, 20, 30, 50, 70 };

static u64 bound_ns(size_t bucket)
{
	u64 ns = bound_tenths[bucket % ARRAY_SIZE(bound_tenths)] * NS_PER_US / 10;

	for (size_t decade = bucket / ARRAY_SIZE(bound_tenths); decade; decade--)
		ns *= 10;
	return ns;
}

void family_init(struct family *family, const struct family_spec *spec)
{
	*family = (struct family){ spec, TABLE(struct labels, struct series) };
}

void family_free(struct family *family)
{
	table_free(&family->series);
}

struct series *family_get(struct family *family, struct labels labels, u64 now_ns)
{
	if (family->series.count >= MAX_SERIES_A_FAMILY && !table_find(&family->series, &labels))
		for (int i = 0; i < MAX_LABELS && family->spec->labels[i]; i++)
			labels.values[i] = "other";

	struct series *series = table_put(&family->series, &labels);

	series->touched_ns = now_ns;
	return series;
}

void series_observe(struct series *series, u64 ns, u64 count)
{
	series->buckets[count_leading(SERIES_BUCKETS - 1, at, ns > bound_ns(at))] += count;
}

void family_expire(struct family *family, u64 before_ns)
{
	scoped_vec VEC(struct labels) idle = {};

	if (family->series.count < MAX_SERIES_A_FAMILY)
		return;
	table_each(struct series, series, &family->series)
		if (series->touched_ns < before_ns)
			vec_push(&idle, *(const struct labels *)table_key(&family->series, series));
	vec_each(labels, &idle)
		table_remove(&family->series, labels);
}

/* `phase="f",process="x",` */
static char *labels_text(const struct family_spec *spec, const struct labels *labels)
{
	char *text = nullptr;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int i = 0; i < MAX_LABELS && spec->labels[i]; i++) {
		scoped_free char *value = text_printable(labels->values[i]);

		fprintf(out, "%s=\"", spec->labels[i]);
		for (const char *at = value; *at; at++)
			fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
		fputs("\",", out);
	}
	fclose(out);
	return text;
}

static void write_value(FILE *out, const char *name, const char *suffix, const char *labels,
			double value)
{
	if (*labels)
		fprintf(out, "%s%s{%.*s} %.15g\n", name, suffix, (int)strlen(labels) - 1, labels,
			value);
	else
		fprintf(out, "%s%s %.15g\n", name, suffix, value);
}

static void write_histogram(FILE *out, const char *name, const char *labels,
			    const struct series *series)
{
	u64 count = 0;

	for (size_t bucket = 0; bucket < SERIES_BUCKETS - 1; bucket++) {
		count += series->buckets[bucket];
		fprintf(out, "%s_bucket{%sle=\"%g\"} %llu\n", name, labels,
			(double)bound_ns(bucket) / NS_PER_S, count);
	}
	count += series->buckets[SERIES_BUCKETS - 1];
	fprintf(out, "%s_bucket{%sle=\"+Inf\"} %llu\n", name, labels, count);
	write_value(out, name, "_sum", labels, series->value);
	write_value(out, name, "_count", labels, count);
}

void family_write(const struct family *family, FILE *out)
{
	static const char *const types[] = { "counter", "gauge", "histogram" };
	const struct family_spec *spec = family->spec;

	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", spec->name, spec->help, spec->name,
		types[spec->type]);
	table_each(struct series, series, &family->series) {
		scoped_free char *labels = labels_text(spec, table_key(&family->series, series));

		if (spec->type == METRIC_HISTOGRAM)
			write_histogram(out, spec->name, labels, series);
		else
			write_value(out, spec->name, "", labels, series->value);
	}
}
