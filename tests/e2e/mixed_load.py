"""
mixed_load.py DIRECTORY OPTION...: samples every process while three loads run at once, and prints
the CPU seconds that the kernel charged each. It is meant to be the first in a PID namespace.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from harness import PROGRAMS, TIMEOUT, attached, program


def contained_command(directory):
    """A stripped program in namespaces of its own, at a path that only they have."""
    lower, empty, merged = [directory / name for name in ("lower", "empty", "merged")]
    for path in (lower, empty, merged):
        path.mkdir()
    subprocess.run(["strip", "-o", lower / "contained", program("stack_shapes.c")], check=True)
    script = (f"mount -t overlay overlay -o lowerdir={lower}:{empty} {merged} && "
              f"exec {merged}/contained qsort 1200")
    return ["unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "sh", "-c", script]


def compile_command(directory):
    objects = " ".join(f"{number}.o" for number in range(16))
    (directory / "Makefile").write_text(
        f".PHONY: all\nall: {objects}\n"
        f"%.o:\n\tgcc -O2 -g -D_GNU_SOURCE -c {PROGRAMS}/stack_shapes.c -o $@\n")
    return ["make", "-rs", "-j4", "-C", directory]


def main(directory, *options):
    commands = {"contained": contained_command(Path(directory)),
                "go": [program("go_stacks.go")],
                "compile": compile_command(Path(directory))}
    used = {}
    with attached("sample", "-a", "-o", "/dev/null", *options) as collector:
        loads = {name: subprocess.Popen(command, env={"PATH": os.environ["PATH"]})
                 for name, command in commands.items()}
        for name, load in loads.items():
            _, load.returncode, usage = os.wait4(load.pid, 0)
            assert load.returncode == 0, name
            used[name] = usage.ru_utime + usage.ru_stime
        collector.send_signal(signal.SIGINT)
        assert collector.wait(TIMEOUT) == 0
    print(json.dumps(used))


if __name__ == "__main__":
    main(*sys.argv[1:])
