"""Builds the package by Autotools. GPUCORE_CONFIGURE may hold arguments of configure."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
SOURCES = "configure.ac Makefile.am toolkit.mk gpucore.pc.in m4 cmake lib src bench python tests".split()
EXTENSION = "python/gpucore/_native.abi3.so"
# Each command, and its Debian package. configure looks for the rest.
TOOLS = {
    os.environ.get("CXX") or "c++": "g++",
    "make": "make",
    "autoreconf": "autoconf",
    "automake": "automake",
    "libtoolize": "libtool",
    os.environ.get("PKG_CONFIG") or "pkg-config": "pkg-config",
}


def check_tools() -> None:
    missing = [package for command, package in TOOLS.items() if not shutil.which(shlex.split(command)[0])]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append("python3-dev")
    if missing:
        raise SystemExit(f"gpucore: the build lacks what Debian calls: {' '.join(missing)}")


def warn(message: str) -> None:
    """Writes to the terminal too, since pip hides the output of a build that succeeds."""
    print(message, file=sys.stderr)
    if not sys.stderr.isatty():
        with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
            print(f"\n{message}", file=terminal)


def run(work: Path, *command: str) -> None:
    if subprocess.run(command, cwd=work).returncode:
        raise SystemExit(f"gpucore: {command[0]} failed, and says why above")


def build_extension(work: Path, package: Path) -> None:
    """Builds in a copy, since the source tree may be configured already."""
    leftovers = shutil.ignore_patterns("*.o", "*.lo", "*.la", "*.d", "*.so*", ".deps", ".libs")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, work / name, ignore=leftovers)
        else:
            shutil.copy(ROOT / name, work)
    configure = [
        "--disable-programs",
        "--disable-static",
        "--without-mpi",
        f"PYTHON={sys.executable}",
        f"LDFLAGS={os.environ.get('LDFLAGS', '')} -s",
        *shlex.split(os.environ.get("GPUCORE_CONFIGURE", "")),
    ]
    run(work, "autoreconf", "--install")
    run(work, "./configure", *configure)
    if "define HAVE_CUDA 0" in (work / "config.h").read_text() and "--without-cuda" not in configure:
        warn("gpucore: found no working nvcc of CUDA 12.2 or later, so this build will use the CPU alone")
    run(work, "make", f"-j{len(os.sched_getaffinity(0))}", EXTENSION)
    shutil.copy(work / EXTENSION, package)


class BuildPackage(build_py):
    def run(self) -> None:
        check_tools()
        super().run()
        with tempfile.TemporaryDirectory() as work:
            package = ROOT / "python" if self.editable_mode else Path(self.build_lib)
            build_extension(Path(work), package.resolve() / "gpucore")


class StableAbi(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "cp311", "abi3", super().get_tag()[2]


class OnePlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r"AC_INIT\(\[gpucore\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[0],
    distclass=OnePlatform,
    cmdclass={"build_py": BuildPackage, "bdist_wheel": StableAbi},
)
