"""A name finds the code that really runs, and each call counts once."""

import subprocess

import pytest

from harness import output_of, program, run, trace

pytestmark = pytest.mark.untimed

ROUNDS = 100


def counts(*arguments):
    result = trace("time", *arguments)
    assert all(phase["unfinished"] == 0 for phase in result.report["phases"])
    return {phase["name"]: phase["count"] for phase in result.report["phases"]}


def notes(result):
    return " ".join(result.report["quality"]["notes"])


def refusal(*arguments):
    (line,) = run("time", *arguments, status=1).stderr.splitlines()
    return line


def symbols(path):
    listing = output_of("nm", path)
    return {fields[2]: int(fields[0], 16) for fields in map(str.split, listing.splitlines())
            if len(fields) == 3}


@pytest.fixture(scope="module")
def clones():
    path = program("clones.c", "-g")
    assert {"split.part.0", "split_recursive.part.0", "specialised.constprop.0",
            "scalarised.isra.0", "with_cold_branch.cold"} <= set(symbols(path))
    return path


@pytest.mark.vm
def test_clones_count_as_their_function(clones):
    expected = {
        "split": 3 * ROUNDS,
        "split_recursive": 4 * ROUNDS,
        "specialised": ROUNDS,
        "scalarised": ROUNDS,
        "with_cold_branch": ROUNDS,
        "indirect": ROUNDS,
    }
    assert counts(*expected, "--", clones) == expected


def test_from_entry_to_return_is_a_call(clones):
    assert counts("whole=split..split%return", "--", clones) == {"whole": 3 * ROUNDS}


def test_two_phases_on_one_split_function(clones):
    assert counts("a=split", "b=split", "--", clones) == {"a": 3 * ROUNDS, "b": 3 * ROUNDS}


def test_a_cold_part_is_never_an_entry(clones):
    assert counts("with_cold*", "--", clones) == {"with_cold_branch": ROUNDS}
    assert "did you mean with_cold_branch" in refusal("with_cold_branch.cold", "--", clones)


def test_a_clones_arguments_come_from_dwarf(clones):
    found = counts("a=specialised,by=arg0", "b=specialised,by=arg1", "--", clones)
    assert found == {"a[7]": ROUNDS, "b[0]": ROUNDS // 2, "b[1]": ROUNDS // 2}


def test_an_argument_that_clang_moved_without_renaming():
    found = counts("specialised,by=arg1", "--", program("clones.c", "-g", compiler="clang-22"))
    assert found == {"specialised[0]": ROUNDS // 2, "specialised[1]": ROUNDS // 2}


def test_without_dwarf_a_clones_arguments_are_not_guessed():
    result = trace("time", "specialised,by=arg0", "--", program("clones.c"))
    assert result.phase("specialised")["count"] == ROUNDS
    assert "by= cannot be read" in notes(result)
    assert "if= cannot be read" in refusal("specialised,if=arg0==7", "--", program("clones.c"))


def test_aliases_count_once_a_phase(clones):
    result = trace("time", "original", "nickname", "all=clones:*i*na*", "--", clones)
    assert [result.phase(name)["count"] for name in ("original", "nickname", "all")] == [200] * 3
    assert "original is the same code as nickname" in notes(result)


def test_inlined_copies_are_named(clones):
    result = trace("time", "sometimes_inlined", "--", clones)
    assert result.phase("sometimes_inlined")["count"] == ROUNDS
    assert "also inlined in inlining_caller" in notes(result)
    assert "only inlined in inlining_caller" in refusal("never_outlined", "--", clones)


def test_a_miss_lists_near_matches(clones):
    assert "did you mean specialised" in refusal("specialized", "--", clones)
    assert "did you mean shop::price" in refusal("price", "--", program("cpp_names.cc"))
    assert "did you mean libc" in refusal("libcc:malloc", "--", clones)


def test_libcs_ifuncs_time_the_implementation_that_runs():
    def calls(times):
        return counts("libc:strlen", "libc:memcpy", "--", program("libc_calls.c"), times)

    few, many = calls(1000), calls(3000)
    assert {name: many[name] - few[name] for name in many} == {"strlen": 2000, "memcpy": 2000}


def test_ifuncs_that_share_code_or_have_none_say_so():
    command = ["--", program("libc_calls.c"), 1]
    assert "same code as memmove" in notes(trace("time", "libc:memcpy", *command))
    assert "vDSO" in refusal("libc:gettimeofday", *command)


def test_versions(tmp_path):
    script = tmp_path / "versions.map"
    script.write_text("VERSION_1 { global: greet; local: *; }; VERSION_2 { greet; } VERSION_1;")
    library = program("versions.c", "-shared", "-fPIC", "-s", f"-Wl,--version-script={script}")
    user = program("versions.c", "-DUSER", str(library))
    found = counts("greet", "old=greet@VERSION_1", "new=greet@@VERSION_2", "--", user)
    assert found == {"greet": 110, "old": 10, "new": 110}


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cpp_names(compiler, level):
    expected = {
        "hidden": 2,
        "shop::price": 3 + 2 * 5,
        "shop::price(char const*, int)": 5,
        "shop::weigh": 7 + 11,
        "shop::weigh<double>": 11,
        "shop::label": 13,
        "shop::Cart::total()": 17,
        "shop::Cart::operator<<": 19,
        "shop::Cart::operator()": 23,
        "shop::Cart::operator*": 29,
        "shop::Cart::Cart": 31,
        "shop::Cart::~Cart": 31,
    }
    assert counts(*expected, "--", program("cpp_names.cc", level, compiler=compiler)) == expected


def test_a_wildcard_makes_a_phase_of_each_function_unless_named():
    found = counts("shop::w*", "operators=shop::Cart::operator?*", "--", program("cpp_names.cc"))
    assert found == {"shop::weigh<int>": 7, "shop::weigh<double>": 11, "operators": 19 + 23 + 29}


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)], ids=["legacy", "v0"])
def test_rust_names(flags):
    expected = {
        "rust_names::Cart::add": 3,
        "rust_names::Cart::weigh": 5,
        "<rust_names::Cart as rust_names::Weigh>::weigh": 5,
        "rust_names::generic": 7 + 11,
    }
    found = counts(*expected, "rust_names::greet,name=arg0,length=arg1", "--",
                   program("rust_names.rs", *flags))
    assert found == {**expected, "alpha": 13}


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)], ids=["symbols", "stripped"])
def test_go_names_and_arguments(flags):
    found = counts(
        "main.(*cart).add,by=arg1", "doubled=main.(*cart).add,by=ret", "main.greet,name=arg1",
        "main.generic", "between=main.begin..main.end", "--", program("go_names.go", *flags))
    assert found == {f"main.(*cart).add[{1 << 33}]": 3, f"doubled[{1 << 34}]": 3, "alpha": 5,
                     "main.generic": 14, "between": 11}


@pytest.mark.parametrize("flags", [(), ("-no-pie",)], ids=["pie", "fixed"])
def test_a_stripped_function_by_offset(flags, tmp_path):
    whole, stripped = program("clones.c", *flags), tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, whole], check=True)
    address = symbols(whole)["with_cold_branch"]
    offset = address - symbols(whole)["_init"] + 0x1000
    found = counts(f"a={address:#x}", f"b=stripped:{offset:#x}", "--", stripped)
    assert found == {"a": ROUNDS, "b": ROUNDS}
    assert "no function is known to begin" in refusal(f"{address + 1:#x}", "--", stripped)
