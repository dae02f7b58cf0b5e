"""Programs that are built against libgpuinfo, and a daemon that follows a script."""

from contextlib import suppress
import json
import os
from pathlib import Path
import select
import shlex
import socket
import subprocess
import threading
from typing import Callable

from sim.node import build_dir

from .lab import Lab
from .process import SOURCE, TIMEOUT, run

LIBRARY = SOURCE / "client/libgpuinfo"

# What to send, perhaps made from the request's id, or None to wait for the hang-up.
Step = bytes | Callable[[int], bytes] | None


def compiler() -> list[str]:
    return [*shlex.split(os.environ.get("CC", "cc")), *shlex.split(os.environ.get("CFLAGS", ""))]


def compile_program(
    source: Path, folder: Path, *options: str, header: Path = LIBRARY, libs: Path | None = None
) -> Path:
    """LD_LIBRARY_PATH can give the program another library than the one it was linked with."""
    libs = libs or build_dir() / ".libs"
    program = folder / source.stem
    link = [f"-L{libs}", f"-Wl,--enable-new-dtags,-rpath,{libs}", "-lgpuinfo", *options]
    run(*compiler(), "-Wall", "-Wextra", "-Werror", f"-I{header}", source, *link, "-o", program)
    return program


class Running:
    """A program whose lines are read as it prints them."""

    def __init__(self, lab: Lab, *argv: str | Path, env: dict[str, str]):
        popen = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, bufsize=0)
        self.process = lab.enter_context(popen)
        lab.callback(self.process.kill)

    def next_line(self) -> str:
        assert self.process.stdout and select.select([self.process.stdout], [], [], TIMEOUT)[0]
        return self.process.stdout.readline().decode().rstrip("\n")

    def wait(self) -> int:
        return self.process.wait(TIMEOUT)


def reply(id: int, text: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","id":%d,%s}\n' % (id, text)


def serve_fake(lab: Lab, *scripts: list[Step]) -> dict[str, str]:
    """Serves one connection for each script, and returns the environment for a client."""
    path = lab.folder() / "fake.sock"
    listener = lab.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen()

    def follow(script: list[Step], conn: socket.socket) -> None:
        request = json.loads(conn.recv(4096))
        for step in script:
            if step is None:
                conn.recv(1)
            else:
                conn.sendall(step(request["id"]) if callable(step) else step)

    def serve() -> None:
        for script in scripts:
            with listener.accept()[0] as conn, suppress(ConnectionError):
                follow(script, conn)

    threading.Thread(target=serve, daemon=True).start()
    return {**os.environ, "GPUINFO_SOCKET": str(path)}
