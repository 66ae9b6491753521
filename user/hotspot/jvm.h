/*
 * One watched JVM. Its parts ask for probes and turn the hits into events; none of them knows
 * about BPF or processes.
 */
#pragma once

#include "events/stream.h"
#include "hotspot/method.h"
#include "hotspot/probe.h"
#include "hotspot/releases.h"

struct jvm_settings {
	bool compiler_phases;
	bool inlining;
	bool is_optional; /* A target without a JVM is no mistake. */
};

enum collector {
	COLLECTOR_OTHER,
	COLLECTOR_G1,
	COLLECTOR_SHENANDOAH,
};

struct part {
	void *self;
	/*
	 * Records were lost, or have ended: drop what is in progress. May be nullptr, like the
	 * next.
	 */
	void (*forget)(void *self);
	/* Frees all but `self`. */
	void (*clear)(void *self);
};

struct jvm {
	struct vm *vm;
	const struct release *release;
	enum collector collector;
	struct stream *stream;
	u32 main_thread;
	u64 began_ns, stopped_ns;
	u64 compilations_under_way;

	/* What BPF needs to know. Only `times_layout.object` changes after jvm_new(). */
	VEC(struct probe) probes;
	struct method_layout method_layout;
	struct ci_layout ci_layout;
	struct times_layout times_layout;

	struct collections *collections;
	struct latencies *latencies;
	VEC(struct part) parts;
	struct interner notes;
	u64 losses;
};

/* Whether it has read its options and chosen a collector, so that jvm_new() can see them. */
bool jvm_is_configured(struct vm *vm);

/* Takes over `vm`. Events about the whole JVM are on `main_thread`. */
struct jvm *jvm_new(struct vm *vm, const struct jvm_settings *settings, struct stream *stream,
		    u32 main_thread);
/* Its probes are in. */
void jvm_begin(struct jvm *jvm, u64 now_ns);
/* A record of a RECORD_JVM_* kind. */
void jvm_record(struct jvm *jvm, u32 thread, const struct record_header *record, size_t size);
/* A SAMPLE of one of its threads, which is about to be emitted. */
void jvm_sample(struct jvm *jvm, struct event *sample);
/* Its probes have fallen silent. Records may still follow. */
void jvm_stop(struct jvm *jvm, u64 now_ns);
/* Emits what is still held, once. */
void jvm_finish(struct jvm *jvm);
void jvm_free(struct jvm *jvm); /* Accepts nullptr. */

/* The rest is for the parts. */

/* Returns zeroed memory for the part's state, which lasts as long as the JVM. */
void *jvm_add_part(struct jvm *jvm, size_t size, void (*forget)(void *), void (*clear)(void *));

/* Adds all of the probes, or none if libjvm lacks a function. `feature` names them in notes. */
bool jvm_add_probes(struct jvm *jvm, const char *feature, void *owner, const struct probe *probes,
		    size_t count);

/* Says once that a feature is missing from the report, and why. */
void jvm_note_unavailable(struct jvm *jvm, const char *feature, const char *reason);
/* The usual reason. */
void jvm_note_no_symbols(struct jvm *jvm, const char *feature);

static inline u64 jvm_symbol(const struct jvm *jvm, const char *name)
{
	return image_symbol(&jvm->vm->image, name);
}

static inline u32 jvm_string(struct jvm *jvm, const char *text)
{
	return catalog_add_string(jvm->stream->catalog, text);
}

/* A COPY_METHOD or COPY_CI_METHOD as a frame. It has no function if the copy failed. */
struct def_frame jvm_hit_method(struct jvm *jvm, const struct hit *hit, u32 index);
/* The frame's id, or 0 if it has no function. */
u32 jvm_frame(struct jvm *jvm, struct def_frame frame);
