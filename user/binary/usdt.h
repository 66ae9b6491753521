/* Statically defined probes, as <sys/sdt.h> records them in notes. */
#pragma once

#include "binary/binary.h"

struct usdt_probe {
	u64 address;
	u64 semaphore; /* Its address, or 0. */
	const char *provider;
	const char *name;
	const char *arguments; /* In assembly syntax, such as "-4@%eax 8@16(%rsp)". */
};

struct usdt_reader {
	struct binary *binary;
	struct region notes;
	u64 base;
};

struct usdt_reader usdt_read(struct binary *binary);
/* A probe that the compiler copied is returned once for each copy. */
bool usdt_next(struct usdt_reader *reader, struct usdt_probe *probe);
