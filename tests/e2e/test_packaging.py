"""What `make install` and `make deb` deliver. Nothing is installed on this machine."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest
import yaml

from harness import PHASETRACE, ROOT, program, run, started, wait_until
from installed import assert_main_job_runs, make, output
from server import Server, serving

pytestmark = [pytest.mark.untimed, pytest.mark.unsanitized("checks the packages")]

ALERTS = ROOT / "packaging/prometheus/alerts.yml"
DAEMONSET = yaml.safe_load((ROOT / "packaging/kubernetes/daemonset.yaml").read_text())
(CONTAINER,) = DAEMONSET["spec"]["template"]["spec"]["containers"]
UNIT = "lib/systemd/system/phasetrace.service"
TOKEN = "a-token-of-some-length"


def files_in(directory):
    return {path.relative_to(directory) for path in directory.rglob("*") if not path.is_dir()}


def commands():
    return re.findall(r"^  (\w+)  ", run("--help").stdout, re.MULTILINE)


def options_of(command):
    """From --usage, which neither the man pages nor the completion read."""
    return set(re.findall(r"\[(--[\w-]+)", run(command, "--usage").stdout))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={directory}")
    return directory


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deb")
    make("deb", f"DEB_DIR={directory}")
    (package,) = directory.iterdir()
    return package


def test_the_version_is_that_of_the_changelog_and_the_package(deb):
    version = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert run("--version").stdout == f"phasetrace {version}\n"
    assert deb.name == f"phasetrace_{version}_amd64.deb"


def test_a_staged_install_works_and_uninstall_takes_only_what_it_brought(tmp_path):
    staged = tmp_path / "staged here"
    root, where = staged / "opt/tools", ["PREFIX=/opt/tools", f"DESTDIR={staged}"]
    make("install", *where)
    assert "ExecStart=/opt/tools/bin/phasetrace " in (root / UNIT).read_text()
    assert_main_job_runs(root / "bin/phasetrace", tmp_path)
    (root / "share/man/man1/other.1").touch()
    make("uninstall", *where)
    assert files_in(staged) == {Path("opt/tools/share/man/man1/other.1")}


def test_the_unpacked_deb_works(deb, tmp_path):
    output("dpkg", "-x", deb, tmp_path / "root")
    assert_main_job_runs(tmp_path / "root/usr/bin/phasetrace", tmp_path)
    assert (tmp_path / "root/usr/share/man/man1/phasetrace.1.gz").exists()
    assert "Chart.js" in (tmp_path / "root/usr/share/doc/phasetrace/copyright").read_text()


def test_the_deb_depends_on_each_library_and_enables_nothing(deb, tmp_path):
    depends = {item.split()[0] for item in output("dpkg", "-f", deb, "Depends").split(",")}
    libraries = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", PHASETRACE))
    owners = output("dpkg", "-S", *(f"*/x86_64-linux-gnu/{library}" for library in libraries))
    assert {line.split(":")[0] for line in owners.splitlines()} == depends
    for entry in output("dpkg", "-c", deb).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root .* \./(usr/.*)?$", entry)
        assert ".wants" not in entry
    output("dpkg", "-e", deb, tmp_path)
    assert not re.search(r"systemctl (enable|start|restart)", (tmp_path / "postinst").read_text())


def test_the_man_pages_are_clean_and_have_every_option(prefix):
    def page(name):
        return output("man", "-M", prefix / "share/man", name, env={**os.environ, "LC_ALL": "C"})

    pages = list((prefix / "share/man/man1").iterdir())
    assert len(pages) == len(commands()) + 1
    assert output("mandoc", "-T", "lint", "-W", "warning", *pages) == ""
    overview = page("phasetrace")
    for command in commands():
        assert f"phasetrace-{command}(1)" in overview
        listed = re.search(r"^OPTIONS$(.*?)^\w", page(f"phasetrace-{command}"), re.M | re.S)[1]
        assert set(re.findall(r"^ {7}(?:-., )?(--[\w-]+)", listed, re.M)) == options_of(command)


def completions(prefix, line, directory=None):
    """What bash offers for a tab at the end of the line."""
    script = """. /usr/share/bash-completion/bash_completion; . "$0"
        COMP_LINE=$1 COMP_POINT=${#1}; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        compopt() { :; }
        _phasetrace phasetrace; echo "${COMPREPLY[*]}" """
    return set(output("bash", "-c", script, prefix / "share/bash-completion/completions/phasetrace",
                      line, *re.split(" ", line.replace("=", " = ")), cwd=directory,
                      env={"PATH": f"{prefix}/bin:/usr/bin:/bin"}).split())


def test_completion_has_every_command_and_option(prefix):
    assert completions(prefix, "phasetrace ") == {*commands(), "--help", "--version"}
    for command in commands():
        assert completions(prefix, f"phasetrace {command} -") == options_of(command)


@pytest.mark.parametrize("line, offered", [
    ("report --format p", {"pprof", "perfetto"}),
    ("diff --format=j", {"json"}),
    ("list --format ", {"text", "json"}),
    ("jvm --detail ", {"info", "debug", "trace"}),
    ("report ru", {"run.ptr", "runs"}),
    ("sample -w ru", {"run.ptr", "runs"}),
    ("serve --record-dir ru", {"runs"}),
    ("time --counters ru", set()),
    ("time ru", set()),
    ("time malloc -- sha256s", {"sha256sum"}),
])
def test_completion_of_values(prefix, tmp_path, line, offered):
    (tmp_path / "run.ptr").touch()
    (tmp_path / "runs").mkdir()
    assert completions(prefix, f"phasetrace {line}", tmp_path) == offered


def test_systemd_accepts_the_unit_and_finds_it_hardened(prefix):
    manuals = {**os.environ, "MANPATH": str(prefix / "share/man")}
    assert "phasetrace" not in output("systemd-analyze", "verify", prefix / UNIT, env=manuals)
    output("systemd-analyze", "security", "--offline=true", "--threshold=45", prefix / UNIT)


def as_the_unit(prefix, directory):
    """Returns setpriv's options, the capabilities, and phasetrace's arguments."""
    settings = dict(re.findall(r"^(\w+)=(.*)", (prefix / UNIT).read_text(), re.MULTILINE))
    assert settings["AmbientCapabilities"] == settings["CapabilityBoundingSet"]
    variables = dict([settings["Environment"].split("=")], STATE_DIRECTORY=str(directory))
    line = re.sub(r"\$\{?(\w+)\}?", lambda name: variables[name[1]], settings["ExecStart"])
    return (["--reuid=61999", "--regid=61999", "--clear-groups"],
            settings["AmbientCapabilities"].replace("CAP_", "").split(), shlex.split(line)[1:])


def as_the_daemonset(prefix, directory):
    (directory / "token").write_text(TOKEN)
    mounts = "|".join(mount["mountPath"] for mount in CONTAINER["volumeMounts"])
    return ([], CONTAINER["securityContext"]["capabilities"]["add"],
            [re.sub(mounts, str(directory), word) for word in CONTAINER["args"]
             if not word.startswith("--listen")])


@pytest.mark.parametrize("deployment", [as_the_unit, as_the_daemonset])
def test_a_deployment_may_trace_another_user(deployment, prefix, stage, public):
    """With its arguments, user and capabilities, on a host that is a PID namespace of ours."""
    user, capabilities, arguments = deployment(prefix, public)
    granted = ",".join(["-all", *(f"+{name.lower()}" for name in capabilities)])
    setpriv = ["setpriv", *user, "--no-new-privs",
               *(f"--{kind}={granted}" for kind in ("inh-caps", "ambient-caps", "bounding-set"))]
    host, private = stage.namespace(), public / "private"
    private.write_bytes(program("requests.c").read_bytes())
    os.chown(private, 65534, 65534)
    private.chmod(0o700)
    stage.launch(started, "setpriv", "--reuid=65534", private, 10**9, inside=host)
    collector = stage.launch(started, *setpriv, public / "phasetrace", *arguments, "-F", 499,
                             "private:compute", "--listen=127.0.0.1:0", inside=host)
    server = Server(collector)
    wanted = [rb'phase_duration_seconds_count\{phase="compute",process="private"\} [1-9]',
              rb'samples_total\{process="private"\} [1-9]\d\d']
    wait_until(lambda: all(
        re.search(pattern, server.get("/metrics", Authorization=f"Bearer {TOKEN}")[1])
        for pattern in wanted))
    assert server.get(CONTAINER["livenessProbe"]["httpGet"]["path"]) == (200, b"ok\n")
    collector.send_signal(signal.SIGUSR1)
    stacks = run("report", "--format", "folded", server.next_recording()).stdout
    assert re.search(r"^private;.*;main;.*compute;.*do_syscall_64", stacks, re.MULTILINE), stacks


def test_the_daemonset_agrees_with_itself():
    template = DAEMONSET["spec"]["template"]
    assert DAEMONSET["spec"]["selector"]["matchLabels"] == template["metadata"]["labels"]
    assert template["spec"]["hostPID"] is True
    assert ({mount["name"] for mount in CONTAINER["volumeMounts"]} ==
            {volume["name"] for volume in template["spec"]["volumes"]})
    assert f"--listen=0.0.0.0:{CONTAINER['ports'][0]['containerPort']}" in CONTAINER["args"]


def test_each_alert_fires_when_it_should():
    tests = ALERTS.with_suffix(".test.yml")
    output("promtool", "check", "rules", ALERTS)
    output("promtool", "test", "rules", tests)
    assert (re.findall(r"- alert: (\w+)", ALERTS.read_text()) ==
            re.findall(r"alertname: (\w+)", tests.read_text()))


def test_the_alerts_use_only_metrics_that_serve_exports():
    with started("cat") as target, serving("-p", target.pid) as server:
        families = re.findall(r"^# TYPE (\w+) (\w+)", server.get("/metrics")[1].decode(), re.M)
    exported = {name + suffix for name, kind in families
                for suffix in (["_bucket", "_sum", "_count"] if kind == "histogram" else [""])}
    used = set(re.findall(r"phasetrace_\w+", ALERTS.read_text()))
    assert used and used <= exported
