"""Each limit: what is just inside is served, and what is past it is refused, with the reason."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
import fcntl
import json
import os
from pathlib import Path
import select
import signal
import socket
import sys
import termios
import time

import pytest

from harness.lab import Lab
from harness.limits import (
    ROOT,
    USERS,
    allow_descriptors,
    connect_many,
    constant,
    needs_root,
    ordinary_user,
)
from harness.process import TIMEOUT, cli, wait_until
from harness.rpc import request
from sim.standin import StandIn

LIMIT, BUSY = constant("RPC_LIMIT"), constant("RPC_BUSY")
LONGEST = constant("REQUEST_BYTES_MAX")
PER_UID = constant("CONNECTIONS_PER_UID_MAX")


def line(message):
    return json.dumps(message).encode() + b"\n"


def refusal(reply):
    return reply["error"]["code"], reply["error"]["message"]


def hangs_up(client, seconds):
    """Waits without reading, which would be progress."""
    poller = select.poll()
    poller.register(client.socket, select.POLLHUP)
    return bool(poller.poll(seconds * 1000))


def ready(lab):
    """A daemon that has probed, and has no connection left."""
    daemon = lab.start("mi210-x8")
    with daemon.connect() as client:
        client.call("query")
        wait_until(lambda: client.call("stats")["connections"] == 1)
        client.finish()
    return daemon


@pytest.fixture
def daemon(lab):
    allow_descriptors(2 * constant("CONNECTIONS_MAX"))
    return ready(lab)


@pytest.fixture(scope="module", autouse=True)
def stalled():
    """Begins the wait for the deadlines, so that the other tests can run during it."""

    def seconds_until_dropped(client, text, drip=b""):
        start = time.monotonic()
        client.send(text)
        with suppress(ConnectionError):
            while not hangs_up(client, 0.5) and time.monotonic() < start + 2 * TIMEOUT:
                client.send(drip)
        return time.monotonic() - start

    with ThreadPoolExecutor() as pool, Lab() as lab:
        daemon = ready(lab)
        idle, subscriber, half, drip, unread = connect_many(lab, daemon, 5, os.geteuid())
        subscriber.call("subscribe")
        waits = [
            pool.submit(seconds_until_dropped, half, b'{"jsonrpc":'),
            pool.submit(seconds_until_dropped, drip, b"{", b" "),
            pool.submit(seconds_until_dropped, unread, line(request("query")) * 100),
        ]
        yield daemon, [idle, subscriber], half, waits


def padded(size):
    return line(request("arch")).rstrip().ljust(size) + b"\n"


def nested(depth):
    return request("arch") | {"extra": json.loads("[" * (depth - 1) + "0" + "]" * (depth - 1))}


def where_values(count):
    return request("query", where=["index=" + ",".join(["1"] * count)])


REQUESTS = {
    "REQUEST_BYTES_MAX": padded,
    "REQUEST_DEPTH_MAX": nested,
    "REQUEST_VALUES_MAX": lambda count: request("arch") | {"extra": [0] * (count - 5)},
    "BATCH_MAX": lambda count: [request("arch", id) for id in range(count)],
    "WHERE_TERMS_MAX": lambda count: request("query", where=["index>=0"] * count),
    "WHERE_VALUES_MAX": where_values,
    "TARGETS_MAX": lambda count: request("match", targets=["gfx90a"] * count),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_request_limit(served, name):
    limit = constant(name)
    with served("mi210-x8").connect() as client:
        client.send(REQUESTS[name](limit))
        reply = client.receive()
        if name == "BATCH_MAX":
            assert ["result" in each for each in reply] == [True] * limit
        else:
            assert "result" in reply
        client.send(REQUESTS[name](limit + 1))
        code, message = refusal(client.receive())
        assert code == LIMIT and str(limit) in message
        assert client.call("arch")["gpus"]


def test_brackets_and_commas_in_strings_do_not_count(served):
    id = '\\"[{,' * constant("REQUEST_VALUES_MAX") + "\\"
    with served("mi210-x8").connect() as client:
        client.send([request("arch", id)])
        [reply] = client.receive()
        assert reply["id"] == id and "result" in reply


def test_long_request_is_refused_once_and_before_it_ends(served):
    with served("mi210-x8").connect() as client:
        client.send(b" " * (LONGEST + 1))
        assert refusal(client.receive())[0] == LIMIT
        client.send(b"x" * 10 * LONGEST + line(request("arch", "tail")) + line(request("arch", 2)))
        assert [reply["id"] for reply in client.finish()] == [2]


def test_gpus_max():
    def saved(count):
        gpus = [{"index": index, "usable": True, "name": "gfx90a"} for index in range(count)]
        return json.dumps({"schema": 1, "hostname": "node", "gpus": gpus})

    limit = constant("GPUS_MAX")
    assert cli("arch", "--from", "-", input=saved(limit)).stdout == "gfx90a\n" * limit
    assert str(limit) in cli("arch", "--from", "-", input=saved(limit + 1), status=3).stderr


def test_reply_bytes_max(lab):
    """A daemon that never ends its line costs a client no more than this."""
    limit, path = constant("REPLY_BYTES_MAX"), lab.folder() / "endless.sock"
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(TIMEOUT)
        run = pool.submit(cli, "query", "--socket", path, status=3)
        with listener.accept()[0] as connection:
            connection.settimeout(TIMEOUT)
            connection.sendall(b" " * (limit - (1 << 20)))
            with pytest.raises(ConnectionError):
                connection.sendall(b" " * (4 << 20))
        assert run.result().stdout == ""


def test_connections_for_each_user(lab, daemon):
    assert PER_UID >= 256
    *served, refused = connect_many(lab, daemon, PER_UID + 1, ordinary_user())
    code, message = refusal(refused.receive())
    assert code == BUSY and str(PER_UID) in message and refused.receive() is None
    assert all(client.call("arch")["gpus"] for client in served)
    served.pop().close()
    wait_until(lambda: served[0].call("stats")["connections"] == PER_UID - 1)
    assert connect_many(lab, daemon, 1, ordinary_user())[0].call("arch")["gpus"]


@pytest.mark.parametrize("nofile", [128, 1024])
def test_few_descriptors_lower_the_limits(lab, monkeypatch, nofile):
    allow_descriptors(2 * nofile)
    monkeypatch.setenv("GPUINFO_TEST_WRAPPER", f"prlimit --nofile={nofile}")
    daemon = ready(lab)
    share = (nofile - min(nofile * 3 // 4, constant("DESCRIPTORS_RESERVED"))) // 2
    *served, refused = connect_many(lab, daemon, share + 1, ordinary_user())
    assert refusal(refused.receive())[0] == BUSY
    assert served[-1].call("health")["problems"] == []


@needs_root
def test_connections_in_all(lab, daemon):
    limit = constant("CONNECTIONS_MAX")
    users = USERS[: limit // PER_UID]
    crowds = [connect_many(lab, daemon, PER_UID, uid) for uid in users]
    assert crowds[-1][-1].call("stats")["connections"] == limit

    for uid in ROOT, USERS[-1], USERS[-1]:
        assert connect_many(lab, daemon, 1, uid)[0].call("stats")["connections"] == limit
    gone = [client for crowd in crowds for client in crowd if hangs_up(client, 0)]
    assert [refusal(client.receive())[0] for client in gone] == [BUSY] * 3

    code, message = refusal(connect_many(lab, daemon, 1, users[0])[0].receive())
    assert code == BUSY and str(limit) in message


@needs_root
@pytest.mark.parametrize("holders", [[ROOT] * 32, USERS[:32]], ids=["root", "one each"])
def test_nobody_is_locked_out(lab, monkeypatch, holders):
    monkeypatch.setenv("GPUINFO_TEST_WRAPPER", "prlimit --nofile=128")
    daemon = ready(lab)
    held = [connect_many(lab, daemon, 1, uid)[0] for uid in holders]
    assert held[-1].call("stats")["connections"] == len(holders)
    for uid in ROOT, USERS[-1]:
        assert connect_many(lab, daemon, 1, uid)[0].call("stats")["connections"] == len(holders)


@needs_root
def test_longest_idle_connection_makes_room(lab, monkeypatch):
    monkeypatch.setenv("GPUINFO_TEST_WRAPPER", "prlimit --nofile=128")
    daemon = ready(lab)
    subscriber, busy, leaked, *others = connect_many(lab, daemon, 32, ROOT)
    subscriber.call("subscribe")
    time.sleep(0.05)
    for client in *others, busy:
        client.call("arch")
    assert daemon.call("arch")["gpus"]
    assert [hangs_up(client, 0) for client in (subscriber, busy, leaked)] == [False, False, True]


def hoard(lab, daemon, size, uid):
    """Clients whose half-sent requests come to size."""
    clients = connect_many(lab, daemon, size // LONGEST, uid)
    for client in clients:
        with suppress(ConnectionError):
            client.send(padded(LONGEST)[:-1])
    return clients


def finish_requests(clients):
    """Returns how many were still there to be answered; the others must have been told why."""
    answered = 0
    for client in clients:
        with suppress(ConnectionError):
            client.send(b"\n")
        reply = client.receive()
        answered += "result" in reply
        assert "result" in reply or refusal(reply)[0] == LIMIT and "queued" in refusal(reply)[1]
    return answered


def all_read(clients):
    return not any(unread_by_daemon(client) for client in clients)


def unread_by_daemon(client):
    return int.from_bytes(fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)), sys.byteorder)


def test_queued_requests_for_each_user(lab, daemon):
    limit = constant("QUEUED_BYTES_PER_UID_MAX")
    clients = hoard(lab, daemon, limit + LONGEST, os.geteuid())
    wait_until(lambda: all_read(clients))
    assert daemon.call("arch")["gpus"]
    # A buffer may be up to twice as large as what it holds.
    assert limit // 2 - 2 * LONGEST <= finish_requests(clients) * LONGEST <= limit


@needs_root
def test_queued_requests_in_all(lab, daemon):
    limit, share = constant("QUEUED_BYTES_MAX"), constant("QUEUED_BYTES_PER_UID_MAX") // 4
    modest = hoard(lab, daemon, 2 * LONGEST, USERS[-1])
    clients = [c for uid in USERS[: limit // share + 1] for c in hoard(lab, daemon, share, uid)]
    wait_until(lambda: all_read(clients))
    assert limit // 2 - 8 * LONGEST <= finish_requests(clients) * LONGEST <= limit
    assert finish_requests(modest) == 2


def test_queued_replies(lab):
    """Each of these replies is larger than a socket's buffer, and its rest is ours to hold."""
    daemon = lab.start(lab.boot("mi210-x256", standin=StandIn()))
    large = request("query", where=["index>=0"])
    with daemon.connect() as reader:
        reader.send(large)
        size = len(reader.lines.readline())
        # The kernel lets a socket go somewhat past its nominal buffer size.
        rest = size - reader.socket.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) * 5 // 4
        count = 2 * constant("QUEUED_BYTES_PER_UID_MAX") // rest
        deaf = connect_many(lab, daemon, count, os.geteuid())
        for client in deaf:
            client.send(large)
        wait_until(lambda: reader.call("stats")["connections_dropped"] >= count // 2)
        reader.send(large)
        assert len(reader.lines.readline()) == size


def test_all_ranks_of_a_job_may_ask_at_once(lab):
    """Together, the whole inventories of the largest real node come to more than may be queued."""
    daemon = lab.start("gfx90a-cpx")
    ranks = connect_many(lab, daemon, 128, os.geteuid())
    for rank in ranks:
        rank.send(request("query"))
    wait_until(lambda: all(select.select([rank.socket], [], [], 0)[0] for rank in ranks))
    replies = [rank.lines.readline() for rank in ranks]
    assert sum(map(len, replies)) > constant("QUEUED_BYTES_PER_UID_MAX")
    assert all(reply.endswith(b"}\n") for reply in replies)


def test_pipelines_are_slowed_rather_than_dropped(lab, daemon):
    """Both their requests and their replies come to more than may be queued."""
    count = 40
    text = b"".join(
        line(request("query", id, where=["index<4"]))[:-1].ljust(500) + b"\n" for id in range(count)
    )
    clients = connect_many(lab, daemon, 500, os.geteuid())
    assert len(clients) * len(text) > constant("QUEUED_BYTES_PER_UID_MAX")
    for client in clients:
        client.send(text)
    for client in clients:
        for id in range(count):
            assert client.lines.readline().startswith(b'{"jsonrpc":"2.0","id":%d,"result":' % id)


@contextmanager
def paused(daemon):
    """Whatever is sent meanwhile reaches the daemon at once, in order, however busy the machine."""
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, daemon.pid, os.WSTOPPED)
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def served_first(daemon, others, text, asker):
    """How many requests of the others, who each send text, are answered before asker's."""
    others[-1].call("arch")
    before = asker.call("stats")["requests"] + 1
    with paused(daemon):
        for client in others:
            client.send(text)
        asker.send(request("stats"))
    return asker.receive()["result"]["requests"] - before


