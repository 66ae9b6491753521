"""Runs programs as users other than root."""

import os
import re
from pathlib import Path

NOBODY = 65534
STRANGER = 65533

KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
HAS_UPROBE_MULTI = KERNEL >= (6, 6)
# Debian's and Ubuntu's kernels have levels above 2, at which CAP_PERFMON does not count.
PERF_IS_RESTRICTED = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2

FOR_SAMPLING = ["sys_admin"] if PERF_IS_RESTRICTED else ["bpf", "perfmon"]
FOR_TIMING = FOR_SAMPLING if HAS_UPROBE_MULTI else ["sys_admin"]


def as_user(uid, capabilities=()):
    """The words to put before a command."""
    granted = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups",
            f"--inh-caps={granted}", f"--ambient-caps={granted}", "--"]
