/* Turns a phase's attributes into the operands of a site. */
#pragma once

#include "probe/resolve/x86_arguments.h"
#include "probe/syntax/phase_points.h"

/* What a site can read: a USDT probe's arguments, or else a function's. */
struct operand_scope {
	struct binary *binary;
	const struct usdt_probe *usdt;
	u64 address;
	bool is_resignatured; /* The compiler may have moved or dropped arguments and the result. */
};

/*
 * Sets the operands that the phase reads on one side. Returns a bit for each enum operand_use
 * that cannot be read there.
 */
u32 site_set_operands(struct site *site, const struct phase_points *points, enum side side,
		      const struct operand_scope *scope);

/* Adds what the report of a slow call shows, as far as it can be read. */
void site_set_arguments(struct site *site, const struct operand_scope *scope);
void site_set_result(struct site *site, const struct operand_scope *scope);

/* How two points of a phase find each other: by its key, else by goroutine or thread. */
void site_set_pairing(struct site *site, const struct operand_scope *scope);
