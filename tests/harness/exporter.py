"""gpuinfo-exporter and other web servers on loopback, and the text that they serve."""

from http.client import HTTPConnection
import os
from pathlib import Path
import re
import shlex
import subprocess
from typing import Any

from sim.node import Node, built

from .daemon import Daemon
from .lab import Lab
from .process import TIMEOUT, assert_no_sanitizer_report, wait_until

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Samples:
    def __init__(self, text: str) -> None:
        self.rows: list[tuple[str, dict[str, str], float]] = []
        for line in (line for line in text.split("\n") if line and line[0] != "#"):
            match = SAMPLE.fullmatch(line)
            assert match, line
            pairs = LABEL.findall(match[2] or "")
            labels = {key: re.sub(r"\\(.)", self._unescape, value) for key, value in pairs}
            self.rows.append((match[1], labels, float(match[3])))

    @staticmethod
    def _unescape(match: re.Match[str]) -> str:
        return "\n" if match[1] == "n" else match[1]

    def select(self, metric: str, /, **wanted: str) -> list[tuple[dict[str, str], float]]:
        return [
            row[1:] for row in self.rows if row[0] == metric and wanted.items() <= row[1].items()
        ]

    def labels(self, metric: str, /, **wanted: str) -> list[dict[str, str]]:
        return [labels for labels, _ in self.select(metric, **wanted)]

    def values(self, metric: str, /, **wanted: str) -> list[float]:
        return [value for _, value in self.select(metric, **wanted)]


class WebServer:
    """A program that says where it listens, on a line that announcement matches."""

    def __init__(self, lab: Lab, argv: list[str | Path], announcement: str, **options: Any):
        self.log_path = lab.folder() / "log"
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(argv, stdout=log, stderr=log, **options)
        self.pid = self.process.pid
        lab.callback(self.stop)
        match = wait_until(lambda: self._said(announcement))
        self.host, self.port = match[1].strip("[]"), int(match[2])

    def _said(self, pattern: str) -> re.Match[str] | None:
        assert self.process.poll() is None, self.log()
        return re.search(pattern, self.log())

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def connect(self) -> HTTPConnection:
        return HTTPConnection(self.host, self.port, timeout=TIMEOUT)

    def get(self, path: str = "/metrics") -> str:
        connection = self.connect()
        try:
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        finally:
            connection.close()

    def scrape(self) -> Samples:
        return Samples(self.get())

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(TIMEOUT)
        finally:
            self.process.kill()


class Exporter(WebServer):
    def __init__(
        self, lab: Lab, source: Daemon | Path, *args: str, launcher: str = "", **options: Any
    ):
        if isinstance(source, Daemon):
            source.call("query", fields=["index"])  # waits for the first probe
        path = source.socket if isinstance(source, Daemon) else source
        wrapper = shlex.split(f"{launcher} {os.environ.get('GPUINFO_TEST_WRAPPER', '')}")
        argv = [str(built("gpuinfo-exporter")), f"--socket={path}", "--listen=127.0.0.1:0", *args]
        super().__init__(lab, [*wrapper, *argv], r"listening on (\S+):(\d+)\n", **options)

    def stop(self) -> None:
        super().stop()
        assert_no_sanitizer_report(self.log())
        assert self.process.returncode == 0, self.log()


def node_exporter(lab: Lab, node: Node, *args: str) -> WebServer:
    """With only the collectors that read amdgpu's files, and without metrics about itself."""
    # Its drm collector gives up at a device without this file, which the real partitions have.
    for device in node.root.glob("sys/devices/platform/amdgpu_xcp_*"):
        (device / "uevent").write_text("MODALIAS=platform:amdgpu_xcp\n")
    argv = [
        "prometheus-node-exporter",
        "--web.listen-address=127.0.0.1:0",
        "--web.disable-exporter-metrics",
        "--collector.disable-defaults",
        "--collector.drm",
        "--collector.hwmon",
        f"--path.sysfs={node.root}/sys",
    ]
    return WebServer(lab, [*argv, *args], r'"Listening on" address=(\S+):(\d+)\n')
