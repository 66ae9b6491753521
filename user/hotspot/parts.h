/* Each adds its probes to the JVM, or notes why it cannot. */
#pragma once

#include "hotspot/jvm.h"

void g1_watch(struct jvm *jvm);
void shenandoah_watch(struct jvm *jvm);
/* False if libjvm lacks the symbols. */
bool gc_timers_watch(struct jvm *jvm);
void gc_usdt_watch(struct jvm *jvm);
void safepoints_watch(struct jvm *jvm);
void compilations_watch(struct jvm *jvm);
void compiler_phases_watch(struct jvm *jvm);
void inlining_watch(struct jvm *jvm);
void deoptimisations_watch(struct jvm *jvm);
