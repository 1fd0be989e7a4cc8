"""The time that a framework's whole program, and its steady-state loops, take under the shim, relative to bare."""

from contextlib import ExitStack
from dataclasses import replace

from bench.child import Failure, Shim
from bench.lifetimes import time_lifetimes
from bench.pairing import Estimate, compare, take_turns
from bench.worker import Worker

from .catalogue import Framework
from .sameness import expect_clean_exit

TARGET = 1.01
SLICE_SECONDS = 0.04
LOOPS = {"large": "bound by the device", "small": "bound by launches"}


def check_whole_run(framework: Framework, shim: Shim, timeout: float, most_pairs: int, most_seconds: float) -> str:
    command = [*framework.command(), framework.timed_case]
    pairs, bare, added, ratio = time_lifetimes(
        command, shim.library, most_pairs, timeout, framework.environment(), most_seconds
    )
    text = f"time / bare: {ratio:.3f} from start to exit of {framework.timed_case}"
    text += f"; {pairs} pairs of {bare:.1f} s, {1e3 * added:+.0f} ms"
    if ratio.low > TARGET:
        raise Failure(f"{text}; the whole interval is above {TARGET}")
    if ratio.middle > TARGET:
        return f"{text}; above {TARGET}, but within the noise: try more --runs and --seconds"
    return text


def time_ratio(pairs: list[list[Worker]], loop: str, turns: int) -> Estimate:
    workers = [worker for pair in pairs for worker in pair]
    for worker in workers:
        worker.ask(f"prepare {loop}")
        worker.run(SLICE_SECONDS)
    samples = take_turns(workers, turns, lambda worker: worker.run(SLICE_SECONDS))
    return compare(samples[1::2], samples[0::2], lambda guarded, bare: bare.rate / guarded.rate)


def check_speed(framework: Framework, shim: Shim, timeout: float, pair_count: int, turns: int) -> str:
    # Counting calls takes time that no user pays, so these run with the default options.
    sides = [None, framework.with_suppressions(replace(shim, options=""))]
    with ExitStack() as stack:

        def start(side: Shim | None) -> Worker:
            return stack.enter_context(Worker(framework.command(), side, timeout, framework.environment()))

        pairs = [[start(side) for side in sides] for _ in range(pair_count)]
        # One more counts, to show that these loops do pass through the shim.
        witness = start(framework.with_suppressions(shim))
        workers = [witness, *(worker for pair in pairs for worker in pair)]
        for worker in workers:
            worker.reply()
        ratios = {loop: time_ratio(pairs, loop, turns) for loop in LOOPS}
        text = "time / bare: " + "; ".join(f"{ratio:.3f} when {LOOPS[loop]}" for loop, ratio in ratios.items())
        for worker in workers:
            worker.dismiss()
        try:
            for worker in workers:
                expect_clean_exit(worker, timeout)
            witness.expect_intercepted()
        except Failure as failure:
            raise Failure(f"{text}; {failure}") from None

    # Equal processes can differ by more than the target, so one slow pair proves nothing.
    if any(ratio.low > TARGET for ratio in ratios.values()):
        raise Failure(f"{text}; every pair is above {TARGET}")
    if any(ratio.middle > TARGET for ratio in ratios.values()):
        return f"{text}; above {TARGET}, but not in every pair: try more --pairs"
    return text
