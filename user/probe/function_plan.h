/* Chooses the instructions at which to time one function, by decoding it. */
#pragma once

#include "binary/binary.h"
#include "site.h"
#include "util/vec.h"

/* What a hit costs depends on this alone. */
enum probe_kind {
	PROBE_EMULATED,
	PROBE_STEPPED,
	PROBE_RETURN, /* A return probe: it is placed where sp points at the return address. */
	PROBE_KINDS,
};

struct planned_site {
	u64 address;
	u64 semaphore; /* The address of a USDT semaphore, or 0. */
	enum probe_kind kind;
	struct site site;
};

struct function_plan {
	/* Sites at one address act in this order. */
	VEC(struct planned_site) sites;
	/* The expected hits of each kind in one call. */
	float hits[PROBE_KINDS];
	/* Completes "the function ...", where the plan cannot time all of a call. Or nullptr. */
	const char *caveat;
};

/* What the process and the kernel allow. */
struct plan_rules {
	/* Nothing that the process maps is a stack hazard (stack_hazard.h). */
	bool trampoline_harmless;
	/*
	 * Nor a hazard in signal handlers. That is enough where all that a function calls is known.
	 */
	bool closed_trampoline_harmless;
	/* Addresses at which the kernel has refused a probe. */
	const u64 *refused;
	size_t refused_count;
	/* The other points of a pair. No site moves onto or past one, which would swap the two. */
	const u64 *barriers;
	size_t barrier_count;
};

/*
 * `entry` and `exit` are templates for the sites. Their operands are as the calling convention
 * has them at the function's first instruction and at its return; the planner rewrites them for
 * the sites that it chooses, and sets pairing, flags, condition and frame.
 *
 * If one of the two is nullptr, the other end is planned as a point on its own: it has no
 * trampoline, keeps its pairing, and each call hits one of its sites once.
 */
bool function_plan_make(struct function_plan *plan, struct binary *binary, u64 address,
			const struct site *entry, const struct site *exit,
			const struct plan_rules *rules, struct error *err);

/* What one call is expected to cost, in hits on an emulated instruction. */
double function_plan_cost(const struct function_plan *plan);

/* What a probe on exactly this instruction would be. False if the kernel takes none there. */
bool probe_kind_at(struct binary *binary, u64 address, enum probe_kind *kind);

/* The implementations that an IFUNC resolver chooses from. Returns how many it stored. */
size_t ifunc_candidates(struct binary *binary, u64 resolver, u64 *addresses, size_t capacity);
