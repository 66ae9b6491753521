/* The types that a JFR file declares. Readers know them by name, so the numbers are ours. */
#pragma once

#include "util/bytes.h"

enum jfr_type {
	JFR_METADATA,
	JFR_CHECKPOINT,

	JFR_BOOLEAN,
	JFR_BYTE,
	JFR_CHAR,
	JFR_SHORT,
	JFR_INT,
	JFR_LONG,
	JFR_FLOAT,
	JFR_DOUBLE,
	JFR_STRING,

	JFR_LABEL,
	JFR_CATEGORY,
	JFR_CONTENT_TYPE,
	JFR_TIMESTAMP,
	JFR_TIMESPAN,
	JFR_DATA_AMOUNT,

	JFR_THREAD,
	JFR_THREAD_GROUP,
	JFR_THREAD_STATE,
	JFR_STACK_TRACE,
	JFR_STACK_FRAME,
	JFR_FRAME_TYPE,
	JFR_METHOD,
	JFR_CALLEE_METHOD,
	JFR_CLASS,
	JFR_CLASS_LOADER,
	JFR_PACKAGE,
	JFR_SYMBOL,

	JFR_EXECUTION_SAMPLE,
	JFR_NATIVE_METHOD_SAMPLE,
	JFR_CPU_TIME_SAMPLE,
	JFR_CPU_TIME_SAMPLES_LOST,
	JFR_SAFEPOINT_LATENCY,
	JFR_SAFEPOINT_SYNCHRONIZATION,
	JFR_VM_OPERATION,
	JFR_GARBAGE_COLLECTION,
	JFR_GC_PHASE_PAUSE,
	JFR_GC_PHASE_PARALLEL,
	JFR_COMPILATION,
	JFR_COMPILATION_FAILURE,
	JFR_COMPILER_PHASE,
	JFR_COMPILER_INLINING,
	JFR_DEOPTIMIZATION,
	JFR_SPAN,
	JFR_PHASE_SUMMARY,
	JFR_CYCLE,
	JFR_SLOW_CALL,
	JFR_WAIT,
	JFR_NOTE,
	JFR_QUALITY,
	JFR_TYPE_COUNT,
};

enum jfr_unit {
	JFR_UNITLESS,
	JFR_INSTANT,
	JFR_TICKS,
	JFR_BYTES,
};

struct jfr_field {
	const char *name;
	enum jfr_type type;
	const char *label;
	enum jfr_unit unit;
	bool array;
};

constexpr int JFR_MAX_FIELDS = 12;
constexpr int JFR_MAX_CATEGORIES = 3;

struct jfr_class {
	const char *name;
	struct jfr_field fields[JFR_MAX_FIELDS]; /* Up to the first without a name. */
	const char *label;
	const char *categories[JFR_MAX_CATEGORIES]; /* Only events have any. */
	bool annotation;
	bool content_type; /* An annotation that says how to show a value. */
	bool pooled;	   /* Fields of this type hold a key into its constant pool. */
	bool simple;	   /* It only wraps its one field. */
};

extern const struct jfr_class jfr_classes[JFR_TYPE_COUNT];

/* Appends the body of the metadata event, which declares every type. */
void jfr_put_metadata(struct bytes *out);
