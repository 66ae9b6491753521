"""Control groups of the tests' own."""

import contextlib
import os
from pathlib import Path


def own_cgroups():
    """Our directory in the version 2 hierarchy, and in version 1's for CPUs, as the host has."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    found = {}
    for _, directory, kind, options, *_ in mounts:
        if kind == "cgroup2":
            found["v2"] = Path(directory + paths[""])
        elif kind == "cgroup" and "cpu" in options.split(","):
            found["v1"] = Path(directory + (paths.get("cpu") or paths["cpu,cpuacct"]))
    return found


@contextlib.contextmanager
def cpu_quota(quota_us, period_us):
    """Yields the file through which a thread joins a new cgroup, alone where it can."""
    hierarchies = own_cgroups()
    if "v1" in hierarchies:
        parent, members = hierarchies["v1"], "tasks"
        limits = {"cpu.cfs_period_us": period_us, "cpu.cfs_quota_us": quota_us}
    else:
        parent, members = hierarchies["v2"], "cgroup.procs"
        limits = {"cpu.max": f"{quota_us} {period_us}"}
    group = parent / f"phasetrace-quota-{os.getpid()}"
    group.mkdir()
    try:
        for name, value in limits.items():
            (group / name).write_text(str(value))
        yield group / members
    finally:
        group.rmdir()
