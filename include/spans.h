/* The maps and records of the span programs. */
#pragma once

#include "front_slot.h"
#include "histogram.h"
#include "schedule.h"
#include "site.h"
#include "tracee.h"

/*
 * Phases, labels and nests share one range of numbers. A phase is what the user named, and has a
 * number below MAX_PHASES. A label is a phase, or one with a name or group from the target. A nest
 * is a label, or one inside another nest.
 */
constexpr int MAX_PHASES = 256 * 1024;
constexpr int PHASE_CALIBRATION = MAX_PHASES - 1; /* Ours, for measuring what probes cost. */
constexpr int MAX_LABELS = 64 * 1024;
constexpr int MAX_NESTS = 64 * 1024;
constexpr int MAX_SITES = 256 * 1024;
constexpr int MAX_SITES_AT_ONE_ADDRESS = 256;
/* Sites with lower numbers are in an array, which is quicker to read than the hash map. */
constexpr int FIRST_SITES = 4096;
constexpr int MAX_OPEN_SPANS = 256 * 1024;
constexpr int MAX_TOTALS = 256 * 1024;
constexpr int MAX_ATTACHMENTS = 32 * 1024;
constexpr int LABEL_BYTES = 192;

struct label_key {
	__u32 phase;
	__u8 has_text;
	__u8 has_group;
	__u8 group_is_signed;
	__u8 padding;
	__u64 group;
	char text[LABEL_BYTES];
};

struct nest_key {
	__u32 parent;
	__u32 label;
};

/* One set of probes in one process. A probe's cookie is its attachment, then its first site. */
struct attachment_state {
	/* Its probes act only in this process. Clearing it silences them all at once. */
	__u32 process;
	__u32 padding;
	/* Spans that began earlier may have had exits that we missed. */
	__u64 since_ns;
};

/* The `probe_costs` map: the time spent in a phase's probes, or in all of them for phase 0. */
struct cost_key {
	__u32 process;
	__u32 phase;
};

constexpr int COOKIE_ATTACHMENT_SHIFT = 32;

enum span_flags {
	SPAN_CACHED = 1,    /* It stays in the map when it closes, for the frame's next call. */
	SPAN_UNWATCHED = 2, /* The kernel had no room for its return probe. */
	SPAN_IS_CYCLE = 4,
	SPAN_HAS_FRAME = 8,
	SPAN_CONTINUED = 16, /* It has passed a site that has SITE_CONTINUES. */
	SPAN_IS_SPLIT = 32,
	SPAN_HANDED_OVER = 64, /* It has left its function, and will end in the caller. */
};

/* The `open_spans` map, by struct span_key. */
struct open_span {
	__u64 start_ns; /* 0 once it has closed. */
	__u64 children_ns;
	__u64 recursive_ns;
	__u64 return_address;
	/* A bit for each label that is open around it, modulo 64: spares most searches for
	 * recursion. */
	__u64 open_labels;
	__u16 flags;
	__u16 argument_count;
	__u32 thread;
	__u32 label;
	__u32 nest;
	__u32 parent_nest;
	__u32 cycle;
	__u64 worker; /* One more than the program's id, or 0. */
	__u64 items;
	__u64 probe_ns;
	struct span_key parent;
	struct span_key recurses_in; /* The nearest span of its label around it. */
	__u64 arguments[SITE_ARGUMENTS];
	/* With SPAN_IS_SPLIT: the thread's at the start, and at the end what they have gained. */
	struct gauges gauges;
};

/* The `totals` map. Only a key's own thread writes to it, and the figures only grow. */
struct totals_key {
	__u32 thread;
	__u32 nest;
	__u64 worker;
	__u64 octave; /* A histogram bucket, divided by HISTOGRAM_STEPS. */
};

/* BPF writes `steps` last, and a reader copies it first: what it counts is in the rest. */
struct totals {
	__u32 steps[HISTOGRAM_STEPS];
	__u32 unfinished;
	__u32 untimed;
	__u64 sum_ns;
	__u64 self_ns;
	__u64 min_ns;
	__u64 max_ns;
	__u64 items;
	__u64 probe_ns;
	__u64 split_ns; /* The time of the spans that `gauges` is of. */
	struct gauges gauges;
};

/*
 * The `merged_spans` map. A thread sends its first spans of a cycle one by one, and adds up the
 * rest here, so that a hot phase costs no more inside a cycle than outside.
 */
constexpr int MAX_SINGLE_SPANS = 256;
constexpr int MAX_MERGED_SPANS = 32 * 1024;

struct merged_key {
	__u32 thread;
	__u32 nest;
	__u64 worker;
	__u64 cycle;
};

struct merged_spans {
	__u64 count;
	__u64 start_ns;
	__u64 end_ns;
	__u64 sum_ns;
	__u64 self_ns;
	__u64 items;
};

/* Why a span is sent. */
enum span_purpose {
	SPAN_FOR_TIMELINE = 1,
	SPAN_FOR_TOTALS = 2, /* Their map is full. */
	SPAN_FOR_SLOW_CALL = 4,
	SPAN_WITH_RESULT = 8,
};

/* Its time is the span's start. Only a slow call has the fields from `result` on. */
struct record_span {
	struct record_header header;
	__u32 nest;
	__u32 cycle;
	__u32 purpose;
	__u32 argument_count;
	__u64 worker;
	__u64 duration_ns;
	__u64 recursive_ns;
	__u64 self_ns;
	__u64 items;
	__u64 faults;
	__u64 result;
	__u64 arguments[SITE_ARGUMENTS];
};

struct record_cycle {
	struct record_header header;
	__u32 cycle;
	__u32 label;		/* At its beginning. */
	__u64 has_merged_spans; /* At its end. */
};
