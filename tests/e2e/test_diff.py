"""`phasetrace diff` on made-up recordings whose true change is known."""

import json
import random

import pytest

from harness import run
from synthetic import MS, SECOND, Recording, named, validate

pytestmark = pytest.mark.untimed


def timed(path, seed, **means):
    """Each phase has 200 spans that scatter by a tenth of their mean."""
    chance, made = random.Random(seed), Recording()
    for name, mean in means.items():
        made.summary(made.thread(1), name, [int(chance.gauss(mean, mean / 10)) for _ in range(200)])
    return made.save(path)


def sampled(path, seconds=1, period=MS, exit_status=0, event="cpu-clock", **counts):
    made = Recording(sample_event=event)
    for name, count in counts.items():
        made.samples(made.thread(1), count, "main", name, time=seconds * SECOND, period=period)
    return made.save(path, exit_status)


def diff(*arguments, status=0):
    document = json.loads(run("diff", "--format", "json", *arguments, status=status).stdout)
    validate(document, "diff")
    return document


def verdicts(changes):
    return {change["name"]: change["verdict"] for change in changes}


@pytest.fixture
def pair(tmp_path):
    return (timed(tmp_path / "a", 1, steady=MS, worse=MS, better=MS, old=MS),
            timed(tmp_path / "b", 2, steady=MS, worse=1.2 * MS, better=MS / 2, new=MS))


def test_changes_are_told_from_noise(pair):
    phases = diff(*pair)["phases"]
    assert verdicts(phases) == dict(steady="same", worse="slower", better="faster", old="removed",
                                    new="added")
    assert named(phases)["worse"]["change"] == pytest.approx(0.2, abs=0.04)
    # Two means of 200 with a deviation of 10% differ by under 2.59 * 10% / 10, 99 times in 100.
    assert named(phases)["steady"]["noise"] == pytest.approx(0.0259, rel=0.15)


def test_the_threshold_sets_the_exit_status(pair):
    assert "slower: FAILS" in run("diff", "--threshold", "10%", *pair, status=1).stdout
    assert "Passed" in run("diff", "--threshold", "30", *pair).stdout
    assert diff("--threshold", "0", "--only-phase", "steady", *pair)["failures"] == 0


def test_a_mean_that_wanders_is_noise_however_many_spans_there_are(tmp_path):
    for name, means in ("a", [100, 130, 90, 120, 100, 80]), ("b", [130, 100, 140, 90, 120, 110]):
        made = Recording()
        for second, mean in enumerate(means):
            made.summary(made.thread(1), "call", [mean * 1000] * 1000, time=second * SECOND)
        made.save(tmp_path / name)
    (phase,) = diff(tmp_path / "a", tmp_path / "b")["phases"]
    assert phase["change"] > 0.1 and phase["verdict"] == "same"


def test_a_single_span_has_no_noise_to_hide_behind(tmp_path):
    for name, duration in ("a", SECOND), ("b", 2 * SECOND):
        made = Recording()
        made.summary(made.thread(1), "main", [duration])
        made.save(tmp_path / name)
    (phase,) = diff("--threshold", "50", tmp_path / "a", tmp_path / "b", status=1)["phases"]
    assert (phase["change"], phase["noise"], phase["verdict"]) == (1, None, "uncertain")


def test_samples_are_compared_by_function_and_by_stack(tmp_path):
    before = sampled(tmp_path / "a", parse=400, copy=400, rare=1)
    after = sampled(tmp_path / "b", parse=800, copy=410, fresh=50)
    result = diff("--threshold", "10", before, after, status=1)
    assert verdicts(result["functions"]) == dict(parse="slower", copy="same", rare="same",
                                                 fresh="added")
    assert sorted(run("diff", "--format", "folded", before, after).stdout.splitlines()) == [
        "app;main;copy 400 410", "app;main;fresh 0 50", "app;main;parse 400 800",
        "app;main;rare 1 0"]


def test_watching_for_longer_or_faster_is_no_change(tmp_path):
    before = sampled(tmp_path / "a", 1, MS, None, serve=500)
    after = sampled(tmp_path / "b", 2, MS // 2, None, serve=2000)
    assert diff(before, after)["samples"]["change"] == 0
    assert run("diff", "--format", "folded", before, after).stdout == "app;main;serve 2000 2000\n"


def test_what_cannot_be_compared_is_an_error(tmp_path, pair):
    faults = sampled(tmp_path / "c", event="page-faults", touch=5)
    for arguments, message in [
        (["--threshold", "5", pair[0], faults], "in common"),
        ([sampled(tmp_path / "d", touch=5), faults], "same -e"),
        ([pair[0]], "two recordings"),
        (["--threshold", "much", *pair], "percentage"),
        ([pair[0], tmp_path / "missing"], "No such file"),
    ]:
        said = run("diff", *arguments, status=2).stderr
        assert message in said and said.count("\n") == 1
