"""A child process, bare or under the shim, that can't outstay its time."""

import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent


class Failure(Exception):
    """A child misbehaved."""


@dataclass(frozen=True)
class Shim:
    library: Path
    options: str = ""
    # Without one, `findings` finds none. With one, notes are symbolized too, which takes time.
    has_report: bool = True


class Child:
    def __init__(
        self,
        command: Sequence[str | Path],
        shim: Shim | None,
        environment: Mapping[str, str] | None = None,
        folder: tempfile.TemporaryDirectory[str] | None = None,
    ) -> None:
        self.shim = shim
        self._folder = folder or tempfile.TemporaryDirectory()
        self._stdout, self._stderr, self._report = (
            Path(self._folder.name, name) for name in ("stdout", "stderr", "report")
        )
        self._timed_out = False
        variables = {**os.environ, **(environment or {})}
        variables.pop("LD_PRELOAD", None)
        if shim:
            report = f'report="{self._report}"' if shim.has_report else ""
            variables["LD_PRELOAD"] = str(shim.library)
            variables["CUWARDEN_OPTIONS"] = ":".join(filter(None, [report, shim.options]))
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self._started = time.perf_counter()
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=ROOT,
                env=variables,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self._kill()
            self.process.wait()
        self._folder.cleanup()

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """Kills the child if the block takes longer. A wait with a time-out would poll, and blur timings."""

        def expire() -> None:
            self._timed_out = True
            self._kill()

        timer = threading.Timer(seconds, expire)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def wait(self, timeout: float) -> float:
        """Expects a clean exit, and returns the seconds that the child lived."""
        with self.time_limit(timeout):
            status = self.process.wait()
            lifetime = time.perf_counter() - self._started
        if status != 0:
            raise self.failure("timed out" if self._timed_out else f"ended with status {status}")
        return lifetime

    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def findings(self) -> set[str]:
        """The rules of the warnings and errors so far."""
        lines = self._report.read_text().splitlines() if self._report.exists() else []
        records = map(json.loads, lines)
        return {r["rule"] for r in records if r["kind"] == "finding" and r["severity"] != "note"}

    def expect_intercepted(self) -> int:
        """How many cuBLAS calls the shim saw. It tells at exit, under `verbosity=3`."""
        output = self.stderr() + self.stdout()  # A tool may merge the two.
        calls = sum(map(int, re.findall(r"cuwarden: intercepted (\d+) cuBLAS calls", output)))
        if calls == 0:
            raise self.failure("no cuBLAS call passed through the shim")
        return calls

    def failure(self, what: str) -> Failure:
        tail = self.stdout().splitlines()[-8:] + self.stderr().splitlines()[-30:]
        side = "under cuwarden" if self.shim else "without cuwarden"
        return Failure("\n    ".join([f"{side}: {what}", *(line[:240] for line in tail)]))
