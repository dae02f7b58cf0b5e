"""The daemon's limits, as its headers state them, and ways to get near them."""

from contextlib import ExitStack, contextmanager
import os
import re
import resource
import time
from typing import Iterator

import pytest

from .daemon import Daemon
from .process import SOURCE, children, wait_until
from .rpc import Client

HEADERS = ["proto/wire/protocol.h", "daemon/server/budget.h"]
ROOT = 0
USERS = range(61000, 61100)  # in the range that Debian leaves unassigned

needs_root = pytest.mark.skipif(os.geteuid() != ROOT, reason="only root can act as other users")


def constant(name: str) -> int:
    """The value of a #define or an enumerator: a number, or one shifted left."""
    text = "".join((SOURCE / header).read_text() for header in HEADERS)
    found = re.search(rf"(?:#define {name}|\t{name} =) \(?(-?\d+)(?: << (\d+))?", text)
    assert found, f"{name} is in none of {HEADERS}"
    return int(found[1]) << int(found[2] or 0)


@contextmanager
def acting_as(uid: int) -> Iterator[None]:
    """The daemon knows a client by the effective UID that it had when it connected."""
    before = os.geteuid()
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(before)


def ordinary_user() -> int:
    return os.geteuid() or USERS[0]


def allow_descriptors(count: int) -> None:
    """For this process and its children."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < count:
        pytest.skip(f"the hard limit on open files is below {count}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))


def connect_many(stack: ExitStack, daemon: Daemon, count: int, uid: int) -> list[Client]:
    """The connections last as long as stack."""
    with acting_as(uid):
        return [stack.enter_context(daemon.connect()) for _ in range(count)]


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def descriptors_at_rest(daemon: Daemon, connections: int = 0) -> int:
    """Waits until no probe runs and only so many clients are left."""
    wait_until(lambda: not children(daemon.pid))
    with daemon.connect() as client:
        wait_until(lambda: int(client.call("stats")["connections"]) == connections + 1)
        counts = []
        # The least of many counts, since each sample opens files for a moment.
        for _ in range(50):
            counts.append(descriptors(daemon.pid))
            time.sleep(0.007)
    return min(counts)


def peak_resident_bytes(pid: int) -> int:
    with open(f"/proc/{pid}/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0]) * 1024
