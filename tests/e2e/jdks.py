"""The JDKs under test, and the Java programs of tests/programs."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import COMPILED, PROGRAMS

DEBIAN_HOME = Path("/usr/lib/jvm/java-17-openjdk-amd64")


@dataclass(frozen=True)
class Jdk:
    home: Path

    def tool(self, name):
        return self.home / "bin" / name

    @functools.cached_property
    def libjvm(self):
        launcher_home = self.tool("java").resolve().parents[1]
        return next(launcher_home.glob("**/server/libjvm.so"))

    @functools.cached_property
    def version(self):
        said = subprocess.run([self.tool("java"), "-fullversion"], capture_output=True, text=True)
        return int(re.search(r'"(?:1\.)?(\d+)', said.stderr)[1])

    def java(self, name, *arguments, flags=()):
        """The command that runs tests/programs/NAME.java."""
        return [self.tool("java"), *flags, "-cp", classes(name), name, *arguments]


DEBIAN = Jdk(DEBIAN_HOME)
# `make test-jdks` names the others.
UNDER_TEST = [Jdk(Path(home)) for home in os.environ.get("PHASETRACE_JDKS", "").split()] or [DEBIAN]


def private_jdk(directory):
    """Debian's JDK as links, with copies of the files from which it works out where it is."""
    home = directory / "jdk"
    subprocess.run(["cp", "--archive", "--symbolic-link", DEBIAN.home, home], check=True)
    for name in ["bin/java", "lib/libjli.so", "lib/server/libjvm.so"]:
        (home / name).unlink()
        shutil.copy(DEBIAN.home / name, home / name)
    return Jdk(home)


def classes(name):
    """Compiles tests/programs/NAME.java once, for every JDK, and returns its class path."""
    source = PROGRAMS / f"{name}.java"
    output = COMPILED / hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    if not (output / f"{name}.class").exists():
        output.mkdir(parents=True, exist_ok=True)
        options = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "--release", "8"]
        subprocess.run([DEBIAN.tool("javac"), *options, "-d", output, source], check=True)
    return output
