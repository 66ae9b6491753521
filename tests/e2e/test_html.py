"""The HTML report, in a headless browser."""

import json

import pytest

import chromium
import invented
from chromium import FRAME_HEIGHT, Page
from exports import Recorded
from harness import run
from invented import FORMULA, MARKUP
from synthetic import MS, Recording

pytestmark = [pytest.mark.untimed, pytest.mark.unsanitized("checks the page in a browser")]

# Where the page draws things, in pixels.
LABEL_WIDTH = 170
HEAT_TOP, HEAT_ROW_HEIGHT = 56, 20
AXIS_HEIGHT, SPAN_HEIGHT = 20, 18


@pytest.fixture(scope="module")
def browser():
    with chromium.start() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """Whatever a test does, the page must neither fail nor ask for anything."""
    browser.get_log("performance")
    yield Page(browser)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    messages = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [message["params"]["request"]["url"] for message in messages
                if message["method"] == "Network.requestWillBeSent"]
    assert [url for url in requests if not url.startswith(("data:", "chrome:"))] == \
        [browser.current_url]


def test_opens_on_findings_and_quality(page, recorded):
    page.open(recorded.export(".html"))
    quality = recorded.quality
    assert page.texts("h2")[:2] == ["Findings", "Data quality"]
    assert page.texts(".finding p") == [finding["text"] for finding in recorded.report["findings"]]
    figures = dict(zip(page.texts("#quality .figures span"), page.texts("#quality .figures b")))
    assert figures["samples delivered"] == f"{quality['samples']:,}"
    assert figures["samples lost"] == f"{quality['samples_lost']:,}"
    assert page.status.startswith(f"all: {quality['samples']:,} samples")
    assert dict(zip(page.column("#phases > .scroll", 1), page.column("#phases > .scroll", 2))) == \
        {phase["name"]: str(phase["count"]) for phase in recorded.report["phases"]}
    functions = dict(zip(page.column("#functions", 1), page.column("#functions", 2)))
    hottest = recorded.report["functions"][0]
    assert functions[hottest["function"]] == f"{hottest['self']:,}"


def test_names_stay_text(page, invented_run):
    page.open(invented_run.export(".html"))
    assert MARKUP in page.column("#functions", 1)
    assert f"{MARKUP} (103)" in page.column("#workers", 1)
    assert f"Could not read {MARKUP}." in page.texts("#quality p")
    assert page.frame(0.1, 4)[0] == MARKUP
    assert page.texts("img") == []
    assert page.browser.title.startswith("demo")


def test_tables_sort(page, invented_run):
    page.open(invented_run.export(".html"))
    page.click("#workers th button", "Total")
    assert page.column("#workers", 3) == ["100 ms", "40.0 ms", "40.0 ms"]
    page.click("#workers th button", "Total")
    assert page.column("#workers", 3) == ["40.0 ms", "40.0 ms", "100 ms"]
    page.click("#workers th button", "Worker")
    assert page.column("#workers", 1)[-1] == "steady (101)"


def test_histogram_counts_every_span(page, invented_run):
    page.open(invented_run.export(".html"))
    counts = page.browser.execute_script(
        "return Chart.getChart(arguments[0]).data.datasets[0].data", page.find("#phases canvas"))
    assert [count for count in counts if count] == [8, 3, 1]


def test_choices_filter_the_flame_graph(page, invented_run):
    page.open(invented_run.export(".html"))
    page.click("#phases td", FORMULA)
    assert page.status.startswith("all: 24 samples, 24.0 ms")
    page.choose("phase", "work")
    assert page.status.startswith("all: 204 samples")
    page.click("#workers td", f"{MARKUP} (103)")
    assert page.status.startswith("all: 108 samples")
    page.choose("cycle", "batch #3")
    assert page.status.startswith("all: 42 samples")
    assert page.column("#functions", 1)[0] == "straggle"
    for _ in range(3):
        page.find(".chip").click()
    assert page.status.startswith("all: 242 samples")


