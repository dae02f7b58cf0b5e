"""Times calls over an open connection, with the one client of tests/bench/round-trip.c."""

import json
from pathlib import Path
from statistics import median
import subprocess
from typing import Any

from sim.node import built

from .lab import Lab
from .process import run, wait_until
from .rpc import request

ROUNDS = 31  # many and short, since where the scheduler puts a process outweighs all else
Params = dict[str, Any]
Caller = tuple[list[str | Path], str]  # the arguments of round-trip, and its input


def _text(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def bare(path: Path, *requests: str, newlines: int = 1) -> Caller:
    return ["bare", path, str(newlines)], "".join(f"{line}\0" for line in requests)


def rpc(path: Path, method: str, *params: Params) -> Caller:
    return bare(path, *(_text(request(method, **each)) + "\n" for each in params))


def library(mode: str, path: Path, method: str, params: Params) -> Caller:
    return [mode, path, method, _text(params)], ""


def time_callers(*callers: Caller, calls: int = 300) -> list[float]:
    """Each caller's median seconds for a call; they take turns."""

    def once(arguments: list[str | Path], requests: str) -> float:
        argv = built("tests/bench/round-trip"), *arguments[:2], str(calls), *arguments[2:]
        return float(run(*argv, input=requests).stdout)

    rounds = [[once(*caller) for caller in callers] for _ in range(ROUNDS)]
    return [median(times) for times in zip(*rounds)]


class Redis:
    """Its GET of a reply's text is the floor: a round trip that moves as much, and does no work."""

    def __init__(self, lab: Lab) -> None:
        self._path = lab.folder() / "socket"
        argv = ["redis-server", "--port", "0", "--save", "", "--unixsocket", str(self._path)]
        server = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
        lab.callback(server.wait)
        lab.callback(server.kill)
        wait_until(self._path.exists)

    def get(self, result: Any) -> Caller:
        run("redis-cli", "-s", self._path, "-x", "set", "k", input=_text(result))
        return bare(self._path, "GET k\r\n", newlines=2)
