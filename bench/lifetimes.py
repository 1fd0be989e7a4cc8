"""The time that the shim adds to a short process, from its start to its exit."""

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

    bare: float
    added: float
    ratio: Estimate


def time_lifetimes(
    command: Sequence[str | Path],
    library: Path,
    pairs: int,
    timeout: float,
    environment: Mapping[str, str] | None = None,
) -> Lifetimes:
    """With the default options."""

    def seconds(side: Shim | None) -> float:
        with Child(command, side, environment) as child:
            return child.wait(timeout)

    sides = [None, Shim(library, has_report=False)]
    take_turns(sides, 1, seconds)  # Fills the file cache.
    bare, guarded = take_turns(sides, pairs, seconds)
    added = median(g - b for g, b in zip(guarded, bare, strict=True))
    ratios = [g / b for g, b in zip(guarded, bare, strict=True)]
    return Lifetimes(median(bare), added, Estimate.with_confidence(ratios))


def lifetime_table(title: str, program: str | Path, turns: int, setup: Setup) -> str:
    pairs = turns * setup.rounds * setup.repeats
    bare, added, ratio = time_lifetimes([program], setup.library, pairs, setup.timeout)
    header = ["pairs of runs", "bare, ms", "added, ms", "time / bare (95% interval)"]
    return markdown(title, header, [[str(pairs), f"{1e3 * bare:.2f}", f"{1e3 * added:+.2f}", f"{ratio:.3f}"]])
