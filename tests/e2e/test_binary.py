"""Names and source lines agree with binutils and Go's runtime, wherever they are kept."""

import lzma
import os
import random
import re
import shutil
import subprocess

import pytest

from harness import BUILD, PROGRAMS, ROOT, TIMEOUT, output_of, program, run, started

pytestmark = pytest.mark.untimed

UNKNOWN = ["? ?:0"]


@pytest.fixture(scope="module")
def symbolizer(tmp_path_factory):
    """Built afresh, since it holds the library under test."""
    path = tmp_path_factory.mktemp("symbolize") / "symbolize"
    output_of("gcc", "-D_GNU_SOURCE", f"-I{ROOT}/user", PROGRAMS / "symbolize.c", "-o", path,
              BUILD / "libphasetrace.a", "-ldw", "-lelf", "-llzma", "-lz", "-liberty",
              *os.environ.get("LDFLAGS", "").split())
    return path


@pytest.fixture
def frames(symbolizer):
    def look_up(path, addresses, *root):
        lines = output_of(symbolizer, path, *root, input="".join(f"{at:x}\n" for at in addresses))
        return [line.split("\t") for line in lines.splitlines()]
    return look_up


def extent(path, name):
    (found,) = re.findall(rf"^(\w+) (\w+) . {re.escape(name)}$", output_of("nm", "-S", path), re.M)
    start, size = (int(number, 16) for number in found)
    return range(start, start + size)


def addr2line(path, address):
    lines = output_of("addr2line", "-fis", "-e", path, hex(address)).splitlines()
    return [f"{name} {place.split()[0]}" for name, place in zip(lines[::2], lines[1::2])]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-g"]), ("gcc", ["-gdwarf-4", "-gz"]), ("clang-22", ["-gdwarf-4"]),
], ids=["gcc", "compressed", "no-aranges"])
def test_lines_and_inlined_frames(frames, compiler, flags):
    path = program("clones.c", *flags, compiler=compiler)
    addresses = extent(path, "inlining_caller")
    expected = [addr2line(path, address) for address in addresses]
    assert any(len(stack) > 1 for stack in expected)
    assert frames(path, addresses) == expected


def test_padding_has_no_name(frames):
    path = program("clones.c")
    effect = extent(path, "effect")
    assert frames(path, [effect[-1], effect.stop]) == [["effect ?:0"], UNKNOWN]


@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,ibtplt"]], ids=["plain", "ibt"])
def test_plt_stubs(frames, flags):
    path = program("operands.c", *flags)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", output_of("objdump", "-d", path), re.M)
    assert len(stubs) > 3
    assert frames(path, [int(at, 16) + 1 for at, _ in stubs]) == [
        [f"{name} ?:0"] for _, name in stubs]


class Split:
    """A stripped program, and its debug file in a place where nothing looks."""

    def __init__(self, directory, *flags):
        whole = program("clones.c", "-g", *flags)
        self.address = extent(whole, "effect").start
        self.expected = [addr2line(whole, self.address)]
        self.stripped, self.debug = directory / "clones", directory / "aside" / "clones.debug"
        self.debug.parent.mkdir(parents=True)
        output_of("objcopy", "--only-keep-debug", whole, self.debug)
        output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={self.debug}", whole,
                  self.stripped)

    def by_build_id(self, root):
        (build_id,) = re.findall(r"Build ID: (\w+)", output_of("readelf", "-n", self.stripped))
        path = root / "usr/lib/debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug"
        path.parent.mkdir(parents=True)
        return path


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", [".", ".debug"])
def test_debuglink(frames, tmp_path, build_id, place):
    split = Split(tmp_path, f"-Wl,--build-id={build_id}")
    other = Split(tmp_path / "other", f"-Wl,--build-id={build_id}", "-fno-ipa-sra")
    (tmp_path / place).mkdir(exist_ok=True)
    shutil.copy(other.debug, tmp_path / place)
    assert frames(split.stripped, [split.address]) == [UNKNOWN]
    shutil.copy(split.debug, tmp_path / place)
    assert frames(split.stripped, [split.address]) == split.expected


