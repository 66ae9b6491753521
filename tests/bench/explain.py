"""What --explain costs a pool of millisecond phases, and how often it names a planted cause."""

import importlib
import json
import os
import tempfile
from pathlib import Path

from common import PHASETRACE, at_least, at_most, measure, print_table, program

cpu_quota = importlib.import_module("cgroups").cpu_quota
RUNS = int(os.environ.get("EXPLAIN_RUNS", 20))
COST_ROUNDS = 7
COST_RUN_MS = 1500
# The plant, the cause to be found, and a word that has to be in the finding.
PLANTS = [
    ("work", "more-work", "rebuild_index"),
    ("lock", "blocked", "consult_registry"),
    ("sleep", "blocked", "back_off"),
    ("rival", "runqueue", "rival"),
    ("quota", "throttled", "quota"),
    ("faults", "page-faults", "fill_fresh_buffer"),
    ("late", "late-start", "back_off"),
    ("none", "", ""),
]


def is_right(plant: str, cause: str, word: str, *arguments: object) -> bool:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        run = measure(PHASETRACE, "time", "--explain", "-o", report.name, "--cycle", "run_batch",
                      "work", "--", program("planted.c"), plant, 2, 30, *arguments)
        findings = json.loads(Path(report.name).read_text())["findings"]
    if not cause or not findings:
        return not cause and not findings
    first = findings[0]
    return (first["cause"], first["tid"]) == (cause, int(run.stdout.split()[0])) and (
        word in first["text"])


def accuracy() -> None:
    rows = []
    for plant, cause, word in PLANTS:
        with cpu_quota(2000, 10_000) as task_list:
            arguments = [task_list] if plant == "quota" else []
            right = sum(is_right(plant, cause, word, *arguments) for _ in range(RUNS))
        rows.append([plant, right, RUNS, at_least(right / RUNS, 0.95)])
    print_table("--explain: runs whose first finding has the right worker, cause and culprit",
                ["planted", "right", "runs", "target"], rows)


def cost(phase_ms: int) -> None:
    pool = [program("busy_pool.c"), 2, COST_RUN_MS // phase_ms, phase_ms]
    tracer = [PHASETRACE, "time", "-o", os.devnull, "--cycle", "run_batch", "work"]
    modes = {"untraced": pool, "time --cycle": [*tracer, "--", *pool],
             "with --explain": [*tracer, "--explain", "--", *pool]}
    # In turns, so that a slow spell of the host falls on all alike.
    rounds = [{name: float(measure(*command).stdout) for name, command in modes.items()}
              for _ in range(COST_ROUNDS)]
    best = {name: max(figures[name] for figures in rounds) for name in modes}
    lost = {name: 100 * (1 - best[name] / best["untraced"]) for name in modes}
    print_table(f"--explain: throughput of 2 workers with {phase_ms} ms phases",
                ["", "cycles/s", "lost %", "target"],
                [[name, best[name], lost[name], at_most(lost[name], 3)] for name in modes])


if __name__ == "__main__":
    cost(1)
    cost(5)
    accuracy()
