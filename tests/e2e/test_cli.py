"""Exit statuses, errors and help."""

import os
import pty
import signal
import subprocess

import pytest

from harness import PHASETRACE, program, run, started, trace

pytestmark = pytest.mark.untimed


def only_line(result):
    (line,) = result.stderr.splitlines()
    assert line.startswith("phasetrace")
    return line


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -TERM $$", 143)])
@pytest.mark.parametrize("mode", [["sample"], ["time", "libc:malloc"]])
def test_the_exit_status_is_the_commands(mode, script, status):
    run(*mode, "--", "sh", "-c", script, status=status)


def test_a_misspelt_name_lists_near_matches_before_the_command_runs():
    result = run("time", "run_bacth", "--", program("batches.c"), 1, status=1)
    assert "run_batch" in only_line(result)
    assert result.stdout == ""


def test_a_name_that_no_descendant_has_fails_at_the_end():
    result = run("time", "run_bacth", "--", "sh", "-c", f"{program('batches.c')} 1; true", status=1)
    assert "run_batch" in only_line(result)


def test_a_misspelt_name_in_a_running_process():
    with started(program("hot_calls.c"), 1, 1, "wait") as target:
        target.stdout.readline()
        assert "tick" in only_line(run("time", "tikc", "-p", target.pid, status=1))


def test_a_dead_pid():
    with subprocess.Popen(["true"]) as gone:
        gone.wait()
    assert str(gone.pid) in only_line(run("sample", "-p", gone.pid, status=1))


def test_a_command_that_does_not_exist():
    assert "no-such-program" in only_line(run("time", "f", "--", "no-such-program", status=127))


def test_missing_privileges(public):
    result = subprocess.run([public / "phasetrace", "sample", "--", "true"],
                            capture_output=True, text=True, user=65534, cwd=public)
    assert result.returncode == 1
    assert "sudo" in only_line(result)


@pytest.mark.parametrize("arguments, word", [
    (["time", "f"], "-p PID"),
    (["time", "--", "true"], "phase"),
    (["time", "f", "-a", "--", "true"], "more than one"),
    (["sample", "-d", "soon", "--", "true"], "10s"),
    (["sample", "-F", "0", "--", "true"], "-F"),
    (["sample", "--buffer-size", "big", "--", "true"], "64K"),
    (["time", "f", "--budget", "lots", "--", "true"], "5%"),
    (["tiem"], "--help"),
    (["time", "--expalin", "f", "--", "true"], "did you mean --explain?"),
    (["report", "--fromat=json", "run.ptr"], "did you mean --format"),
    (["time", "deflate", "pigz", "-kf", "big"], "'k'; `phasetrace time --help`"),
    (["sample", "-d"], "requires an argument"),
    (["sample", "ls"], "`-- ls`"),
    (["sample", "812"], "`-p 812`"),
    (["sample", "-o", "run.ptr", "--", "true"], "-w"),
    (["sample", "-o", "flames.svg", "--", "true"], ".html"),
    (["doctor", "now"], "without arguments"),
])
def test_usage_errors_name_the_remedy(arguments, word):
    assert word in only_line(run(*arguments, status=2))


@pytest.mark.parametrize("command", [[], ["time"], ["sample"], ["report"]])
def test_help_has_examples(command):
    assert "  phasetrace " in run(*command, "--help").stdout.split("Examples:")[1]


def test_help_can_be_asked_for_in_the_usual_ways():
    assert run("help", "time").stdout == run("time", "-h").stdout == run("time", "--help").stdout


def test_a_duration_ends_the_tracing_but_not_the_command(tmp_path):
    with started(PHASETRACE, "time", "tick", "-d", "0.3s", "-o", tmp_path / "out.json", "--",
                 program("hot_calls.c"), 1, 10, "wait") as collector:
        assert "waiting for the command" in collector.stderr.readline()
        output, _ = collector.communicate("go\nbye\n")
    assert (collector.returncode, output) == (0, "ready\ndone\n")
    assert '"tick"' in (tmp_path / "out.json").read_text()


def test_an_interrupt_reaches_the_command_and_prints_the_report():
    with started(PHASETRACE, "time", "tick", "--", program("hot_calls.c"), 1, 1234,
                 "wait") as collector:
        print("go", file=collector.stdin, flush=True)
        assert [collector.stdout.readline() for _ in range(2)] == ["ready\n", "done\n"]
        collector.send_signal(signal.SIGTERM)
        assert collector.wait() == 128 + signal.SIGTERM
        assert "1234" in collector.stdout.read().replace(",", "")


def test_progress_shows_on_a_terminal_only():
    assert trace("sample", "--", "sleep", "0.4").stderr == ""
    pid, terminal = pty.fork()
    if not pid:
        os.execve(PHASETRACE, [PHASETRACE, "sample", "--", "head", "-n1"], {"TERM": "xterm"})
    seen = b""
    while b"phasetrace: 0 s" not in seen and b"phasetrace: 1 s" not in seen:
        seen += os.read(terminal, 4096)
    os.write(terminal, b"\n")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)