def test_flame_graph_searches_zooms_and_inverts(page, invented_run):
    page.open(invented_run.export(".html"))
    assert page.frame(0.9, 4) == \
        ["java/util/HashMap.get", "30 samples, 30.0 ms of CPU time, 12.4%", "C2"]
    red, green, _ = page.colour("#flame canvas", 0.9, 4 * FRAME_HEIGHT + 1)
    assert green > red
    red, green, _ = page.colour("#flame canvas", 0.1, 4 * FRAME_HEIGHT + 1)
    assert red > green
    page.find("input[type=search]").send_keys("MAIN")
    assert page.status.endswith("14.5% match")
    page.frame(0.9, 3, click=True)
    assert page.status.startswith("app/Main.run: 35 samples")
    assert page.frame(0.95, 4)[0] == "app/Main.read"
    page.find("input[name=Inverted]").click()
    assert page.frame(0.1, 1)[:2] == [MARKUP, "60 samples, 60.0 ms of CPU time, 24.8%"]
    assert [page.frame(0.1, row)[0] for row in (2, 3, 4)] == ["work", "start", "pool"]


def test_heat_map_and_timeline(page, invented_run):
    page.open(invented_run.export(".html"))
    assert page.texts("#cycle-title") == ["batch #3: 42.0 ms at 0.300 s, the longest"]
    last_worker = HEAT_TOP + 2.5 * HEAT_ROW_HEIGHT
    assert page.point("#heat-map", 0.3, last_worker, click=True, left=LABEL_WIDTH) == \
        ["batch #2: 22.0 ms", f"{MARKUP} (103)", "work: 20.0 ms"]
    assert page.texts("#cycle-title") == ["batch #2: 22.0 ms at 0.200 s"]
    assert page.status.startswith("all: 46 samples")
    assert page.point("#timeline", 0.3, AXIS_HEIGHT + SPAN_HEIGHT / 2, left=LABEL_WIDTH)[:3] == \
        ["work: 10.0 ms", "steady (101)", "from 1.00 ms to 11.0 ms"]
    assert page.point("#timeline", 0.8, AXIS_HEIGHT + SPAN_HEIGHT / 2, left=LABEL_WIDTH) == []


def test_timeline_shows_scheduling_states(page, waiting_run):
    page.open(waiting_run.export(".html"))
    strip = AXIS_HEIGHT + SPAN_HEIGHT + 5
    tips = [page.point("#timeline", ms / 10, strip, left=LABEL_WIDTH) for ms in (0.5, 2, 4, 6, 9)]
    assert [tip[0] for tip in tips] == [
        "Running: 1.00 ms", "Waiting for a CPU: 2.00 ms", "Running: 2.00 ms",
        "Blocked on a lock: 3.00 ms", "Running: 2.00 ms"]
    assert "held by hog" in tips[1] and "woken by holder" in tips[3]
    assert len({tuple(page.colour("#timeline", across, strip)) for across in (0.3, 0.5, 0.7)}) == 3
    assert page.texts("#workers td")[-3:] == ["5.00 ms", "2.00 ms", "3.00 ms"]
    page.choose("cycle", "batch #1")
    assert page.status.startswith("all: 10 samples, 10.0 ms of wall time")


def test_timeline_finds_a_gc_workers_waits_by_time(page, tmp_path):
    recording = Recording(scheduling=invented.EXPLAINS)
    recording.event("wait", invented.java_thread(recording, 210, "GC Thread#0"), MS,
                    kind=invented.RUNQUEUE, duration_ns=4 * MS)
    invented.add_collection(recording, 1, 2 * MS)
    page.open(Recorded(recording.save(tmp_path / "gc")).export(".html"))
    tips = [page.point("#timeline", across, AXIS_HEIGHT + SPAN_HEIGHT + 5, left=LABEL_WIDTH)[0]
            for across in (0.25, 0.75)]
    assert tips == ["Waiting for a CPU: 3.00 ms", "Running: 2.10 ms"]


