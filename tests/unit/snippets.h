/* Functions in assembly, which a test then reads from its own executable. */
#pragma once

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>

#include "binary/binary.h"

#include <cmocka.h>

/* Snippets lie in the order in which they are defined. */
#define SNIPPET(name, code)                                                               \
	__asm__(".pushsection .text.snippets, \"ax\"\n.type " #name ", @function\n" #name \
		":\n" code "\n.size " #name ", . - " #name "\n.popsection")

static struct binary *self;

static int open_self(void **state)
{
	scoped_fd fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	struct error err;

	self = binary_open(fd, "self", nullptr, &err);
	return !self;
}

static int close_self(void **state)
{
	binary_close(self);
	return 0;
}

static u64 address_of(const char *name)
{
	const struct symbol *symbol = binary_symbol_named(self, name);

	assert_non_null(symbol);
	return symbol->address;
}
