"""Runs a Python program with gpucore's switch for PyTorch on."""

import argparse
import atexit
import os
import runpy
import sys

from . import enable, report


def main() -> None:
    parser = argparse.ArgumentParser("python -m gpucore.torch", description=__doc__, allow_abbrev=False)
    parser.add_argument("--report", action="store_true", help="at the end, say which calls were taken and why not")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="the script, and its arguments")
    options = parser.parse_args()
    if not options.program:
        parser.error("a script is needed")
    program = options.program[0]
    if not options.is_module and not os.path.exists(program):
        parser.error(f"there is no file {program!r}")
    if options.report:
        atexit.register(lambda: print(report(), file=sys.stderr))
    enable()
    sys.argv = options.program
    if options.is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
        return
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(program))
    runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
