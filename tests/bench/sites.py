"""The share of real functions that still need a single-stepped site."""

from pathlib import Path

from common import LIBRARIES, TOOLS, measure, print_table

# With where the return trampoline is allowed in a typical process of that language.
FILES = [
    ("C", LIBRARIES / "libc.so.6", "any"),
    ("C", LIBRARIES / "libsqlite3.so.0", "any"),
    ("C", LIBRARIES / "libzstd.so.1", "any"),
    ("C, with no trampoline", LIBRARIES / "libc.so.6", "never"),
    ("C, beside C++", LIBRARIES / "libsqlite3.so.0", "closed"),
    ("C++", LIBRARIES / "libstdc++.so.6", "closed"),
    ("C++", LIBRARIES / "libtinyxml2.so.9", "closed"),
    ("C++", LIBRARIES / "libapt-pkg.so.6.0", "closed"),
    ("Go", Path("/usr/bin/gofmt"), "never"),
    ("Go", Path("/usr/bin/go"), "never"),
]


def row(language: str, file: Path, trampoline: str) -> list[object]:
    functions, *parts = map(int, measure(TOOLS / "site_shares", file, trampoline).stdout.split())
    return [f"{file.name} ({language})", functions, *(f"{part / functions:.0%}" for part in parts)]


if __name__ == "__main__":
    print_table("Functions that are single-stepped",
                ["file", "functions", "at the first instruction", "as planned", "with a caveat"],
                [row(*file) for file in FILES])
