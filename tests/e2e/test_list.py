"""`phasetrace list` agrees with binutils, and runs nothing."""

import json
import os
import subprocess

import pytest

from harness import output_of, program, run, started

pytestmark = pytest.mark.untimed


def listed(*arguments):
    return json.loads(run("list", "--format", "json", *arguments).stdout)


def test_every_function_that_nm_knows_is_listed():
    path = program("operands.c")
    symbols = output_of("nm", path)
    expected = {(fields[2], int(fields[0], 16)) for fields in map(str.split, symbols.splitlines())
                if fields[1] in "tT"}
    assert {(row["name"], row["address"]) for row in listed(path)["functions"]} == expected


def test_a_function_has_its_sites_and_cost():
    (row,) = listed("run_job", program("operands.c"))["functions"]
    assert {site["role"] for site in row["sites"]} == {"enter", "exit"}
    assert row["cost_ns"] >= 500
    assert "run_job:  enter +" in run("list", "run_job", program("operands.c")).stdout


def test_usdt_probes():
    for pattern in ["usdt:app:job*", "job*"]:
        rows = listed(pattern, program("operands.c"))["usdt"]
        assert [(row["name"], len(row["arguments"].split()), row["semaphore"]) for row in rows] == [
            ("job__begin", 4, True), ("job__end", 2, True)]


def test_a_command_has_its_libraries_and_is_not_run(tmp_path):
    (row,) = listed("libc:fopen", "--", "touch", tmp_path / "made")["functions"]
    assert os.path.basename(row["object"]) == "libc.so.6"
    assert not (tmp_path / "made").exists()


def test_a_running_process():
    with started("cat") as process:
        process.stdin.write("ready\n")
        process.stdin.flush()
        process.stdout.readline()
        assert listed("libc:fopen", "-p", process.pid) == listed("libc:fopen", "--", "cat")


def test_a_stack_hazard_is_named():
    assert listed("main", "--", program("cpp_names.cc"))["stack_hazard"]
    assert listed("main", "--", program("clones.c"))["stack_hazard"] is None


def test_bad_input_gets_one_line(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for arguments, status, words in [
        ([tmp_path / "fifo"], 1, "not a regular file"),
        ([tmp_path / "absent"], 1, "No such file"),
        ([__file__], 1, "not an ELF file"),
        (["--", "no-such-command"], 1, "no command"),
        (["run_jbo", program("operands.c")], 1, "did you mean run_job"),
        ([], 2, "one target"),
    ]:
        (line,) = run("list", *arguments, status=status).stderr.splitlines()
        assert words in line


def test_a_hostile_name_stays_text(tmp_path):
    name, path = 'evil\x1b[2J\n"<b>', tmp_path / "renamed"
    subprocess.run(["objcopy", f"--redefine-sym=run_job={name}", program("operands.c"), path],
                   check=True)
    assert 'evil\\x1b[2J\\x0a"<b>:' in run("list", "evil*", path).stdout
    assert [row["name"] for row in listed("evil*", path)["functions"]] == [name]
