"""The frameworks, and how to run their programs."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from bench.child import Shim

from .outcome import Skipped


@dataclass(frozen=True)
class Framework:
    module: str
    cases: list[str]
    # Settings that make two runs give the same bits, and let processes share the GPU.
    variables: Mapping[str, str]
    # For the framework's own faults.
    suppressions: Path | None = None

    @property
    def timed_case(self) -> str:
        return self.cases[0]

    def command(self) -> list[str]:
        if not find_spec(self.module):
            raise Skipped(f"{self.module} is not installed")
        return [sys.executable, "-m", f"frameworks.programs.with_{self.module}"]

    def with_suppressions(self, shim: Shim) -> Shim:
        if not self.suppressions:
            return shim
        return replace(shim, options=f'suppressions="{self.suppressions}":{shim.options}')

    def environment(self) -> dict[str, str]:
        return {"PYTHONHASHSEED": "0", "PYTHONFAULTHANDLER": "1", "OMP_NUM_THREADS": "1", **self.variables}


FRAMEWORKS = [
    Framework(
        "torch",
        ["training", "threads", "streams", "graphs", "linalg", "loader", "profiler"],
        {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"},
    ),
    Framework("cupy", ["blas", "linalg", "threads"], {}),
    Framework(
        "jax",
        ["training", "linalg"],
        {
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false",
        },
        Path(__file__).resolve().with_name("jax.supp"),
    ),
]
