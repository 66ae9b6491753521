#pragma once

#include "capture/source.h"
#include "probe/attach/attach.h"

/*
 * Measures what a hit of each enum probe_kind costs on this machine, by probing functions of our
 * own with the real programs. The spans have PHASE_CALIBRATION, and attachment 0.
 *
 * The caller removes the probes, best with all others: the kernel then waits once for all of them.
 */
bool probe_costs_measure(struct capture *capture, u32 *costs_ns, struct probe_links *links,
			 struct error *err);
