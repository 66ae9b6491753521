/*
 * Finds the JVMs among the traced processes, describes them to the stack walker, and names their
 * frames and threads. It loads no program, and idles until a JVM's thread sends a record.
 */
#pragma once

#include "capture/source.h"

struct source *java_source_new(void);