@pytest.mark.parametrize(
    "text",
    [
        line(request("arch")) * 100,
        line([request("arch")] * 100),
        padded(constant("PROMPT_REQUEST_BYTES") + 1),
    ],
    ids=["pipelines", "batches", "large requests"],
)
def test_small_request_overtakes_the_same_users(lab, daemon, text):
    *others, asker = connect_many(lab, daemon, 501, os.geteuid())
    assert served_first(daemon, others, text, asker) < len(others) / 2


@needs_root
def test_small_request_overtakes_another_users_small_ones(lab, daemon):
    others = connect_many(lab, daemon, 1000, USERS[0])
    [asker] = connect_many(lab, daemon, 1, USERS[1])
    assert served_first(daemon, others, line(request("arch")), asker) < len(others) / 2


needs_backlog = pytest.mark.skipif(
    int(Path("/proc/sys/net/core/somaxconn").read_text()) < 1000,
    reason="the kernel's backlog is too short for a crowd to wait in",
)


@needs_backlog
def test_clients_that_have_left_are_not_answered(daemon):
    before = daemon.call("stats")
    with paused(daemon):
        for _ in range(1000):
            with daemon.connect() as client:
                client.send(request("arch"))
    after = daemon.call("stats")
    assert after["connections_accepted"] - before["connections_accepted"] == 1001
    assert after["requests"] - before["requests"] < 500


