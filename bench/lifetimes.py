"""The time that the shim adds to a short process, from its start to its exit."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .child import Child, Shim
from .markdown import markdown
from .measure import Setup
from .pairing import Estimate, take_turns


class Lifetimes(NamedTuple):
    """In seconds. The ratio's range is a 95% confidence interval."""

    pairs: int
    bare: float
    added: float
    ratio: Estimate


def time_lifetimes(
    command: Sequence[str | Path],
    library: Path,
    pairs: int,
    timeout: float,
    environment: Mapping[str, str] | None = None,
    most_seconds: float = math.inf,
) -> Lifetimes:
    """With the default options. After `most_seconds`, it makes do with fewer pairs."""
    deadline = time.monotonic() + most_seconds

    def seconds(side: Shim | None) -> float:
        with Child(command, side, environment) as child:
            return child.wait(timeout)

    sides = [None, Shim(library, has_report=False)]
    take_turns(sides, 1, seconds)  # Fills the file cache.
    bare, guarded = take_turns(sides, pairs, seconds, lambda: time.monotonic() > deadline)
    added = median(g - b for g, b in zip(guarded, bare, strict=True))
    ratios = [g / b for g, b in zip(guarded, bare, strict=True)]
    return Lifetimes(len(bare), median(bare), added, Estimate.with_confidence(ratios))


def lifetime_table(title: str, program: str | Path, turns: int, setup: Setup) -> str:
    wanted = turns * setup.rounds * setup.repeats
    pairs, bare, added, ratio = time_lifetimes([program], setup.library, wanted, setup.timeout)
    header = ["pairs of runs", "bare, ms", "added, ms", "time / bare (95% interval)"]
    return markdown(title, header, [[str(pairs), f"{1e3 * bare:.2f}", f"{1e3 * added:+.2f}", f"{ratio:.3f}"]])
