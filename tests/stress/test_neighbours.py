"""An ordinary client beside bad ones: it is answered rightly and soon, by a small daemon."""

from contextlib import ExitStack
import os
from statistics import quantiles
import time

import pytest

from harness.limits import USERS, needs_root, peak_resident_bytes
from harness.process import wait_until

from .busy_node import start_busy
from .nuisance import FILTERED, KINDS, nuisance

P99_MAX = 5e-3
MEMORY_MAX = 32e6
SECONDS = 3
PAUSE = 1e-3


def time_requests(daemon, right_reply, seconds):
    """Takes turns between a connection that lasts, as a scheduler's, and new ones, as the CLI's."""

    def ask(client):
        client.send(FILTERED)
        assert client.lines.readline() == right_reply

    lasting, new = [], []
    with daemon.connect() as kept:
        ask(kept)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline or len(new) < 2:
            for times in (lasting, new):
                time.sleep(PAUSE)
                with ExitStack() as stack:
                    start = time.perf_counter()
                    ask(kept if times is lasting else stack.enter_context(daemon.connect()))
                    times.append(time.perf_counter() - start)
    return {"kept connection": lasting, "new connection": new}


def measure(lab, report, scale, what, kinds, uids, seconds=SECONDS):
    daemon = start_busy(lab, "mi210-x8")
    with daemon.connect() as client:
        client.send(FILTERED)
        right_reply = client.lines.readline()
    assert b'"result":' in right_reply
    with ExitStack() as stack:
        for uid in uids:
            stack.enter_context(nuisance(daemon, kinds, uid))
        samples = time_requests(daemon, right_reply, seconds)
    for how, times in samples.items():
        p99 = quantiles(times, n=100, method="inclusive")[-1]
        report.under(f"{what}: p99, {how}", p99, P99_MAX)
    peak = peak_resident_bytes(daemon.pid)
    report.under(f"{what}: peak memory", peak, MEMORY_MAX, "B")
    assert peak < MEMORY_MAX or scale < 1
    wait_until(lambda: daemon.call("stats")["connections"] == 1)
    assert daemon.log().count("turned away") <= 2


def test_alone(lab, report, scale):
    """The floor: what the machine's other work alone does to the figures."""
    measure(lab, report, scale, "alone", [], [])


@pytest.mark.parametrize("kind", KINDS)
def test_beside_own_users_clients(lab, report, scale, kind):
    """The harder case, since the daemon cannot tell good from bad by the UID."""
    measure(lab, report, scale, f"beside {KINDS[kind][0]} that {kind}", [kind], [os.geteuid()])


def test_beside_all_kinds(lab, report, scale):
    """Long enough for the deadline on requests to pass."""
    measure(lab, report, scale, "beside all kinds", KINDS, [os.geteuid()], 12)


@needs_root
@pytest.mark.parametrize("users", [1, 4])
def test_beside_other_users(lab, report, scale, users):
    measure(lab, report, scale, f"beside all kinds, other UIDs: {users}", KINDS, USERS[:users], 6)