@needs_backlog
def test_new_connections_do_not_hold_up_an_open_one(lab, daemon):
    with daemon.connect() as asker:
        asker.call("arch")
        with paused(daemon):
            connect_many(lab, daemon, 1000, os.geteuid())
            asker.send(request("stats"))
        assert asker.receive()["result"]["connections"] < 500


def test_clients_cannot_flood_the_log(lab, daemon):
    before, start = daemon.log(), time.monotonic()
    with ExitStack() as stack:
        clients = connect_many(stack, daemon, PER_UID + 200, ordinary_user())
        for client in clients[:200]:
            client.send(b"garbage\n")
            assert "error" in client.receive()
        assert refusal(clients[-1].receive())[0] == BUSY
    intervals = (time.monotonic() - start) * 1000 // constant("LOG_INTERVAL_MS")
    added = daemon.log().removeprefix(before).splitlines()
    assert 1 <= len(added) <= 1 + intervals and f"UID {ordinary_user()}" in added[0]


def test_deadlines(stalled):
    daemon, quiet, half, waits = stalled
    names = "REQUEST_DEADLINE_MS", "REQUEST_DEADLINE_MS", "REPLY_DEADLINE_MS"
    for name, wait in zip(names, waits):
        assert -0.1 < wait.result() - constant(name) / 1000 < 5
    code, message = refusal(half.receive())
    assert code == LIMIT and "newline" in message
    assert not any(hangs_up(client, 0) for client in quiet)
    assert daemon.call("stats")["connections_dropped"] == 3
