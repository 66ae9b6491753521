"""`serve`, as Prometheus, pprof and a person at the flight recorder see it."""

import contextlib
import json
import os
import re
import signal
import socket
import stat
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness import program, report_of, run, started, wait_until
from jdks import DEBIAN
from server import serving

TOKEN = "a-token-that-is-long-enough"


@contextlib.contextmanager
def service(*arguments, **options):
    """A server on tests/programs/service.c, and a function that has that make requests."""
    with started(program("service.c")) as target:
        assert target.stdout.readline() == "ready\n"

        def request(count, microseconds, name="request"):
            print(count, microseconds, name, file=target.stdin, flush=True)
            return [int(ns) for ns in target.stdout.readline().split()]

        with serving("--budget", "off", "-p", target.pid, *arguments, **options) as server:
            yield server, request


@contextlib.contextmanager
def prometheus(folder, servers):
    """Yields a function that asks it a PromQL query."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    targets = [f"127.0.0.1:{server.port}" for server in servers]
    (folder / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "500ms"},
        "scrape_configs": [{"job_name": "phasetrace", "static_configs": [{"targets": targets}]}],
    }))

    def ask(query):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        with contextlib.suppress(OSError), urllib.request.urlopen(url) as response:
            return next((float(row["value"][1]) for row in json.load(response)["data"]["result"]),
                        None)

    with started("prometheus", f"--config.file={folder}/prometheus.yml",
                 f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}",
                 stderr=subprocess.DEVNULL):
        yield ask


def test_prometheus_gets_counts_and_p99_over_two_collectors(tmp_path):
    with service("handle") as (first, ask_first), service("handle") as (second, ask_second):
        with prometheus(tmp_path, [first, second]) as ask:
            durations = sorted(ask_first(300, 100) + ask_second(190, 100) + ask_second(10, 25_000))
            name = "phasetrace_phase_duration_seconds"
            wait_until(lambda: ask(f"sum({name}_count{{phase='handle'}})") == 500)
            p99 = ask(f"histogram_quantile(0.99, sum by (le) ({name}_bucket))")
            # Bounds are at most 1.67 apart.
            assert 1 / 1.7 < p99 * 1e9 / durations[494] < 1.7
            assert ask(f"sum({name}_sum)") * 1e9 == pytest.approx(sum(durations), rel=0.1)
            assert ask("sum(phasetrace_phase_state_seconds_total)") == pytest.approx(
                ask(f"sum({name}_sum)"))


def test_promtool_accepts_the_metrics_whatever_the_names():
    with service("handle,name=arg1") as (server, request):
        request(1, 1, 'a"b\\c\x1b{}')
        wait_until(lambda: server.total("phasetrace_phase_duration_seconds_count") == 1)
        text = server.get("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    assert b'phase="a\\"b\\\\c\\\\x1b{}"' in text


def test_labels_are_bounded_and_nothing_is_lost():
    with service("handle,name=arg1") as (server, request):
        for number in range(300):
            request(1, 1, f"kind-{number}")
        wait_until(lambda: server.total("phasetrace_phase_duration_seconds_count") == 300)
        counts = {key: value for key, value in server.metrics().items() if "seconds_count" in key}
    assert len(counts) == 201
    assert counts['phasetrace_phase_duration_seconds_count{phase="other",process="other"}'] == 100


def test_cycles_and_their_imbalance_are_exported():
    command = f"{program('batches.c')} 4 >/dev/null; read line"
    with serving("--cycle", "run_batch", "work", "--", "sh", "-c", command) as server:
        wait_until(lambda: server.total("phasetrace_cycle_duration_seconds_count") == 4)
        assert server.total("phasetrace_cycle_imbalance_seconds_total") > 0
        assert server.total("phasetrace_phase_imbalance_ratio") > 1
        server.process.communicate("bye\n")
        assert server.process.returncode == 0


def test_pprof_pulls_a_profile_and_the_page_shows_the_window():
    with started("md5sum", "/dev/zero") as target, serving("-F", 199, "-p", target.pid) as server:
        traces = subprocess.run(
            ["go", "tool", "pprof", "-traces", "-symbolize=none",
             f"{server.url}/debug/pprof/profile?seconds=1"], check=True, capture_output=True,
            text=True, env={**os.environ, "PPROF_TMPDIR": "/tmp"})
        os.unlink(re.search(r"Saved profile in (\S+)", traces.stderr)[1])
        status, page = server.get("/")
    assert "Duration: 1s" in traces.stdout and "__libc_start_main" in traces.stdout
    assert status == 200 and b"<html" in page and b"md5sum" in page


def test_requests_can_only_read():
    with service() as (server, _):
        assert server.get("/healthz") == (200, b"ok\n")
        assert server.get("/metrics", Host="localhost:1")[0] == 200
        assert server.get("/metrics", Host="rebound.example")[0] == 403
        assert server.get("/metrics", Host="127.0.0.1.example")[0] == 403
        assert server.get("/metrics", "POST")[0] == 405
        assert server.get("/report.html")[0] == 404
        assert server.get("/debug/pprof/profile?seconds=61")[0] == 400
        assert server.get("/healthz", Padding="x" * 20_000)[0] == 431
        with open(f"/proc/{server.process.pid}/status") as status:
            permitted = int(re.search(r"CapPrm:\s*(\w+)", status.read())[1], 16)
        cap_setuid, cap_net_admin, cap_sys_module = 7, 12, 16
        assert not permitted & (1 << cap_setuid | 1 << cap_net_admin | 1 << cap_sys_module)


def test_connections_are_bounded_and_the_server_recovers():
    with service() as (server, _), contextlib.ExitStack() as held:
        for _ in range(48):
            held.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        folder = Path(f"/proc/{server.process.pid}/fd")

        def sockets():
            return sum(path.is_socket() for path in folder.iterdir())

        wait_until(lambda: sockets() >= 33)
        assert sockets() <= 34
        held.close()
        assert server.get("/healthz")[0] == 200


def test_a_token_guards_all_but_the_health_check(tmp_path):
    (tmp_path / "token").write_text(f" {TOKEN}\r\n")
    with service("--token-file", tmp_path / "token") as (server, _):
        assert server.get("/healthz")[0] == 200
        assert server.get("/metrics")[0] == 401
        assert server.get("/metrics", Authorization=f"Bearer {TOKEN[:-1]}")[0] == 401
        assert server.get("/metrics", Authorization=f"Bearer {TOKEN}")[0] == 200


def test_another_address_is_refused_without_a_token():
    assert "token" in run("serve", "--listen", "0.0.0.0:0", "--", "true", status=1).stderr


def test_a_slow_call_triggers_a_recording_of_the_seconds_before_it(tmp_path):
    folder = tmp_path / "recordings"
    with service("handle,slow=400ms", "--record-dir", folder,
                 env={"SUDO_UID": "1234", "SUDO_GID": "1234"}) as (server, request):
        request(100, 20_000)
        request(1, 450_000)
        path = server.next_recording()
    report = report_of(path)
    assert report["phases"][0]["count"] == 101
    assert report["slow_calls"][-1]["start_ns"] > 2e9
    assert any("because handle took" in note for note in report["quality"]["notes"])
    assert (stat.S_IMODE(os.stat(path).st_mode), os.stat(path).st_uid) == (0o600, 1234)


def test_a_signal_writes_the_window_and_old_files_rotate(tmp_path):
    (tmp_path / "notes.txt").write_text("not ours")
    with service("handle", "--window", "2s", "--record-dir", tmp_path,
                 "--disk-budget", "1") as (server, request):
        request(7, 1)
        server.process.send_signal(signal.SIGUSR1)
        first = server.next_recording()
        assert report_of(first)["phases"][0]["count"] == 7
        # This is the one thing that only time can do.
        time.sleep(2.5)
        request(3, 1)
        server.process.send_signal(signal.SIGUSR1)
        second = server.next_recording()
    assert report_of(second)["phases"][0]["count"] == 3
    assert sorted(os.listdir(tmp_path)) == ["notes.txt", os.path.basename(second)]


def test_a_jvm_that_starts_later_is_picked_up_and_its_pause_is_a_trigger(tmp_path):
    java = " ".join(map(str, DEBIAN.java("Stalls", "list", flags=["-XX:+UseG1GC", "-Xmn64m"])))
    with started("sh", "-c", f"read line; {java}; read line") as shell:
        with serving("-p", shell.pid, "--slow-pause", "1ms", "--record-dir", tmp_path) as server:
            print("go", file=shell.stdin, flush=True)
            assert shell.stdout.readline() == "ready\n"
            wait_until(lambda: server.total("phasetrace_jvms") == 1)
            print("go", file=shell.stdin, flush=True)
            path = server.next_recording()
            wait_until(lambda: server.total("phasetrace_jvm_gc_pause_seconds_count") >= 12)
    rows = report_of(path)["cycles"][0]["rows"]
    assert "Object Copy" in [row["name"] for row in rows]
