/* The names of Java methods. */
#pragma once

#include "events/catalog.h"
#include "hotspot/vm.h"

#include "hotspot_method_layout.h"

/* False if VMStructs lacks a part of it. */
bool method_layout_read(const struct vm *vm, struct method_layout *layout);

/* The text of a Symbol, in UTF-8, or nullptr. The caller frees it. */
char *method_symbol_text(const struct vm *vm, const struct method_layout *layout, u64 symbol);

/* Turns the JVM's modified UTF-8 into the real one, in place. */
void method_text_to_utf8(char *text);

/* Sets the frame's function and descriptor. Fails, changing nothing, if they name no method. */
bool method_name_frame(struct catalog *catalog, const char *const parts[METHOD_PARTS],
		       struct def_frame *frame);

/* The same for a Method in the JVM's memory, which must not have been unloaded. */
bool method_read_frame(const struct vm *vm, const struct method_layout *layout, u64 method,
		       struct catalog *catalog, struct def_frame *frame);
