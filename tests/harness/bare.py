"""Commands on a simulated node where no daemon runs."""

from sim.node import Fault, Node

from .commands import Commands


class Bare(Commands):
    """The default socket's folder is the node's own, so the real machine's is never touched."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.socket = node.root / "run/gpuinfo/gpuinfo.sock"
        self.socket.parent.mkdir(parents=True, exist_ok=True)

    def env(self, faults: list[Fault] | None = None, **variables: str) -> dict[str, str]:
        return self.node.env(faults, **variables)
