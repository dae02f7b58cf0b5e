"""Runs `check` and reads its answer."""

from dataclasses import dataclass
import json
from pathlib import Path
from typing import Any

from harness.daemon import Daemon

STATUS = {"yes": 0, "no": 1, "unknown": 3}
GFX90A = "gfx90a:sramecc+"


@dataclass
class Checked:
    """The entry of one path, on a node with one GPU."""

    file: dict[str, Any]

    @property
    def host(self) -> Any:
        (host,) = self.file["hosts"]
        return host

    @property
    def gpu(self) -> Any:
        (gpu,) = self.host["gpus"]
        return gpu

    def paths(self, *kinds: str) -> list[str]:
        return [part["path"] for part in self.file["parts"] if part["kind"] in kinds]


def check(
    daemon: Daemon, path: Path | str, verdict: str, words: str = "", *options: str, **how: Any
) -> Checked:
    """The exit code and every verdict must be this one, and the reason must have the words."""
    result = daemon.cli("check", "--json", *options, path, status=None, **how)
    answer = json.loads(result.stdout)
    (file,) = answer["files"]
    found = Checked(file)
    said = found.gpu["reason"] if file["hosts"] else file["error"]
    assert answer["verdict"] == file["verdict"] == verdict and words in said, said
    assert result.returncode == STATUS[verdict]
    assert not file["hosts"] or found.gpu["verdict"] == verdict
    return found
