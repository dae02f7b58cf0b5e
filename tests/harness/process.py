"""Running programs and waiting for things."""

import os
from pathlib import Path
import subprocess
import time
from typing import Any, Callable, TypeVar

from sim.node import built

SOURCE = Path(__file__).resolve().parents[2]
TIMEOUT = 30  # seconds; only a broken program on a busy machine gets near it

T = TypeVar("T")
Result = subprocess.CompletedProcess[str]


def run(*argv: str | Path, status: int | None = 0, **options: Any) -> Result:
    """Run a command to its end and check its exit status, unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", TIMEOUT)
    options.setdefault("encoding", "utf-8")
    result = subprocess.run(argv, capture_output=True, **options)
    assert_no_sanitizer_report(os.fsdecode(result.stderr))
    assert status in (
        None,
        result.returncode,
    ), f"{argv} exited with {result.returncode}:\n{result.stdout[:2000]}{result.stderr}"
    return result


def cli(*args: str | Path, **options: Any) -> Result:
    return run(built("gpuinfo-cli"), *args, **options)


def assert_no_sanitizer_report(stderr: str) -> None:
    assert "Sanitizer" not in stderr and ": runtime error: " not in stderr, stderr


def wait_until(condition: Callable[[], T | None], seconds: float = TIMEOUT) -> T:
    """Return the first true result of condition."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)
    return result


def resident_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) * 1024


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def children(pid: int) -> list[int]:
    listing = run("ps", "-o", "pid=", "--ppid", str(pid), status=None).stdout
    return [int(child) for child in listing.split()]
