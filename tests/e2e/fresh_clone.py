"""For `make test-clone`. It builds everything again, so `make test` does not collect it."""

import os
import shutil

from harness import ROOT
from installed import assert_main_job_runs, output


def test_a_clone_builds_and_installs_and_then_needs_no_checkout(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    output("git", "clone", ROOT.as_uri(), clone)
    output("make", "-C", clone, f"-j{os.cpu_count()}", "BUILD=build", "install", f"PREFIX={prefix}",
           timeout=None)
    assert output("git", "-C", clone, "status", "--porcelain") == ""
    shutil.rmtree(clone)
    assert_main_job_runs(prefix / "bin/phasetrace", tmp_path)
