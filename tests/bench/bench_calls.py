"""Calls over an open connection, and a whole query against Redis."""

import json
from statistics import median
import subprocess

import pytest

from harness.process import run, wait_until
from harness.rpc import request
from sim.node import built

ROUND_TRIP = built("tests/bench/round-trip")
ROUNDS = 31  # many and short, since where the scheduler puts a process outweighs all else
CALLS = {
    "query": {},
    "query, two fields": {"where": ["usable=true"], "fields": ["index", "uuid"]},
    "topology": {},
    "arch": {},
    "match": {"targets": ["gfx908", "gfx90a", "gfx942"]},
    "pick": {"count": 1},
    "status": {},
    "health": {},
}


def text(value):
    return json.dumps(value, separators=(",", ":"))


def bare(path, *requests, newlines=1):
    return ["bare", path, newlines], "".join(f"{line}\0" for line in requests)


def rpc(path, method, *params):
    return bare(path, *(text(request(method, **each)) + "\n" for each in params))


def library(mode, path, method, params):
    return [mode, path, method, text(params)], ""


def time_clients(*clients, calls=300):
    """Each client's median seconds for a call; they take turns."""

    def once(arguments, requests):
        mode, path, *rest = map(str, arguments)
        return float(run(ROUND_TRIP, mode, path, str(calls), *rest, input=requests).stdout)

    rounds = [[once(*client) for client in clients] for _ in range(ROUNDS)]
    return [median(times) for times in zip(*rounds)]


def start_redis(lab):
    path = lab.folder() / "socket"
    argv = ["redis-server", "--port", "0", "--save", "", "--unixsocket", path]
    server = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    lab.callback(server.wait)
    lab.callback(server.kill)
    wait_until(path.exists)
    return path


def test_query_against_redis(report, lab, sized):
    count, daemon = sized
    redis = start_redis(lab)
    run("redis-cli", "-s", redis, "-x", "set", "k", input=text(daemon.call("query")))
    ours, peer = time_clients(rpc(daemon.socket, "query", {}), bare(redis, "GET k\r\n", newlines=2))
    report.faster(f"{count} GPUs: socket query, vs Redis GET", ours, peer, 0.8)


@pytest.mark.parametrize("name", CALLS)
def test_calls(report, lab, sized, name):
    count, daemon = sized
    method, params = name.split(",")[0], CALLS[name]
    socket, call = time_clients(
        rpc(daemon.socket, method, params),
        library("raw", daemon.socket, method, params),
        calls=300 if count <= 8 else 50,
    )
    (parsed,) = time_clients(
        library("parsed", daemon.socket, method, params), calls=30 if count <= 8 else 3
    )
    what = f"{count} GPUs: {name}"
    report.note(f"{what}, socket", socket)
    report.note(f"{what}, library", call)
    report.note(f"{what}, library with parsing", parsed)


def test_hard_pick(report, sized):
    count, daemon = sized
    questions = [
        {"count": max(1, count * n // 16), "exclude": list(range(n, count, 7))}
        for n in range(1, 12)
    ]
    (seconds,) = time_clients(rpc(daemon.socket, "pick", *questions), calls=110)
    report.under(f"{count} GPUs: pick, with varied counts and GPUs in use", seconds, 1e-3)
