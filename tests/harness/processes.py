"""Asking a daemon about processes and jobs, as one user or another."""

import json
import subprocess
import sys
from typing import Any

import pytest

from sim.processes import Processes

from .daemon import Daemon
from .health import QUICK
from .lab import Lab
from .limits import acting_as
from .process import run
from .rpc import request

ALICE, BOB = 61001, 61002

CLIENT = """
import os, socket, sys
os.seteuid(int(sys.argv[2]))
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
client.sendall(sys.stdin.buffer.read() + b"\\n")
print(client.makefile().readline())
"""


def start(lab: Lab, machine: str = "mi210-x8", *args: str) -> tuple[Daemon, Processes]:
    node = lab.boot(machine)
    processes = Processes(node)
    return lab.start(node, *(args or QUICK)), processes


def listed(daemon: Daemon, **params: Any) -> dict[int, Any]:
    """The processes by PID."""
    return {entry["pid"]: entry for entry in daemon.call("processes", **params)["processes"]}


def call_as(daemon: Daemon, uid: int, method: str, **params: Any) -> Any:
    with acting_as(uid):
        client = daemon.connect()
    with client:
        return client.call(method, **params)


def call_from_pid_namespace(daemon: Daemon, uid: int, method: str) -> Any:
    unshare = "unshare", "--pid", "--fork"
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("no PID namespace can be made here")
    client = sys.executable, "-c", CLIENT, daemon.socket, str(uid)
    return json.loads(run(*unshare, *client, input=json.dumps(request(method))).stdout)["result"]
