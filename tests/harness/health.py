"""Asking a daemon for its verdict, and waiting for one."""

import json
import time
from typing import Any

from sim.node import Node

from .daemon import Daemon
from .lab import Lab
from .process import TIMEOUT

PERIOD = 0.05
QUICK = "--interval", str(PERIOD), "--settle", "0.2"


def verdict(daemon: Daemon, *args: str) -> tuple[int, list[str]]:
    """The exit status of health with fresh readings, and each problem as "severity code"."""
    daemon.call("status", max_age_ms=0)
    result = daemon.cli("health", "--json", *args, status=None)
    return result.returncode, summarise(json.loads(result.stdout))


def summarise(result: dict[str, Any]) -> list[str]:
    return [f"{problem['severity']} {problem['code']}" for problem in result["problems"]]


def becomes(daemon: Daemon, status: int, *problems: str) -> list[dict[str, Any]]:
    """Waits for this verdict, and returns its problems. Only the sampler reads the sensors."""
    deadline = time.monotonic() + TIMEOUT
    expected = {0: True, 1: False, 3: None}[status], list(problems)
    while True:
        result = daemon.call("query", where=["usable=true", "usable=false"])
        if (result.get("healthy"), summarise(result)) == expected:
            break
        assert time.monotonic() < deadline, f"{expected} never came: {result['problems']}"
        time.sleep(0.01)
    return list(result["problems"])


def stays(daemon: Daemon, status: int, *problems: str, periods: int = 20) -> None:
    """For a daemon that was started with QUICK. This can only miss a change, never invent one."""
    deadline = time.monotonic() + periods * PERIOD
    while time.monotonic() < deadline:
        assert verdict(daemon) == (status, list(problems))


def start_healthy(lab: Lab, node: Node | str = "mi210-x8", *args: str, **options: Any) -> Daemon:
    daemon = lab.start(node, *QUICK, *args, **options)
    assert verdict(daemon) == (0, [])
    return daemon


def restart(lab: Lab, daemon: Daemon, *args: str) -> Daemon:
    """Kills it without warning, and starts another."""
    daemon.kill()
    return lab.start(daemon.node, *QUICK, *args)
