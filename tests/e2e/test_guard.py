"""The overhead guard, on processes that phasetrace did not start."""

import json
import signal

from harness import attached, program, started, trace


def trace_running(tmp_path, command, *arguments):
    """Returns the phases by name, and what the target printed."""
    report = tmp_path / "report.json"
    with started(*command) as target:
        assert target.stdout.readline() == "ready\n"
        with attached("time", "-o", report, "-p", target.pid, *arguments) as collector:
            output, _ = target.communicate("go\nbye\n")
            assert (target.returncode, collector.wait()) == (0, 0)
    return {phase["name"]: phase for phase in json.loads(report.read_text())["phases"]}, output


def test_a_hot_phase_is_sliced_and_the_others_stay_exact(tmp_path):
    phases, rounds = trace_running(tmp_path, [program("strlen_loop.c"), 1.5],
                                   "libc:strlen", "run_round")
    assert 0 < phases["strlen"]["coverage"] < 0.5
    assert 0 < phases["strlen"]["count"] < int(rounds) * 200_000
    assert (phases["run_round"]["count"], phases["run_round"]["coverage"]) == (int(rounds), 1)


def test_a_short_burst_is_exact(tmp_path):
    phases, _ = trace_running(tmp_path, [program("hot_calls.c"), 2, 500, "wait"], "tick")
    assert (phases["tick"]["count"], phases["tick"]["coverage"]) == (1000, 1)


def test_the_budget_can_be_lifted(tmp_path):
    phases, _ = trace_running(tmp_path, [program("hot_calls.c"), 2, 100_000, "wait"],
                              "--budget", "off", "tick")
    assert (phases["tick"]["count"], phases["tick"]["coverage"]) == (200_000, 1)


def test_a_command_can_be_given_a_budget():
    tick = trace("time", "--budget", "2%", "tick", "--",
                 program("hot_calls.c"), 1, 200_000_000).phase("tick")
    assert 0 < tick["count"] < 200_000_000 and tick["coverage"] < 1


def test_ctrl_c_prints_the_report_and_leaves_the_target_running():
    with started(program("hot_calls.c"), 2, 500, "wait") as target:
        assert target.stdout.readline() == "ready\n"
        with attached("time", "--format", "json", "tick", "-p", target.pid) as collector:
            print("go", file=target.stdin, flush=True)
            assert target.stdout.readline() == "done\n"
            collector.send_signal(signal.SIGINT)
            report, _ = collector.communicate()
        assert collector.returncode == 0
        assert json.loads(report)["phases"][0]["count"] == 1000
        target.communicate("bye\n")
        assert target.returncode == 0
