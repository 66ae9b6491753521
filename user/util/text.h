/* Names come from targets, and may hold any bytes. */
#pragma once

#include "util/base.h"

/*
 * A copy that is valid UTF-8 and that no terminal acts on: every byte of a control character,
 * direction override or invalid sequence is spelt \xNN. The caller frees it.
 */
char *text_printable(const char *text);
