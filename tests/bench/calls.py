"""Time added to a call of real library functions: phasetrace, its peers, and empty probes."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import (COPIES, FLOOR_TARGET, added_ns, at_most, bpftrace_timing, empty_probes,
                    funclatency_timing, measure, own_copy, phasetrace_timing, print_table, program)

OWN_COPIES = f"-Wl,--disable-new-dtags,-rpath,{COPIES}"


@dataclass
class Language:
    name: str
    source: str
    flags: list[str]
    target: float  # Of bpftrace's cost.


# From C++20 on, a program has its own copies of std::string's functions.
CXX_FLAGS = ["-std=gnu++17", "-fno-inline", OWN_COPIES, "-ltinyxml2"]
C_FLAGS = ["-fno-builtin", OWN_COPIES, "-lm", "-lz", "-lsqlite3", "-llzma", "-lzstd", "-lgmp",
           "-luuid", "-lexpat", "-lyaml"]
LANGUAGES = [
    Language("C", "library_calls.c", C_FLAGS, 1 / 3),
    Language("C with no trampoline", "library_calls.c",
             [*C_FLAGS, "-Wl,--undefined=backtrace"], 1),
    Language("C++", "cxx_calls.cc", CXX_FLAGS, 1),
    Language("Go", "go_calls.go", [], 1),
]


def private_copy(executable: Path, library: str) -> Path:
    return executable if library == executable.name else own_copy(library)


def short_name(symbol: str) -> str:
    name = measure("c++filt", "--no-params", symbol).stdout.strip()
    return re.sub(r"<char.* >|__cxx11::", "", name)


def mean_of(rows: Iterable[list[float]]) -> list[float]:
    return [geometric_mean(column) for column in zip(*rows)]


def run(language: Language) -> None:
    executable = program(language.source, *language.flags)
    cases = [line.split() for line in measure(executable).stdout.splitlines()]
    files = {library: private_copy(executable, library) for library, _ in cases}
    costs = {}
    by_library = defaultdict(list)
    for library, symbol in cases:
        phase = f"{files[library]}:{symbol}"
        tracers = [empty_probes(phase), phasetrace_timing(phase),
                   bpftrace_timing(files[library], symbol),
                   funclatency_timing(files[library], symbol)]
        costs[short_name(symbol)] = [added_ns([executable, symbol], tracer) for tracer in tracers]
        by_library[library].append(costs[short_name(symbol)])
    floor, ours, bpftrace, funclatency = mean_of(costs.values())
    if len(by_library) > 1:
        costs |= {f"mean in {library}": mean_of(rows) for library, rows in by_library.items()}
    costs["geometric mean"] = [floor, ours, bpftrace, funclatency]
    print_table(
        f"{language.name}: ns added to a call",
        ["function", "empty probes", "phasetrace", "bpftrace", "funclatency", "to empty",
         "to bpftrace", "to funclatency"],
        [*([name, *row, row[1] / row[0], row[1] / row[2], row[1] / row[3]]
           for name, row in costs.items()),
         ["target", "", "", "", "", at_most(ours / floor, FLOOR_TARGET),
          at_most(ours / bpftrace, language.target)]])


if __name__ == "__main__":
    for each in LANGUAGES:
        if each.name in sys.argv[1:] or not sys.argv[1:]:
            run(each)
