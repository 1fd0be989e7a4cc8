"""Checks, on a GPU, that PyTorch, CuPy, JAX and NVIDIA's tools work the same under cuwarden.

    python3 -m frameworks /path/to/libcuwarden.so
    python3 -m frameworks /path/to/libcuwarden.so --parts 'torch|ncu'

A case passes if it gives the same bits with and without the shim, exits cleanly, gets no warning or
error, and its cuBLAS calls are seen to pass through the shim. A speed part gives the median ratio of
times, and in brackets that of the best and the worst pair of processes. It fails if all lose over 1%.
A whole part times a program from start to exit, with a 95% confidence interval in brackets.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.arguments import existing_path, positive
from bench.child import Shim

from .catalogue import FRAMEWORKS
from .outcome import Tally
from .sameness import check_case
from .speed import check_speed, check_whole_run
from .tools import check_ncu, check_sanitizer


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python3 -m frameworks", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("library", type=existing_path, help="libcuwarden.so")
    parser.add_argument("--parts", type=re.compile, default="", metavar="REGEX", help="only the parts that match")
    parser.add_argument("--list", action="store_true", help="name the parts, and run none")
    parser.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="cases at once")
    parser.add_argument("--timeout", type=positive, default=75, help="seconds for one process (default: 75)")
    parser.add_argument("--pairs", type=positive, default=4, help="pairs of processes in a speed part (default: 4)")
    parser.add_argument("--turns", type=positive, default=8, help="timed slices of each process (default: 8)")
    parser.add_argument("--runs", type=positive, default=20, help="pairs of runs in a whole part (default: 20)")
    parser.add_argument("--seconds", type=positive, default=180, help="ends a whole part early (default: 180)")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    shim, timeout = Shim(arguments.library, "verbosity=3"), arguments.timeout

    cases: dict[str, Callable[[], str]] = {
        f"{framework.module}-{case}": partial(check_case, framework, case, shim, timeout)
        for framework in FRAMEWORKS
        for case in framework.cases
    }
    cases["compute-sanitizer"] = partial(check_sanitizer, shim, timeout)
    # These need the GPU to themselves.
    alone = {"ncu": partial(check_ncu, shim, timeout)} | {
        f"{framework.module}-speed": partial(check_speed, framework, shim, timeout, arguments.pairs, arguments.turns)
        for framework in FRAMEWORKS
    }
    alone |= {
        f"{framework.module}-whole": partial(
            check_whole_run, framework, shim, timeout, arguments.runs, arguments.seconds
        )
        for framework in FRAMEWORKS
    }
    chosen = list(filter(arguments.parts.search, [*cases, *alone]))
    if not chosen:
        parser.error(f"no part matches; they are {', '.join([*cases, *alone])}")
    if arguments.list:
        print(*chosen, sep="\n")
        return 0

    tally = Tally()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for name in filter(cases.__contains__, chosen):
            pool.submit(tally.run, name, cases[name])
    for name in filter(alone.__contains__, chosen):
        tally.run(name, alone[name])
    print(tally)
    return 1 if tally.counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
