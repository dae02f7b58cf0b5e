"""Random requests in random pieces, read at random: each gets its own reply, in order."""

from contextlib import suppress
import json
import os
import random
import socket
import time

import pytest

from harness.limits import connect_many, constant
from harness.rpc import request

from .nuisance import LONGEST, line

SECONDS_MAX = 120
METHODS = [
    ("query", {}),
    ("query", {"where": ["index<2"]}),
    ("arch", {}),
    ("status", {"max_age_ms": 0, "fields": ["index"]}),
    ("subscribe", {}),
]


def one_request(rng):
    method, params = rng.choice(METHODS)
    return request(method, rng.randrange(10**9), **params)


def one_line(rng):
    """Returns the bytes, and a list of the replies that are due, each as outline() gives it."""
    single, batch = one_request(rng), [one_request(rng) for _ in range(rng.randint(1, 8))]
    notification = {"jsonrpc": "2.0", "method": "query"}
    choices = [
        (20, lambda: (line(single), [single["id"]])),
        (2, lambda: (b" " * rng.randrange(5000) + line(single), [single["id"]])),
        (4, lambda: (line(batch + [notification]), [[each["id"] for each in batch]])),
        (2, lambda: (line(notification), [])),
        (2, lambda: (b"\r\n", [])),
        (2, lambda: (b'{"id":\xff\n', [constant("RPC_PARSE_ERROR")])),
        (0.1, lambda: (b"x" * (LONGEST + rng.randint(1, 30000)) + b"\n", [constant("RPC_LIMIT")])),
    ]
    weights, makers = zip(*choices)
    return rng.choices(makers, weights)[0]()


def outline(reply):
    if isinstance(reply, list):
        return [outline(each) for each in reply]
    return reply["id"] if "result" in reply else reply["error"]["code"]


class Conversation:
    def __init__(self, client, rng, lines):
        self.socket, self.rng, self.received = client.socket, rng, bytearray()
        self.socket.setblocking(False)
        script = [one_line(rng) for _ in range(lines)]
        self.unsent = b"".join(text for text, _ in script).removesuffix(rng.choice([b"", b"\n"]))
        self.due = [reply for _, replies in script for reply in replies]

    def step(self):
        """Returns whether there is more to do."""
        with suppress(BlockingIOError):
            if self.unsent and self.rng.random() < 0.7:
                sent = self.socket.send(self.unsent[: 1 << self.rng.randrange(17)])
                self.unsent = self.unsent[sent:]
                if not self.unsent:
                    self.socket.shutdown(socket.SHUT_WR)
            else:
                self.take(self.socket.recv(1 << self.rng.randrange(8, 21)))
        return bool(self.unsent or self.due)

    def take(self, data):
        assert data, f"closed, with {len(self.due)} replies due"
        *lines, self.received = (self.received + data).split(b"\n")
        for reply in map(json.loads, lines):
            if "method" not in reply:
                assert outline(reply) == self.due.pop(0)


@pytest.mark.parametrize("clients, lines", [(4, 1000), (200, 60)], ids=["few", "memory is tight"])
def test_conversations(lab, scale, clients, lines):
    daemon, rng = lab.start("mi210-x8"), random.Random(clients)
    daemon.call("query")
    connections = connect_many(lab, daemon, max(2, int(clients * scale)), os.geteuid())
    going = [Conversation(client, rng, lines) for client in connections]
    deadline = time.monotonic() + SECONDS_MAX
    while going := [conversation for conversation in going if conversation.step()]:
        assert time.monotonic() < deadline
