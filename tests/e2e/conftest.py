"""Fixtures that several test files share."""

import shutil
import tempfile
from pathlib import Path

import pytest

import exports
import harness
import invented
import jdks
from stage import Stage


@pytest.fixture(scope="module", params=jdks.UNDER_TEST, ids=lambda jdk: jdk.home.name)
def jdk(request):
    """Each JDK under test. A test that uses it is also run by `make test-jdks`."""
    return request.param


@pytest.fixture
def stage(tmp_path):
    with Stage(tmp_path) as opened:
        yield opened


@pytest.fixture
def path(tmp_path):
    """Where a test keeps its recording."""
    return tmp_path / "run.ptr"


@pytest.fixture
def public():
    """A directory that any user may write to, with a copy of phasetrace."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o777)
        shutil.copy(harness.PHASETRACE, directory)
        yield Path(directory)


@pytest.fixture(scope="session")
def invented_run(tmp_path_factory):
    return exports.Recorded(invented.everything(tmp_path_factory.mktemp("invented") / "run.ptr"))


@pytest.fixture(scope="session")
def waiting_run(tmp_path_factory):
    return exports.Recorded(invented.waiting(tmp_path_factory.mktemp("waiting") / "run.ptr"))


@pytest.fixture(scope="session")
def real_run(tmp_path_factory):
    return exports.record_frames(tmp_path_factory.mktemp("real"))


@pytest.fixture(params=["invented_run", "real_run"])
def recorded(request):
    return request.getfixturevalue(request.param)


def pytest_collection_modifyitems(config, items):
    """Drops the tests of features that their JDK lacks: @pytest.mark.since(11)."""
    def applies(item):
        since = item.get_closest_marker("since")
        return not since or item.callspec.params["jdk"].version >= since.args[0]

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


def pytest_itemcollected(item):
    if "jdk" in item.fixturenames:
        item.add_marker("jdks")
