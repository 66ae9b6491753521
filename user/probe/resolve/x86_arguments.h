/* Where arguments and results are: by calling convention, or as a USDT note says. */
#pragma once

#include "binary/usdt.h"

#include "site.h"

enum convention {
	CONVENTION_C,
	CONVENTION_GO,
	CONVENTION_GO_STACK, /* Before Go 1.17. */
};

/* The index-th integer or pointer argument, at a function's first instruction. It has no size. */
struct operand argument_location(enum convention convention, u32 index);
/* The result, at a return. False if the convention gives it no fixed place. */
bool result_location(enum convention convention, struct operand *location);
/* The running goroutine, in Go code. */
struct operand goroutine_location(void);

u32 usdt_argument_count(const struct usdt_probe *probe);
/* With its type. False for one that cannot be read, such as a floating-point register. */
bool usdt_argument_location(struct binary *binary, const struct usdt_probe *probe, u32 index,
			    struct operand *location);
