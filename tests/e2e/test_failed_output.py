"""A full disk or a closed pipe gives one line that says so, in every format."""

import os
import signal

import pytest

import harness
from server import serving
from stage import actor, words

pytestmark = pytest.mark.untimed

FORMATS = ["text", "json", "folded", "html", "pprof", "jfr", "perfetto", "csv", "jsonl"]
each_format = pytest.mark.parametrize("format_", FORMATS)
LIVE = ["time", "--sample", "work"]
SCRIPT = words("work 3000 spin 20")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def outcome(*arguments, **options):
    with harness.started(harness.PHASETRACE, *arguments, **options) as process:
        stderr = process.communicate(timeout=harness.TIMEOUT)[1]
        return process.returncode, stderr.splitlines()


@each_format
def test_a_report_on_a_full_disk(invented_run, format_):
    assert outcome("report", "--format", format_, "-o", "/dev/full", invented_run.path) == (
        1, ["phasetrace: cannot write the report to /dev/full: No space left on device"])


@each_format
def test_a_report_into_a_closed_pipe_ends_as_any_filter_does(invented_run, closed_pipe, format_):
    assert outcome("report", "--format", format_, invented_run.path,
                   stdout=closed_pipe) == (-signal.SIGPIPE, [])


@each_format
def test_a_live_run_into_a_closed_pipe_keeps_its_recording(tmp_path, closed_pipe, format_):
    recording = tmp_path / "run.ptr"
    assert outcome(*LIVE, "--format", format_, "-w", recording, "--", actor(), *SCRIPT,
                   stdout=closed_pipe) == (
        1, ["phasetrace: cannot write the report to standard output: Broken pipe"])
    assert harness.trace("report", recording).phase("work")["count"] == 3000


def test_a_stream_whose_reader_has_gone_ends_the_run(stage, closed_pipe):
    target = stage.actor("pause")
    status, said = outcome("time", "work", "--format", "jsonl", "-p", target.pid,
                           stdout=closed_pipe)
    assert status == 1 and said[-1].endswith("Broken pipe")
    target.finish()


def test_serve_outlasts_a_full_disk(stage):
    inside, disk = stage.namespace(), stage.directory
    inside.run("mount", "-t", "tmpfs", "-o", "size=64k", "small", disk)
    inside.run("fallocate", "--length", "64k", disk / "filler")
    target = stage.actor("pause", inside=inside)
    server = stage.launch(serving, "work", "-p", target.own_pid, "--record-dir", disk,
                          inside=inside)
    server.process.send_signal(signal.SIGUSR1)
    assert "No space left on device" in server.process.stderr.readline()
    assert server.total("phasetrace_recording_failures_total") == 1
    inside.run("rm", disk / "filler")
    server.process.send_signal(signal.SIGUSR1)
    written = server.next_recording()
    assert os.listdir(f"/proc/{inside.init}/root{disk}") == [os.path.basename(written)]
