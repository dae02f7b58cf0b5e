"""gpuinfo-cli on a simulated node."""

from abc import ABC, abstractmethod
import json
from pathlib import Path
from typing import Any

from sim.node import Fault

from . import process


class Commands(ABC):
    @abstractmethod
    def env(self, faults: list[Fault] | None = None, **variables: str) -> dict[str, str]:
        """The environment of a client on this node."""

    def cli(
        self,
        *args: str | Path,
        env: dict[str, str] | None = None,
        faults: list[Fault] | None = None,
        **options: Any,
    ) -> process.Result:
        """Run gpuinfo-cli with env added. It must exit with status=, 0 by default."""
        return process.cli(*args, env=self.env(faults, **(env or {})), **options)

    def cli_json(self, *args: str | Path, **options: Any) -> Any:
        return json.loads(self.cli(*args, "--json", **options).stdout)
