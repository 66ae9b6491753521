#pragma once

#include "util/error.h"

/*
 * Gives up, for good, every capability that tracing does not take. Call it before starting a
 * thread, as each has its own.
 */
bool privileges_drop(bool writes_files, bool has_command, struct error *err);
