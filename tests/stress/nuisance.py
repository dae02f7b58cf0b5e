"""Clients that behave badly, in a process of their own."""

from contextlib import contextmanager, suppress
import json
import multiprocessing
import os
import random
import socket
import time

from harness.limits import constant
from harness.rpc import request

SECONDS_MAX = 120
LONGEST = constant("REQUEST_BYTES_MAX")


def line(message):
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


QUERY = line(request("query"))
FILTERED = line(request("query", where=["index>=0"]))  # a long reply that is made anew each time
BATCH = line([request("query", where=["index>=0"])] * constant("BATCH_MAX"))
COSTLY = b"".join(
    map(
        line,
        [
            request("match", targets=["gfx908:sramecc+:xnack-"] * constant("TARGETS_MAX")),
            request("query", where=["isas.name>=a"] * constant("WHERE_TERMS_MAX")),
            request("query", where=[[0]] * (constant("REQUEST_VALUES_MAX") // 2 - 4)),
            request("status", max_age_ms=0),
        ],
    )
)
GARBAGE = random.Random(1).randbytes(LONGEST) + b"x" * 2 * LONGEST + b"\n" * 1000


class Connection:
    """Sends its text over and over, and comes back whenever it is dropped."""

    scratch = bytearray(1 << 20)

    def __init__(self, path, text, stride=LONGEST, reads=True, once=False, leaves=False):
        self.path, self.text, self.stride = path, memoryview(text), stride
        self.reads, self.once, self.leaves = reads, once, leaves
        self.socket = None

    def step(self):
        try:
            with suppress(BlockingIOError):
                self.write()
            with suppress(BlockingIOError):
                self.read()
        except ConnectionError:
            self.close()

    def write(self):
        if not self.socket:
            self.socket, self.sent = socket.socket(socket.AF_UNIX), 0
            self.socket.connect(self.path)
            self.socket.setblocking(False)
        start = self.sent if self.once else self.sent % len(self.text)
        self.sent += self.socket.send(self.text[start:][: self.stride])

    def read(self):
        if self.reads and not self.socket.recv_into(self.scratch, 1 if self.leaves else 0):
            self.close()
        elif self.leaves:
            self.close()

    def close(self):
        self.socket.close()
        self.socket = None


# How many connections there are of each kind, and what they do.
KINDS = {
    "never read": (200, dict(text=(FILTERED + QUERY) * 100, reads=False)),
    "send a byte at a time": (200, dict(text=FILTERED, stride=1)),
    "never end a request": (200, dict(text=b" " * LONGEST, once=True)),
    "pipeline": (20, dict(text=(QUERY + FILTERED) * 500)),
    "batch": (20, dict(text=BATCH)),
    "send the costliest requests": (20, dict(text=COSTLY)),
    "send garbage": (20, dict(text=GARBAGE)),
    "vanish mid-reply": (20, dict(text=BATCH, once=True, leaves=True)),
    "connect, ask and leave at once": (20, dict(text=QUERY, reads=False, leaves=True)),
}


def misbehave(path, kinds, uid, started, stop):
    os.setuid(uid)
    connections = [Connection(path, **KINDS[k][1]) for k in kinds for _ in range(KINDS[k][0])]
    deadline = time.monotonic() + SECONDS_MAX
    while not stop.is_set() and time.monotonic() < deadline:
        for connection in connections:
            connection.step()
        started.set()


@contextmanager
def nuisance(daemon, kinds, uid):
    context = multiprocessing.get_context("fork")
    started, stop = context.Event(), context.Event()
    child = context.Process(target=misbehave, args=(str(daemon.socket), kinds, uid, started, stop))
    child.start()
    try:
        assert started.wait(SECONDS_MAX)
        yield
        assert child.is_alive(), "the bad clients stopped early"
    finally:
        stop.set()
        child.join(10)
        child.kill()
