/* The source of a JVM's collections, safepoints and compilations. */
#pragma once

#include "capture/source.h"
#include "hotspot/jvm.h"

struct source *jvm_source_new(const struct jvm_settings *settings);
