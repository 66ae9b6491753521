#pragma once

#include "capture/source.h"

/*
 * Measures what a hit of each enum probe_kind costs on this machine, by probing functions of our
 * own with the real programs. The spans have PHASE_CALIBRATION, and attachment 0.
 */
bool probe_costs_measure(struct capture *capture, u32 *costs_ns, struct error *err);
