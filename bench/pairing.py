"""Comparing measurements that were taken in turns, so that drift hits all sides alike."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import comb
from statistics import median
from typing import NamedTuple, TypeVar

Side = TypeVar("Side")
Sample = TypeVar("Sample")


def take_turns(
    sides: Sequence[Side], turns: int, measure: Callable[[Side], Sample], is_time_up: Callable[[], bool] = lambda: False
) -> list[list[Sample]]:
    """The samples of each side. The order rotates and reverses, so that no side keeps its place."""
    samples: list[list[Sample]] = [[] for _ in sides]
    for turn in range(turns):
        order = [(turn // 2 + step) % len(sides) for step in range(len(sides))]
        for index in reversed(order) if turn % 2 else order:
            samples[index].append(measure(sides[index]))
        if is_time_up():
            break
    return samples


class Estimate(NamedTuple):
    """The median of all samples, and a range around it."""

    middle: float
    low: float
    high: float

    @classmethod
    def of(cls, rounds: Sequence[Sequence[float]]) -> "Estimate":
        """From the lowest to the highest median of a round."""
        medians = [median(samples) for samples in rounds]
        return cls(median(sample for samples in rounds for sample in samples), min(medians), max(medians))

    @classmethod
    def with_confidence(cls, samples: Sequence[float]) -> "Estimate":
        """The sign test's 95% interval, which assumes no distribution. That takes six samples or more."""
        ordered, count = sorted(samples), len(samples)
        tails = accumulate(comb(count, below) for below in range(count))
        left_out = max(sum(40 * tail <= 2**count for tail in tails) - 1, 0)
        return cls(median(ordered), ordered[left_out], ordered[-1 - left_out])

    def __format__(self, spec: str) -> str:
        spread = f" ({self.low:{spec}} to {self.high:{spec}})" if self.low != self.high else ""
        return f"{self.middle:{spec}}{spread}"


def compare(
    ours: Sequence[Sequence[Sample]],
    theirs: Sequence[Sequence[Sample]],
    contrast: Callable[[Sample, Sample], float],
) -> Estimate:
    """Contrasts each sample with the other side's of the same round and turn."""
    return Estimate.of([list(map(contrast, a, b)) for a, b in zip(ours, theirs, strict=True)])
