/* The collections that a JVM has in progress, and their events. */
#pragma once

#include "hotspot/times.h"

struct gc_phase {
	u32 name;
	u32 depth;
	bool is_pause;
	bool is_open;
	u64 start_ns;
	u64 duration_ns;
};

struct collection {
	u64 key;       /* What its probes know it by. */
	u64 other_key; /* The same, for those at its end. */
	/* 0 if it began before the capture. Then only the pauses inside it are reported. */
	u64 cycle;
	u32 thread;
	u64 id; /* OPTIONAL */
	u32 name;
	u32 cause;
	bool is_pause;
	/* The collector's own table follows its end, and takes the place of its phases. */
	bool has_times;
	u64 origin_ns; /* When the JVM's clock was at zero. */
	u64 start_ns;
	u64 end_ns;
	VEC(struct gc_phase) phases;
};

/* The part that knows a collector's own table. */
struct times_reader {
	/* Whether the table is that of this collection. */
	bool (*matches)(void *self, const struct collection *collection, const struct times *times);
	void (*emit)(void *self, struct row_sink *sink, const struct collection *collection,
		     const struct times *times);
	void *self;
};

struct collections *collections_new(struct jvm *jvm);
/* Also tells BPF what an array looks like. */
void collections_set_reader(struct collections *collections, struct times_reader reader);
void collections_add_words(struct collections *collections, const struct record_jvm_words *record,
			   size_t size);

/* Pointers last until the next call that adds or ends a collection. nullptr if there is none. */
struct collection *collections_find(struct collections *collections, u64 key);
struct collection *collections_pause_on(struct collections *collections, u32 thread);

/* It takes the place of any with the same key. If it has a name, its cycle begins. */
struct collection *collections_add(struct collections *collections, struct collection collection);
void collections_end(struct collections *collections, struct collection *collection, u64 end_ns);

/* Gives a sample of a collector's thread its cycle, and the phase that is open in that. */
void collections_place_sample(struct collections *collections, struct event_sample *sample);

void collection_begin_phase(struct collection *collection, u32 name, bool is_pause, u64 start_ns);
void collections_end_phase(struct collections *collections, struct collection *collection,
			   u64 end_ns);
