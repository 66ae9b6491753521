"""The size of the HTML report of 10 million samples, and how soon a browser answers in it."""

import importlib
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from common import PHASETRACE, TOOLS, at_most, measure, print_table

SAMPLES = 10_000_000
chromium = importlib.import_module("chromium")


def responses(html: Path) -> Iterator[Sequence[object]]:
    with chromium.start() as browser:
        page = chromium.Page(browser)
        actions: dict[str, Callable[[], object]] = {
            "open": lambda: page.open(html),
            "zoom": lambda: page.frame(0.01, 1, click=True),
            "search": lambda: page.find("input[type=search]").send_keys("7"),
            "invert": lambda: page.find("input[name=Inverted]").click(),
            "choose a worker": lambda: page.find("#threads td").click(),
            "sort the functions": lambda: page.click("#functions th button", "Function"),
        }
        for name, action in actions.items():
            start = time.monotonic()
            action()
            page.wait_for_paint()
            seconds = time.monotonic() - start
            yield f"{name}, s", seconds, at_most(seconds, 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        recording, html = Path(name, "run.ptr"), Path(name, "run.html")
        measure(TOOLS / "many_samples", SAMPLES, recording)
        measure(PHASETRACE, "report", "-o", html, recording)
        megabytes = html.stat().st_size / 1e6
        print_table("The HTML report of 10 million samples, in headless Chromium",
                    ["measure", "value", "target"],
                    [("size, MB", megabytes, at_most(megabytes, 20)), *responses(html)])


if __name__ == "__main__":
    main()
