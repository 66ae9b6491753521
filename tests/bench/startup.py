"""The time and memory that it takes to start timing, and to stop."""

import signal
import time

from common import (FUNCLATENCY, PHASETRACE, Usage, at_most, attached, fastest, latency_script,
                    print_table, program, started)

RUNS = 5
START_TARGET = 0.5  # Of bpftrace's.
MANY_FUNCTIONS = 2500
ATTACH_TARGET_S = 2
DETACH_TARGET_S = 1


def funclatency(function: str) -> Usage:
    """It starts no command, so this is a run of one second, less that second."""
    usage = fastest(RUNS, FUNCLATENCY, "-d", 1, function)
    usage.wall_s -= 1
    return usage


def one_function() -> None:
    executable = program("hot_calls.c")
    command = [executable, 1, 1]
    ours = fastest(RUNS, PHASETRACE, "time", "tick", "--", *command)
    bpftrace = fastest(RUNS, "bpftrace", "-e", latency_script(executable, "tick"),
                       "-c", " ".join(map(str, command)))
    bcc = funclatency(f"{executable}:tick")
    wall, memory = ours.wall_s / bpftrace.wall_s, ours.peak_mb / bpftrace.peak_mb
    print_table(
        "Timing one function of a trivial command",
        ["", "phasetrace", "bpftrace", "funclatency", "to bpftrace", "target"],
        [["wall ms", ours.wall_s * 1e3, bpftrace.wall_s * 1e3, bcc.wall_s * 1e3,
          wall, at_most(wall, START_TARGET)],
         ["peak MB", ours.peak_mb, bpftrace.peak_mb, bcc.peak_mb,
          memory, at_most(memory, START_TARGET)]])


def attach_and_detach() -> tuple[float, float]:
    """Seconds until it says that it traces, and from Ctrl-C until it has reported and gone."""
    with started(program("many_functions.c"), MANY_FUNCTIONS, 1) as target:
        start = time.monotonic()
        with attached("time", "step_*", "-p", target.pid) as collector:
            tracing = time.monotonic()
            collector.send_signal(signal.SIGINT)
            collector.communicate()
            return tracing - start, time.monotonic() - tracing


def many_functions() -> None:
    runs = [attach_and_detach() for _ in range(RUNS)]
    attach, detach = min(run[0] for run in runs), min(run[1] for run in runs)
    print_table(f"Timing {MANY_FUNCTIONS:,} functions of a running process", ["", "s", "target"],
                [["attach", attach, at_most(attach, ATTACH_TARGET_S)],
                 ["detach", detach, at_most(detach, DETACH_TARGET_S)]])


if __name__ == "__main__":
    one_function()
    many_functions()
