/* A JVM's list of its threads, and their names. */
#pragma once

#include "hotspot/stacks/java_heap.h"

struct java_threads;

struct java_threads *java_threads_new(struct vm *vm);
void java_threads_free(struct java_threads *threads); /* Accepts nullptr. */

/* A JavaThread that has its java.lang.Thread, or 0. None has until the JVM runs Java code. */
u64 java_threads_any_running(const struct java_threads *threads);

/*
 * The name of the thread that has this id in the JVM's own PID namespace, and that existed at
 * `seen_ns`. nullptr if it is no Java thread. The caller frees it.
 */
char *java_threads_name(struct java_threads *threads, u32 own_tid, u64 seen_ns);
