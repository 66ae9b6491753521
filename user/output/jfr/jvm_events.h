/* The JDK's own events for collections, safepoints and compilations. */
#pragma once

#include "analysis/cycles.h"
#include "output/jfr/writer.h"

struct jfr_jvm {
	struct jfr_writer *writer;
	struct names *names;
	struct table collections; /* What is known of each until its cycle settles. */
	u64 safepoint_count;
};

void jfr_jvm_init(struct jfr_jvm *jvm, struct jfr_writer *writer, struct names *names);
void jfr_jvm_consume(struct jfr_jvm *jvm, const struct event *event);
/* For a cycle that has settled. */
void jfr_jvm_collection(struct jfr_jvm *jvm, const struct cycle *cycle);
void jfr_jvm_free(struct jfr_jvm *jvm);
