/* The function table of a Go program (.gopclntab), which stripping leaves in place. */
#pragma once

#include "binary/binary.h"

struct go_function {
	u64 address;
	u64 size;
	const char *name;
	bool is_assembly; /* Known from Go 1.18 on. */
};

/* 0 unless it is a Go program. Functions are in address order. */
size_t go_function_count(struct binary *binary);
size_t go_functions_up_to(struct binary *binary, u64 address);
bool go_function_get(struct binary *binary, size_t index, struct go_function *function);
/* The Go function that holds an address. False in the C code of a cgo program. */
bool go_function_at(struct binary *binary, u64 address, struct go_function *function);

/* From Go 1.17 on, arguments are in registers and so is the goroutine. */
bool go_passes_in_registers(struct binary *binary);

/* Visits each stretch of a function, with the bytes between sp and the return address there. */
void go_function_frame_sizes(struct binary *binary, size_t index,
			     void (*visit)(void *context, u64 address, u64 end, s32 frame_bytes),
			     void *context);
