"""Calls over an open connection, each beside Redis answering a GET of the same size."""

import pytest

from harness.round_trip import Redis, library, rpc, time_callers

CALLS = {
    "query": {},
    "query, two fields": {"where": ["usable=true"], "fields": ["index", "uuid"]},
    "topology": {},
    "arch": {},
    "match": {"targets": ["gfx908", "gfx90a", "gfx942"]},
    "pick": {"count": 1},
    "pick, free": {"count": 1, "free": True},
    "status": {},
    "status, fresh": {"max_age_ms": 0},
    "health": {},
    "processes": {},
    "jobs": {},
    "events": {},
    "clear": {},
}


@pytest.mark.parametrize("name", CALLS)
def test_calls(report, lab, sized, name):
    count, daemon = sized
    method, params = name.split(",")[0], CALLS[name]
    redis = Redis(lab).get(daemon.call(method, **params))
    socket = rpc(daemon.socket, method, params)
    (rough,) = time_callers(socket, calls=1)
    # Each round lasts about as long, whatever a call costs.
    calls = min(300, max(2, int(0.02 / rough)))
    floor, *times = time_callers(
        redis,
        socket,
        library("raw", daemon.socket, method, params),
        calls=calls,
    )
    times += time_callers(library("parsed", daemon.socket, method, params), calls=calls // 8 + 2)
    for interface, seconds in zip(["socket", "library", "library with parsing"], times):
        report.beside(f"{count} GPUs: {name}, {interface}, vs Redis", seconds, floor)
    if name == "query":
        report.faster(f"{count} GPUs: socket query, vs Redis GET", times[0], floor, 0.8)


def test_hard_pick(report, sized):
    count, daemon = sized
    questions = [
        {"count": max(1, count * n // 16), "exclude": list(range(n, count, 7))}
        for n in range(1, 12)
    ]
    (seconds,) = time_callers(rpc(daemon.socket, "pick", *questions), calls=110)
    report.under(f"{count} GPUs: pick, with varied counts and GPUs in use", seconds, 1e-3)
