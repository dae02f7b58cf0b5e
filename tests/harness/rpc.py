"""A JSON-RPC client that hides nothing."""

import json
from pathlib import Path
import socket
from typing import Any

from .process import TIMEOUT


class RpcError(Exception):
    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error)
        self.code: int = error["code"]
        self.message: str = error["message"]


def request(method: str, id: Any = 1, **params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, "method": method} | ({"params": params} if params else {})


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.lines = self.socket.makefile("rb")
        try:
            self.socket.connect(str(path))
        except OSError:
            self.close()
            raise
        self.socket.settimeout(TIMEOUT)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.lines.close()
        self.socket.close()

    def send(self, message: Any) -> None:
        """Send bytes as they are, and anything else as a line of JSON."""
        raw = message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n"
        self.socket.sendall(raw)

    def receive(self) -> Any:
        """The next message, or None once the daemon has closed the connection."""
        line = self.lines.readline()
        return json.loads(line) if line else None

    def finish(self) -> list[Any]:
        """Close our half, and return all remaining messages."""
        self.socket.shutdown(socket.SHUT_WR)
        return list(iter(self.receive, None))

    def call(self, method: str, **params: Any) -> Any:
        self.send(request(method) | ({"params": params} if params else {}))
        reply = self.receive()
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]
