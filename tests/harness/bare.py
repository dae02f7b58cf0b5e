"""Commands on a simulated node where no daemon runs."""

import json
from pathlib import Path
from typing import Any

from sim.node import Fault, Node

from . import process


class Bare:
    """The default socket's folder is the node's own, so the real machine's is never touched."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.socket = node.root / "run/gpuinfo/gpuinfo.sock"
        self.socket.parent.mkdir(parents=True, exist_ok=True)

    def env(self, faults: list[Fault] | None = None, **variables: str) -> dict[str, str]:
        return self.node.env(faults, **variables)

    def cli(
        self,
        *args: str | Path,
        env: dict[str, str] | None = None,
        faults: list[Fault] | None = None,
        **options: Any,
    ) -> process.Result:
        """As Daemon.cli()."""
        return process.cli(*args, env=self.env(faults, **(env or {})), **options)

    def cli_json(self, *args: str | Path, **options: Any) -> Any:
        return json.loads(self.cli(*args, "--json", **options).stdout)
