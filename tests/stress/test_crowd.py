"""A thousand clients and a million requests: no wrong or lost reply, and no growth."""

import json
import time

import pytest

from harness.limits import descriptors_at_rest, peak_resident_bytes
from harness.process import cpu_seconds, resident_bytes, run, wait_until
from harness.rpc import request
from sim.node import built

from .busy_node import start_busy

CLIENTS = 1000
SECONDS_MAX = 120
GROWTH_MAX = 1 << 20  # one byte leaked for each request would pass it; malloc's smallest is 32

CASES = [
    request("query"),
    request("query", where=["index>=6"], fields=["index", "uuid"]),
    request("query", where=["numa_node=0"]),
    request("arch"),
    request("match", targets=["gfx908", "gfx90a:xnack-"]),
    request("pick", count=4),
    request("topology"),
    request("query", where=["no_such_field=1"]),
]


def cases(daemon):
    """Each request, and the reply that it gets from the daemon at rest, from after the id."""
    lines = []
    with daemon.connect() as client:
        for case in CASES:
            client.send(case)
            lines += [json.dumps(case, separators=(",", ":")) + "\n"]
            lines += [client.lines.readline().decode()]
    assert ['"result":' in line for line in lines[1::2]] == [True] * 7 + [False]
    return "".join(line.removeprefix('{"jsonrpc":"2.0","id":1') for line in lines)


@pytest.mark.parametrize("window", [1, 1000], ids=["one at a time", "pipelined"])
def test_a_million_requests(lab, report, scale, window):
    daemon = start_busy(lab, "mi210-x8")
    script, each = cases(daemon), max(10, int(1000 * scale))

    def crowd(each):
        arguments = map(str, [daemon.socket, CLIENTS, each, window, SECONDS_MAX])
        result = run(built("tests/stress/crowd"), *arguments, input=script, timeout=None)
        assert int(result.stdout) == CLIENTS * each

    crowd(each // 5)  # the heap first takes the shape that so many connections give it
    open_before, memory_before = descriptors_at_rest(daemon), resident_bytes(daemon.pid)
    started, cpu_before = time.monotonic(), cpu_seconds(daemon.pid)
    crowd(each)
    seconds, cpu = time.monotonic() - started, cpu_seconds(daemon.pid) - cpu_before

    stats = daemon.call("stats")
    assert stats["connections_dropped"] == stats["connections_refused"] == 0
    assert descriptors_at_rest(daemon) == open_before
    if scale >= 1:
        wait_until(lambda: resident_bytes(daemon.pid) < memory_before + GROWTH_MAX, 5)
    what = f"{CLIENTS} clients, {CLIENTS * each} right replies, window {window}"
    report.note(f"{what}: time", seconds)
    report.note(f"{what}: daemon's CPU for each", cpu / (CLIENTS * each))
    report.under(f"{what}: peak memory", peak_resident_bytes(daemon.pid), 32e6, "B")
    report.note(f"{what}: growth", max(0, resident_bytes(daemon.pid) - memory_before), "B")
