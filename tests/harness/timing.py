"""Side-by-side measurements for the benchmarks."""

from dataclasses import dataclass, field
import json
from pathlib import Path
import shlex
from statistics import median
import tempfile
import time
from typing import Callable, Sequence

from .process import run

ROUNDS = 5  # contenders take turns, so that a busy moment does not fall on just one
Command = Sequence[str | Path]


def time_commands(
    *commands: Command, env: dict[str, str] | None = None, runs: int = 20, status: int = 0
) -> list[float]:
    """Each command's median wall time in seconds. They may exit with 0 or status."""
    lines = [shlex.join(map(str, command)) for command in commands]
    samples: list[list[float]] = [[] for _ in commands]
    with tempfile.NamedTemporaryFile() as report:
        options = f"-N -i --warmup 1 --runs {runs} --export-json {report.name}".split()
        for _ in range(ROUNDS):
            run("hyperfine", *options, *lines, env=env, timeout=None)
            results = json.loads(Path(report.name).read_text())["results"]
            for times, result in zip(samples, results):
                assert set(result["exit_codes"]) <= {0, status}, result["command"]
                times += result["times"]
    return [median(times) for times in samples]


def time_calls(*functions: Callable[[], object], calls: int = 200) -> list[float]:
    """Each function's wall time per call in seconds: the median of the rounds."""
    samples: list[list[float]] = [[] for _ in functions]
    for _ in range(ROUNDS):
        for times, function in zip(samples, functions):
            start = time.perf_counter()
            for _ in range(calls):
                function()
            times.append((time.perf_counter() - start) / calls)
    return [median(times) for times in samples]


def show(value: float, unit: str) -> str:
    scales = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "us")], "B": [(1e6, "MB"), (1e3, "kB")]}
    steps = scales.get(unit, [(1, unit)])
    factor, name = next((step for step in steps if value >= step[0]), steps[-1])
    return f"{value / factor:.4g} {name}"


@dataclass
class Report:
    """Figures against their targets. Units are "s", "B", or anything to print as it is."""

    rows: list[tuple[str, str, str, str]] = field(default_factory=list)

    def faster(self, what: str, ours: float, peer: float, times: float, unit: str = "s") -> None:
        """The target is that the peer takes at least this many times as much."""
        figures = f"{show(ours, unit)} vs {show(peer, unit)}"
        self._add(what, figures, f"{peer / ours:.2f}x less, target {times}x", peer >= ours * times)

    def within(self, what: str, ours: float, floor: float, times: float, unit: str = "s") -> None:
        """The target is to take at most this many times the floor."""
        figures = f"{show(ours, unit)} vs {show(floor, unit)}"
        self._add(what, figures, f"{ours / floor:.2f}x, limit {times}x", ours <= floor * times)

    def beside(self, what: str, ours: float, floor: float) -> None:
        """For a time that has a floor, but no target."""
        figures = f"{show(ours, 's')} vs {show(floor, 's')}"
        self.rows.append((what, figures, f"{ours / floor:.2f}x", ""))

    def under(self, what: str, value: float, limit: float, unit: str = "s") -> None:
        self._add(what, show(value, unit), f"limit {show(limit, unit)}", value < limit)

    def note(self, what: str, value: float, unit: str = "s") -> None:
        self.rows.append((what, show(value, unit), "", ""))

    def lines(self) -> list[str]:
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows]

    def _add(self, what: str, figures: str, target: str, met: bool) -> None:
        self.rows.append((what, figures, target, "met" if met else "MISSED"))
