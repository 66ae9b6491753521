"""`phasetrace doctor` on this host, and on one with each thing taken away."""

import re
import subprocess
from pathlib import Path

import pytest

import harness
from unprivileged import FOR_TIMING, HAS_UPROBE_MULTI, NOBODY, PERF_IS_RESTRICTED, as_user

ESSENTIALS = ["privileges", "/proc", "BTF", "lockdown", "BPF programs", "perf events", "uprobes"]


def examine(*prefix, program=harness.PHASETRACE):
    """Returns the exit status, and each subject's verdict and text."""
    result = subprocess.run([*prefix, program, "doctor"], capture_output=True, text=True,
                            timeout=harness.TIMEOUT)
    assert result.stderr == ""
    rows = re.findall(r"^(ok|limited|BROKEN|unknown) +(.{14}) (.*)", result.stdout, re.MULTILINE)
    return result.returncode, {subject.strip(): (verdict, text) for verdict, subject, text in rows}


def having(findings, wanted):
    return {subject for subject, (verdict, _) in findings.items() if verdict == wanted}


def after_mounting(arguments):
    return ["unshare", "--mount", "sh", "-c", f'mount {arguments} && exec "$@"', "sh"]


@pytest.mark.vm
def test_root_can_do_the_main_job_and_the_rest_is_as_the_kernel_says():
    status, findings = examine()
    working = having(findings, "ok")
    assert status == 0
    assert working >= {*ESSENTIALS, "ptrace", "other users", "deleted files", "kallsyms"}
    assert ("uprobe_multi" in working) == HAS_UPROBE_MULTI
    cycles = harness.run("sample", "-e", "cycles", "--", "true", status=None)
    assert ("PMU" in working) == (cycles.returncode == 0)
    rate = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    assert ("sample rate" in working) == (rate >= 10000)


@pytest.mark.unsanitized("LeakSanitizer cannot run under strace")
def test_a_seccomp_filter_of_our_own_does_not_change_the_verdict_on_the_trampoline():
    filtered = ["strace", "-f", "--seccomp-bpf", "--trace=mount", "-o", "/dev/null"]
    assert examine(*filtered)[1]["trampoline"] == examine()[1]["trampoline"]


def test_without_privileges_it_still_checks_what_it_can(public):
    status, findings = examine(*as_user(NOBODY), program=public / "phasetrace")
    assert status == 1
    assert having(findings, "BROKEN") == {"privileges"}
    assert "sudo" in findings["privileges"][1]
    assert having(findings, "ok") >= {"/proc", "BTF", "ptrace"}
    assert having(findings, "unknown") >= {"BPF programs", "uprobes", "perf events"}
    assert "CAP_SYS_PTRACE" in findings["other users"][1]
    assert "CAP_CHECKPOINT_RESTORE" in findings["deleted files"][1]


@pytest.mark.vm
def test_it_names_what_bpf_and_perfmon_alone_leave_out(public):
    status, findings = examine(*as_user(NOBODY, ["bpf", "perfmon"]), program=public / "phasetrace")
    broken = having(findings, "BROKEN")
    assert status == (FOR_TIMING == ["sys_admin"])
    assert ("perf events" in broken) == PERF_IS_RESTRICTED
    assert ("uprobes" in broken) == (not HAS_UPROBE_MULTI)
    assert all("CAP_SYS_ADMIN" in findings[subject][1] for subject in broken)


@pytest.mark.parametrize("prefix, subject, verdict, remedy", [
    (["unshare", "--pid", "--fork"], "/proc", "BROKEN", "--mount-proc"),
    (["unshare", "--time", "--monotonic=5", "--fork"], "clock", "BROKEN", "outside"),
    (["unshare", "--map-root-user"], "lockdown", "BROKEN", "user namespace"),
    (after_mounting("-t tmpfs none /sys/kernel/btf"), "BTF", "BROKEN", "CONFIG_DEBUG_INFO_BTF"),
    (after_mounting("--bind /dev/null /proc/kallsyms"), "kallsyms", "limited", "CAP_SYSLOG"),
    (["prlimit", "--nofile=1024", "setpriv", "--bounding-set=-sys_resource"],
     "descriptors", "limited", "ulimit -Hn"),
    pytest.param(["strace", "-f", "-o", "/dev/null"], "ptrace", "limited", "debugger",
                 marks=pytest.mark.unsanitized("LeakSanitizer cannot run under strace")),
], ids=["proc", "clock", "user-namespace", "btf", "kallsyms", "descriptors", "ptrace"])
def test_a_missing_thing_is_named_with_its_remedy(prefix, subject, verdict, remedy):
    status, findings = examine(*prefix)
    assert findings[subject][0] == verdict
    assert remedy in findings[subject][1]
    assert having(findings, "BROKEN") <= {subject}
    assert status == (verdict == "BROKEN")
