"""Runs make, and the main job of a phasetrace that lives outside the checkout."""

import json
import os
import shutil
import subprocess

from harness import BUILD, ROOT, TIMEOUT, program

# Nothing of the checkout, and nothing of the make that runs the tests.
PLAIN_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def output(*command, **options):
    """What a command prints, on both streams. It must succeed."""
    result = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True,
                            stderr=subprocess.STDOUT, **{"timeout": TIMEOUT, **options})
    assert result.returncode == 0, result.stdout
    return result.stdout


def make(*arguments):
    """Packages the binary under test as it is, even if a source is newer."""
    return output("make", "-C", ROOT, f"BUILD={BUILD}", f"MAKE=make -o {BUILD}/phasetrace",
                  "-o", BUILD / "phasetrace", *arguments,
                  env={**os.environ, "MAKEFLAGS": ""})


def assert_main_job_runs(phasetrace, directory):
    def report(*arguments):
        output(phasetrace, arguments[0], "-o", "report.json", *arguments[1:],
               cwd=directory, env=PLAIN_ENVIRONMENT)
        return json.loads((directory / "report.json").read_text())

    shutil.copy(program("hot_calls.c"), directory)
    (tick,) = report("time", "tick", "--", "./hot_calls", 2, 500)["phases"]
    assert [worker["count"] for worker in tick["workers"]] == [500, 500]

    shutil.copy(program("requests.c"), directory)
    functions = report("sample", "-w", "run.ptr", "--", "./requests", 400)["functions"]
    assert {"main", "compute"} <= {row["function"] for row in functions}
    page = output(phasetrace, "report", "--format", "html", "run.ptr", cwd=directory)
    assert "Chart.js" in page
