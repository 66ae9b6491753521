/* Gives one JVM's threads their Java names, which the kernel cuts to 15 bytes or never hears of. */
#pragma once

#include "capture/source.h"
#include "hotspot/stacks/java_threads.h"

struct thread_names {
	struct capture *capture;
	struct table threads; /* By thread id. */
};

struct thread_names thread_names_make(struct capture *capture);
void thread_names_free(struct thread_names *names);

/* A record of the thread has arrived. `java` is nullptr while the JVM is starting. */
void thread_names_notice(struct thread_names *names, struct java_threads *java,
			 struct thread *thread, const struct record_header *record);

/* Looks again at the threads that were noticed since the last time: others may rename them. */
void thread_names_refresh(struct thread_names *names, struct java_threads *java);
