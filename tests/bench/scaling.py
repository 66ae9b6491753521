"""How the cost of a call changes with the number of phases, and of threads."""

from common import (FLOOR_TARGET, added_ns, at_most, empty_probes, phasetrace_timing, print_table,
                    program)

RUNS = 3
# A pattern for the first so many functions of many_functions.c.
PATTERNS = {1: "step_0000", 10: "step_000*", 1000: "step_0*"}
# Phases that are timed, functions that are called in turn, and threads.
LOADS = [(1, 1, 1), (10, 10, 1), (1000, 1, 1), (1000, 1000, 1), (1, 1, 2), (1, 1, 8), (1, 1, 64)]


def row(phases: int, called: int, threads: int) -> list[object]:
    executable = program("many_functions.c")
    phase = f"{executable}:{PATTERNS[phases]}"
    floor, ours = (min(added_ns([executable, called, threads], tracer) for _ in range(RUNS))
                   for tracer in (empty_probes(phase), phasetrace_timing(phase)))
    return [phases, called, threads, floor, ours, ours / floor, at_most(ours / floor, FLOOR_TARGET)]


if __name__ == "__main__":
    print_table("CPU ns added to a call, as the load grows",
                ["phases", "in use", "threads", "empty probes", "phasetrace", "ratio", "target"],
                [row(*load) for load in LOADS])
