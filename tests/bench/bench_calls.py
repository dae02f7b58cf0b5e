"""Calls over an open connection, against Redis and against a server that only echoes."""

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


def start_server(lab, argv, stdin=""):
    path = lab.folder() / "socket"
    argv = [str(path) if word is None else word for word in argv]
    server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    lab.callback(server.wait)
    lab.callback(server.kill)
    server.stdin.write(stdin)
    server.stdin.close()
    wait_until(path.exists)
    return path


def test_query_against_redis(report, lab, sized):
    count, daemon = sized
    redis = start_server(lab, ["redis-server", "--port", "0", "--save", "", "--unixsocket", None])
    run("redis-cli", "-s", redis, "-x", "set", "k", input=text(daemon.call("query")))
    ours, peer = time_clients(rpc(daemon.socket, "query", {}), bare(redis, "GET k\r\n", newlines=2))
    report.faster(f"{count} GPUs: socket query, vs Redis GET", ours, peer, 1)


@pytest.mark.parametrize("name", CALLS)
def test_library_against_echo(report, lab, sized, name):
    count, daemon = sized
    method, params = name.split(",")[0], CALLS[name]
    echo = start_server(lab, [ROUND_TRIP, "echo", None], text(daemon.call(method, **params)))
    floor, on_echo, socket, call = time_clients(
        rpc(echo, method, params),
        library("raw", echo, method, params),
        rpc(daemon.socket, method, params),
        library("raw", daemon.socket, method, params),
        calls=300 if count <= 8 else 50,
    )
    (parsed,) = time_clients(
        library("parsed", daemon.socket, method, params), calls=30 if count <= 8 else 3
    )
    what = f"{count} GPUs: {name}"
    report.note(f"{what}, socket", socket)
    report.within(f"{what}, library on the echo server, vs bare echo", on_echo, floor, 1.25)
    report.within(f"{what}, library on the daemon, vs bare echo", call, floor, 1.25)
    report.note(f"{what}, library with parsing", parsed)


def test_filters_that_never_repeat(report, served):
    socket = served("mi210-x8").socket
    fresh = [
        {"where": [f"vram_bytes>{n}", f"name=gfx{n},gfx90a", f"isas.workgroup_max_size!={n}"]}
        for n in range(2000, 2300)
    ]
    ours, cached = time_clients(rpc(socket, "query", *fresh), rpc(socket, "query", {}))
    report.within("8 GPUs: query with a new filter, vs the cached one", ours, cached, 2)


def test_hard_pick(report, sized):
    count, daemon = sized
    questions = [
        {"count": max(1, count * n // 16), "exclude": list(range(n, count, 7))}
        for n in range(1, 12)
    ]
    (seconds,) = time_clients(rpc(daemon.socket, "pick", *questions), calls=110)
    report.under(f"{count} GPUs: pick, with varied counts and GPUs in use", seconds, 1e-3)
