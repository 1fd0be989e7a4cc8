"""Runs a command without and with the shim, and expects the same from both."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bench.child import Child, Failure, Shim

from .catalogue import Framework


def expect_clean_exit(child: Child, timeout: float) -> None:
    child.wait(timeout)
    if findings := child.findings():
        raise child.failure(f"reported {', '.join(sorted(findings))}")


def expect_same(
    command: Sequence[str | Path],
    observe: Callable[[str], list[str]],
    shim: Shim,
    timeout: float,
    environment: Mapping[str, str] | None = None,
) -> tuple[list[str], int]:
    """Returns what `observe` found in both outputs, and the number of cuBLAS calls."""

    def run(side: Shim | None) -> tuple[list[str], int]:
        with Child(command, side, environment) as child:
            expect_clean_exit(child, timeout)
            seen = observe(child.stdout())
            if not seen:
                raise child.failure("printed no result")
            return seen, child.expect_intercepted() if side else 0

    bare, _ = run(None)
    guarded, calls = run(shim)
    if guarded == bare:
        return bare, calls
    again, _ = run(None)
    if again != bare:
        raise differing("inconclusive: two runs without cuwarden differ", bare, again)
    raise differing("the results differ under cuwarden, and two runs without it agree", bare, guarded)


def differing(what: str, before: list[str], after: list[str]) -> Failure:
    changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return Failure("\n    ".join([what, *(line[:200] for line in changes[:12])]))


def check_case(framework: Framework, case: str, shim: Shim, timeout: float) -> str:
    def results(output: str) -> list[str]:
        return [line for line in output.splitlines() if line.startswith("result ")]

    shim = framework.with_suppressions(shim)
    same, calls = expect_same([*framework.command(), case], results, shim, timeout, framework.environment())
    return f"{len(same)} results identical, {calls:,} cuBLAS calls intercepted"
