"""gpuinfod on a simulated node."""

import os
from pathlib import Path
import shlex
import subprocess
import tempfile
from typing import Any

from sim.node import Fault, Node, built

from . import process
from .commands import Commands
from .rpc import Client


class Daemon(Commands):
    """The socket belongs to the node, so a second Daemon there is a restart or a rival."""

    def __init__(self, node: Node, *args: str, faults: list[Fault] | None = None, **env: str):
        self.node = node
        self.socket = node.root / "run/gpuinfo.sock"
        self.socket.parent.mkdir(exist_ok=True)
        wrapper = shlex.split(os.environ.get("GPUINFO_TEST_WRAPPER", ""))
        with tempfile.NamedTemporaryFile(dir=node.root, suffix=".log", delete=False) as log:
            self.log_path = Path(log.name)
            self.process = subprocess.Popen(
                [*wrapper, str(built("gpuinfod")), "--socket", str(self.socket), *args],
                env=node.env(faults, **env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self.process.pid
        self.stopped = False

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def listens(self) -> bool:
        assert self.process.poll() is None, f"gpuinfod exited:\n{self.log()}"
        try:
            self.connect().close()
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        return True

    def connect(self) -> Client:
        return Client(self.socket)

    def call(self, method: str, **params: Any) -> Any:
        with self.connect() as client:
            return client.call(method, **params)

    def env(self, faults: list[Fault] | None = None, **variables: str) -> dict[str, str]:
        return self.node.env(faults, **{"GPUINFO_SOCKET": str(self.socket), **variables})

    def kill(self) -> None:
        self.stopped = True
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """Every test also checks that the daemon lasted, and exits cleanly."""
        if self.stopped:
            return
        try:
            self.process.terminate()
            status = self.process.wait(process.TIMEOUT)
        finally:
            self.kill()
        print(self.log())  # pytest shows this with a failure
        process.assert_no_sanitizer_report(self.log())
        assert status == 0, f"gpuinfod exited with {status}"