def test_build_id_in_the_targets_root_and_never_outside_it(frames, tmp_path):
    split, root = Split(tmp_path), tmp_path / "root"
    place = split.by_build_id(root)
    for make, expected in [(os.mkfifo, [UNKNOWN]),
                           (lambda path: path.symlink_to(split.debug), [UNKNOWN]),
                           (lambda path: shutil.copy(split.debug, path), split.expected)]:
        make(place)
        assert frames(split.stripped, [split.address], root) == expected
        place.unlink()


def test_mini_debug_info(frames, tmp_path):
    split, packed = Split(tmp_path), tmp_path / "packed"
    output_of("strip", "--strip-debug", split.debug)
    packed.write_bytes(lzma.compress(split.debug.read_bytes()))
    output_of("objcopy", f"--add-section=.gnu_debugdata={packed}", split.stripped)
    assert frames(split.stripped, [split.address]) == [["effect ?:0"]]


@pytest.mark.parametrize("mode", ["exe", "pie"])
@pytest.mark.parametrize("linker", ["internal", "external"])
def test_stripped_go(frames, tmp_path, mode, linker):
    whole = program("go_names.go", f"-buildmode={mode}", f"-ldflags=-linkmode={linker}")
    output_of("strip", "-o", tmp_path / "stripped", whole)
    outer = extent(whole, "main.outer")
    truth = [line.split() for line in output_of(whole).splitlines()]
    assert [name for _, name, _ in truth] == ["main.inner", "main.outer"]
    inlined, last, past = frames(tmp_path / "stripped",
                                 [outer[int(truth[-1][0])], outer[-1], outer.stop])
    assert inlined == [f"{name} go_names.go:{line}" for _, name, line in truth]
    assert last[0].startswith("main.outer ") and not past[0].startswith("main.outer ")


def test_a_file_without_section_headers(tmp_path):
    library = program("clones.c", "-shared", "-fPIC")
    contents = bytearray(library.read_bytes())
    contents[0x28:0x30] = bytes(8)  # e_shoff
    (tmp_path / "bare").write_bytes(contents)
    for name in re.findall(r" T (\w+)", output_of("nm", "-D", library)):
        assert name in run("list", name, tmp_path / "bare").stdout


@pytest.mark.parametrize("replacement", [None, "operands.c"], ids=["truncated", "overwritten"])
def test_a_file_that_changes_while_it_is_open(symbolizer, tmp_path, replacement):
    path = shutil.copy(program("clones.c", "-g"), tmp_path)
    addresses = [extent(path, name).start for name in ("effect", "main", "split")]
    with started(symbolizer, path) as process:
        print(f"{addresses[0]:x}", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("effect clones.c:")
        with open(path, "wb") as file:
            file.write(program(replacement, "-g").read_bytes() if replacement else b"")
        output, _ = process.communicate("".join(f"{at:x}\n" for at in addresses), TIMEOUT)
        assert (process.returncode, output.splitlines()) == (0, UNKNOWN * 3)


def test_damaged_files(symbolizer, tmp_path):
    whole = program("operands.c", "-g")
    addresses = "".join(f"{at:x}\n" for at in extent(whole, "run_job"))
    generator = random.Random(1)
    for _ in range(60):
        contents = bytearray(whole.read_bytes())
        for _ in range(generator.choice([5, 50, 500])):
            contents[generator.randrange(len(contents))] = generator.choice([0, 1, 0x7f, 0xff])
        (tmp_path / "damaged").write_bytes(contents[:generator.randrange(8 * len(contents))])
        assert run("list", tmp_path / "damaged", status=None).returncode in (0, 1)
        assert subprocess.run([symbolizer, tmp_path / "damaged"], input=addresses.encode(),
                              capture_output=True, timeout=TIMEOUT).returncode in (0, 1)