def test_pause_chart_reaches_the_last_pause(page, tmp_path):
    recording = Recording()
    for second, length in (1, 9), (8, 5), (2, 1):
        recording.event("gc_pause", recording.thread(1), second * 1000 * MS, name="Pause",
                        duration_ns=length * MS)
    page.open(Recorded(recording.save(tmp_path / "pauses")).export(".html"))
    assert page.browser.execute_script("return Chart.getChart(arguments[0]).scales.x.max",
                                       page.find("#pauses canvas")) >= 8000 * MS


def test_jvm(page, invented_run):
    page.open(invented_run.export(".html"))
    assert page.column("#pauses", 1) == ["11", "12"]
    assert page.column("#compilations", 1) == ["app/Main.run (OSR)"]
    page.click("#pauses td", "12")
    assert page.texts("#cycle-title")[0].startswith("Pause Young (Normal) #12: 6.00 ms")
    assert page.column("#cycle-table", 1) == ["Object Copy"]


def test_empty_run(page, tmp_path):
    page.open(Recorded(Recording().save(tmp_path / "empty")).export(".html"))
    assert page.texts("h2") == ["Findings", "Data quality"]


def test_differential_flame_graph(page, tmp_path):
    for name, grew, shrank in ("before", 100, 300), ("after", 300, 100):
        recording = Recording(sample_event="cpu-clock")
        thread = recording.thread(1, process=f"app-{name}")
        recording.samples(thread, grew, "main", "grew")
        recording.samples(thread, shrank, "main", "shrank")
        recording.summary(thread, "work", [grew * MS] * 50)
        recording.save(tmp_path / name)
    run("diff", "-o", tmp_path / "diff.html", tmp_path / "before", tmp_path / "after")
    page.open(tmp_path / "diff.html")
    assert page.texts("#phases td")[:4] == ["work", "100 ms", "300 ms", "+200%"]
    assert page.frame(0.5, 3) == ["grew", "100 ms → 300 ms (+200%)"]
    red, _, blue = page.colour("#flame canvas", 0.5, 3 * FRAME_HEIGHT + 1)
    assert red > blue
    red, _, blue = page.colour("#flame canvas", 0.9, 3 * FRAME_HEIGHT + 1)
    assert blue > red
    page.choose("widths", "Widths of the run before")
    assert page.frame(0.5, 3)[0] == "shrank"


def test_threads_of_a_wall_clock_profile_have_their_time(page, waiting_run):
    page.open(waiting_run.export(".html"))
    assert page.column("#threads", 4) == ["10.0 ms"]


def test_functions_in_a_diff_of_wall_clock_profiles_have_their_time(page, waiting_run, tmp_path):
    run("diff", "-o", tmp_path / "diff.html", waiting_run.path, waiting_run.path)
    page.open(tmp_path / "diff.html")
    for side in 2, 3:
        assert dict(zip(page.column("#flame", 1), page.column("#flame", side))) == \
            {"work": "5.00 ms", "[hog]": "2.00 ms", "[holder]": "3.00 ms"}


def test_large_run_is_pruned_and_says_so(page, tmp_path):
    recording = Recording(sample_event="cpu-clock")
    thread = recording.thread(1)
    recording.samples(thread, 5000, "main", "hot")
    for cycle in range(1, 12_001):
        start = cycle * 10 * MS
        recording.begin_cycle(thread, start, cycle)
        recording.samples(thread, 1, "main", f"{cycle:x>2000}", *["leaf"] * (cycle % 2),
                          time=start, cycle=cycle)
        recording.span(thread, "work", start, MS, cycle)
        recording.end_cycle(thread, start + (9 if cycle == 777 else 2) * MS, cycle)
        if cycle % 1000 == 0:
            recording.flush()
    html = Recorded(recording.save(tmp_path / "large")).export(".html")
    assert html.stat().st_size < 20_000_000
    page.open(html)
    said = " ".join(page.texts("#quality p"))
    assert "of 12,000 cycles are shown" in said and "joined as [pruned]" in said
    assert page.status.startswith("all: 17,000 samples")
    assert dict(zip(page.column("#functions", 1), page.column("#functions", 2))) == \
        {"[pruned]": "6,000", "leaf": "6,000", "hot": "5,000", "main": "0"}
    assert page.texts("#cycle-title")[0].startswith("batch #777: 9.00 ms")
