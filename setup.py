"""Builds libgpucore by Autotools, and puts it in the package. GPUCORE_CONFIGURE may hold arguments of configure."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
SOURCES = "configure.ac Makefile.am toolkit.mk gpucore.pc.in m4 cmake lib src bench python tests".split()
# The libraries that a system may lack travel in the wheel.
BUNDLED = r"(lib(?:hwy|hwy_contrib|xxhash|zstd)\.so\S*) => (/\S+)"


def build_library(work: Path, package: Path) -> None:
    """Builds in a copy, since the source tree may be configured already."""
    leftovers = shutil.ignore_patterns("*.o", "*.lo", "*.la", "*.d", ".deps", ".libs")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, work / name, ignore=leftovers)
        else:
            shutil.copy(ROOT / name, work)
    configure = [
        "--disable-programs",
        "--disable-static",
        "--without-mpi",
        *shlex.split(os.environ.get("GPUCORE_CONFIGURE", "")),
    ]
    # The run path passes through make and the shell.
    linking = f"LDFLAGS={os.environ.get('LDFLAGS', '')} -s -Wl,--disable-new-dtags,-rpath,'$$ORIGIN'"
    subprocess.run(["autoreconf", "--install"], cwd=work, check=True)
    subprocess.run(["./configure", *configure], cwd=work, check=True)
    subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", linking, "libgpucore.la"], cwd=work, check=True)
    library = work / ".libs" / "libgpucore.so"
    shutil.copy(library, package)
    for name, path in re.findall(BUNDLED, subprocess.check_output(["ldd", library], text=True)):
        shutil.copy(path, package / name)


class BuildPackage(build_py):
    def run(self) -> None:
        super().run()
        with tempfile.TemporaryDirectory() as work:
            package = ROOT / "python" if self.editable_mode else Path(self.build_lib)
            build_library(Path(work), package.resolve() / "gpucore")


class AnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class OnePlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r"AC_INIT\(\[gpucore\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[0],
    distclass=OnePlatform,
    cmdclass={"build_py": BuildPackage, "bdist_wheel": AnyPython},
)
