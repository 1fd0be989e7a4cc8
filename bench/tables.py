"""What is measured."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Workload:
    """programs/workload.cpp reads the fields in this order."""

    routine: Literal["none", "get_stream", "synchronize", "axpy", "dot", "gemv", "gemm"]
    size: int = 0  # of each dimension
    threads: int = 1
    sharing: Literal["own", "mutex", "race", "per_call"] = "own"
    scalar: Literal["host", "device", "mismatched"] = "host"  # the last is on the device, in host mode
    streams: int = 1  # of each thread, used in turn
    live_handles: int = 1
    used_handles: int = 1  # in turn
    workspace: bool = False  # a user workspace for each thread
    set_each_call: bool = True  # the stream, and the workspace if there is one
    queue: int = 1024  # calls before a thread waits, which keeps a slice from running over

    def __str__(self) -> str:
        return " ".join(map(str, astuple(self))).lower()


@dataclass(frozen=True)
class Side:
    """One of the processes that take turns."""

    name: str
    mode: Literal["repair", "check"] | None = None
    sanitizer: bool = False


@dataclass(frozen=True)
class Row:
    label: str
    workloads: Mapping[Side, Workload]
    # What the shim must report. Without one, it must stay silent.
    finding: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    # Calls a second of `baselines`, then each other side relative to each of them.
    baselines: list[Side]
    others: list[Side]
    rows: list[Row] = field(repr=False)
    seconds: float = 0.02
    turns: int = 7
    most_rounds: int | None = None
    in_nanoseconds: bool = False
    with_memory: bool = False


BARE = Side("bare")
# Shows the noise: it should get a ratio of 1.
CONTROL = Side("bare again")
REPAIR = Side("repair", "repair")
CHECK = Side("check", "check")
SANITIZER = Side("compute-sanitizer", sanitizer=True)
MUTEX = Side("mutex")
OWN = Side("a handle each")
RACE = Side("cuwarden", "repair")

THREAD_COUNTS = (1, 2, 4, 8, 16, 32, 64)
GEMM = Workload("gemm", 32)
AXPY = Workload("axpy", 256)
ROUTINES = {
    "axpy 256": AXPY,
    "axpy 16M": Workload("axpy", 1 << 24, queue=32),
    "dot 256": Workload("dot", 256),
    "dot 16M": Workload("dot", 1 << 24),
    "gemv 32": Workload("gemv", 32),
    "gemv 4096": Workload("gemv", 4096, queue=32),
    "gemm 32": GEMM,
    "gemm 1024": Workload("gemm", 1024, queue=8),
    "gemm 32, workspace": replace(GEMM, workspace=True),
}


def alike(label: str, workload: Workload, *sides: Side, finding: str | None = None) -> Row:
    return Row(label, dict.fromkeys([BARE, REPAIR, CHECK, *sides], workload), finding)


def overhead_rows() -> Iterator[Row]:
    empty = Workload("axpy", set_each_call=False, queue=1 << 30)
    setter = replace(empty, routine="none", set_each_call=True)
    calls = {
        "compute": empty,
        "compute, workspace": replace(empty, workspace=True),
        "setter": setter,
        "getter": replace(empty, routine="get_stream"),
    }
    for name, call in calls.items():
        yield alike(f"{name}, 1 handle", call)
        for count in (100, 10_000):
            yield alike(f"{name}, 1 of {count:,} handles", replace(call, live_handles=count))
            yield alike(f"{name}, {count:,} handles in turn", replace(call, live_handles=count, used_handles=count))
    for count in (2, 32):
        yield alike(f"setter, {count} streams in turn", replace(setter, streams=count))
    yield alike("set stream, compute, 32 streams in turn", replace(empty, streams=32, set_each_call=True))
    yield alike("set stream, set workspace, compute", replace(empty, workspace=True, set_each_call=True))
    yield alike("stream synchronize", replace(empty, routine="synchronize"))


def correct_rows() -> Iterator[Row]:
    for name, workload in ROUTINES.items():
        yield alike(name, workload, CONTROL)
    yield alike("axpy 256, 32 streams in turn", replace(AXPY, streams=32), CONTROL)
    yield alike("axpy 256, workspace", replace(AXPY, workspace=True), CONTROL)
    yield alike("gemm 32, 16 threads, a handle each", replace(GEMM, threads=16), CONTROL)
    yield alike("gemm 32, 16 threads, mutex", replace(GEMM, threads=16, sharing="mutex"), CONTROL)


def raced(name: str, threads: int) -> Row:
    own = replace(ROUTINES[name], threads=threads)
    workloads = {MUTEX: replace(own, sharing="mutex"), OWN: own, RACE: replace(own, sharing="race")}
    if threads == 1:
        return Row(f"{name}, 1 thread", workloads)
    return Row(f"{name}, {threads} threads", workloads, "handle-race")


def finding_rows() -> Iterator[Row]:
    yield alike("workspace-race: axpy 256", replace(AXPY, workspace=True, streams=2), finding="workspace-race")
    # The broken program crashes unless it is repaired, so it is compared with the fixed one.
    scalars = {BARE: replace(AXPY, scalar="device"), REPAIR: replace(AXPY, scalar="mismatched")}
    yield Row("pointer-mode-mismatch: axpy 256", scalars, "pointer-mode-mismatch")
    yield alike("handle-churn (a note): gemm 32", replace(GEMM, sharing="per_call"))


def select(table: Table, wanted: Callable[[str], object]) -> Table:
    return replace(table, rows=[row for row in table.rows if wanted(row.label)])


OVERHEAD = Table(
    "overhead",
    "CPU nanoseconds of a call that does no work, and those that cuwarden adds",
    [BARE],
    [REPAIR, CHECK],
    list(overhead_rows()),
    seconds=0.005,
    in_nanoseconds=True,
)
CORRECT = Table("correct", "Correct programs", [BARE], [CONTROL, REPAIR, CHECK], list(correct_rows()))
# A table of its own: after eight workloads the shim recycles handles, which would hide their memory.
SCALING = Table(
    "scaling",
    "A repaired race, by number of threads",
    [MUTEX, OWN],
    [RACE],
    [raced("gemm 32", threads) for threads in THREAD_COUNTS],
    seconds=0.04,
    turns=5,
    with_memory=True,
)
RACES = Table(
    "races",
    "A repaired race, by routine",
    [MUTEX, OWN],
    [RACE],
    [
        raced(name, threads)
        for name in ("axpy 256", "dot 256", "gemv 32", "gemm 1024", "gemm 32, workspace")
        for threads in (4, 16, 64)
    ],
    seconds=0.03,
    turns=3,
)
FINDINGS = Table("findings", "A finding on every call", [BARE], [REPAIR, CHECK], list(finding_rows()))
# It starts slowly, and the difference is far above the noise.
SANITIZED = Table(
    "sanitizer",
    "Against compute-sanitizer's memcheck",
    [BARE, SANITIZER],
    [REPAIR, CHECK],
    [alike(name, ROUTINES[name], SANITIZER) for name in ("axpy 256", "dot 256", "gemm 32", "gemm 1024")],
    seconds=0.05,
    turns=3,
    most_rounds=1,
)
TABLES = {table.name: table for table in (OVERHEAD, CORRECT, SCALING, RACES, FINDINGS, SANITIZED)}
