/* Prometheus metrics with bounded cardinality, and their text format. */
#pragma once

#include "util/table.h"

constexpr int MAX_LABELS = 3;
/* Further label values add up under "other". */
constexpr int MAX_SERIES_A_FAMILY = 200;
constexpr int SERIES_BUCKETS = 49;

enum metric_type {
	METRIC_COUNTER,
	METRIC_GAUGE,
	METRIC_HISTOGRAM,
};

struct family_spec {
	const char *name;
	enum metric_type type;
	const char *help;
	const char *labels[MAX_LABELS];
};

struct series {
	double value; /* A histogram's sum. */
	u64 buckets[SERIES_BUCKETS];
	u64 touched_ns;
};

/* The values of a family's labels. They must outlive it, and equal ones must be one pointer. */
struct labels {
	const char *values[MAX_LABELS];
};

struct family {
	const struct family_spec *spec;
	struct table series; /* By struct labels. */
};

void family_init(struct family *family, const struct family_spec *spec);
void family_free(struct family *family);

/* The pointer lasts until the next call. */
struct series *family_get(struct family *family, struct labels labels, u64 now_ns);
/* Counts observations in a histogram. The caller adds to its sum. */
void series_observe(struct series *series, u64 ns, u64 count);
/* Makes room in a family that is full, by dropping what has not changed since a time. */
void family_expire(struct family *family, u64 before_ns);

void family_write(const struct family *family, FILE *out);
