"""Owns the nodes and daemons of a test, and clears them away."""

from contextlib import ExitStack
import os
from pathlib import Path
import shutil
import tempfile
from typing import Any

import pytest

from sim import machines
from sim.hardware import Machine
from sim.node import Node
from sim.standin import StandIn

from .daemon import Daemon
from .process import wait_until

RUNTIMES = ["system", "6.3.3"]


def runtime_variables(runtime: str) -> dict[str, str]:
    if runtime == "system":
        return {}
    prefix = os.environ.get("GPUINFO_TEST_ROCR")
    if not prefix:
        pytest.skip("GPUINFO_TEST_ROCR does not name the prefix of a ROCr 6.3.3")
    return {"ROCM_PATH": prefix, "LD_LIBRARY_PATH": f"{prefix}/lib"}


def place_for_trees() -> str | None:
    """A tree is thousands of folders, which some disks take many seconds to remove."""
    return "/dev/shm" if shutil.disk_usage("/dev/shm").free > 1 << 30 else None


class Lab(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._served: dict[tuple[str, str], Daemon] = {}

    def folder(self, parent: str | None = None) -> Path:
        """Unlike tmp_path, short enough for a socket and open to other users."""
        path = Path(self.enter_context(tempfile.TemporaryDirectory("", "gpuinfo-", parent)))
        path.chmod(0o755)
        return path

    def boot(
        self, machine: str | Machine, runtime: str = "system", standin: StandIn | None = None
    ) -> Node:
        variables = runtime_variables(runtime)
        hardware = machines.machine(machine) if isinstance(machine, str) else machine
        node = Node(hardware, self.folder(place_for_trees()), standin)
        node.variables = variables
        return node

    def start(self, node: Node | str, *args: str, **options: Any) -> Daemon:
        """Start gpuinfod, and return once it listens. The first probe may still be running."""
        daemon = Daemon(self.boot(node) if isinstance(node, str) else node, *args, **options)
        self.callback(daemon.stop)
        wait_until(daemon.listens)
        return daemon

    def serve(self, machine: str, runtime: str = "system") -> Daemon:
        if (machine, runtime) not in self._served:
            self._served[machine, runtime] = self.start(self.boot(machine, runtime))
        return self._served[machine, runtime]
