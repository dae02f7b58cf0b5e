"""JSON-RPC 2.0, to the letter, one message per line."""

import json
import threading

import pytest

from harness.process import wait_until
from harness.rpc import request

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
NOTIFICATION = {"jsonrpc": "2.0", "method": "query"}


def small(id):
    return request("query", id, fields=["index"])


def line(message):
    return json.dumps(message).encode() + b"\n"


def outcome(reply):
    """A reply's id and error code, once its shape is found right."""
    assert reply["jsonrpc"] == "2.0"
    assert set(reply) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})
    if "result" in reply:
        return reply["id"], None
    assert set(reply["error"]) <= {"code", "message", "data"} and reply["error"]["message"]
    return reply["id"], reply["error"]["code"]


@pytest.fixture
def client(served):
    with served("mi210-x8").connect() as client:
        yield client


@pytest.fixture
def exchange(client):
    """All outcomes of a message. The connection must still be good afterwards."""

    def exchange(message):
        client.send(message)
        client.send(small("last"))
        *replies, last = client.finish()
        assert outcome(last) == ("last", None)
        return [list(map(outcome, r)) if isinstance(r, list) else outcome(r) for r in replies]

    return exchange


@pytest.mark.parametrize(
    "id",
    [0, -7, 2**53 + 1, 2**63 - 1, 1.5, 0.1, "", "7", 'q"\\\n', "é\U0001f600", "x" * 900, None],
)
def test_id_comes_back_unchanged(exchange, id):
    [(answered, error)] = exchange(small(id))
    assert (answered, type(answered), error) == (id, type(id), None)


@pytest.mark.parametrize(
    "notification",
    [NOTIFICATION, NOTIFICATION | {"method": "nope"}, NOTIFICATION | {"params": {"where": 1}}],
)
def test_notification_gets_no_reply(exchange, notification):
    assert exchange(notification) == []


@pytest.mark.parametrize(
    "text",
    [b"{", b"nope", b'{"id":1,}', b"{} {}", b'[{"jsonrpc":"2.0"},', b'"\xff"', b"\0", b"{}\0"]
    + [b'[{"jsonrpc":"2.0","method":"stats","id":%s\0},{}]' % id for id in (b"1", b"null")],
)
def test_parse_error(exchange, text):
    assert exchange(text + b"\n") == [(None, PARSE_ERROR)]


@pytest.mark.parametrize(
    "message",
    [1, "query", None, True, {}, [], NOTIFICATION | {"method": 1}]
    + [NOTIFICATION | {"id": id} for id in (True, [], {})],
)
def test_invalid_request_without_a_usable_id(exchange, message):
    assert exchange(message) == [(None, INVALID_REQUEST)]


@pytest.mark.parametrize(
    "message",
    [
        {"id": 5, "method": "query"},
        {"id": 5, "jsonrpc": "2.0"},
        small(5) | {"jsonrpc": "1.0"},
        small(5) | {"jsonrpc": 2.0},
        small(5) | {"method": None},
        small(5) | {"params": "where"},
        small(5) | {"params": 3},
    ],
)
def test_invalid_request(exchange, message):
    assert exchange(message) == [(5, INVALID_REQUEST)]


@pytest.mark.parametrize("method", ["", "Query", "query ", "rpc.query", "%s%n"])
def test_unknown_method(exchange, method):
    assert exchange(request(method)) == [(1, NO_METHOD)]


@pytest.mark.parametrize(
    "params",
    [
        [["name=gfx90a"]],
        {"wher": []},
        {"where": 1},
        {"where": [1]},
        {"where": ["name"]},
        {"where": ["nmae=gfx90a"]},
        {"fields": {}},
        {"fields": [None]},
        {"fields": ["nmae"]},
    ],
)
def test_invalid_params(exchange, params):
    assert exchange(request("query") | {"params": params}) == [(1, INVALID_PARAMS)]


@pytest.mark.parametrize("params", [{}, []])
def test_empty_params(exchange, params):
    assert exchange(request("query") | {"params": params}) == [(1, None)]


def test_batch(exchange):
    batch = [small(1), NOTIFICATION, 7, request("nope", "b"), [small(3)], small(2)]
    invalid = None, INVALID_REQUEST
    assert exchange(batch) == [[(1, None), invalid, ("b", NO_METHOD), invalid, (2, None)]]


def test_batch_of_one_is_an_array(exchange):
    assert exchange([small(1)]) == [[(1, None)]]


def test_batch_of_notifications_gets_no_reply(exchange):
    assert exchange([NOTIFICATION, NOTIFICATION]) == []


@pytest.mark.parametrize(
    "text",
    [
        b'{"jsonrpc":"2.0","id":1,"method":"query"}\r\n',
        b'\n \r\n\t{ "method" : "query", "id" : 1, "jsonrpc" : "2.0" } \n\n',
        b'{"jsonrpc":"2.0","\\u0069d":1,"method":"\\u0071uery"}\n',
    ],
)
def test_any_spelling(exchange, text):
    assert exchange(text) == [(1, None)]


def test_requests_that_differ_only_in_id_or_params(client):
    """A cache must not confuse them."""
    for id, field in (1, "index"), (2, "index"), ("2", "index"), (2, "name"), (1, "index"):
        client.send(request("query", id, fields=[field]))
        reply = client.receive()
        assert (reply["id"], list(reply["result"]["gpus"][0])) == (id, [field])


def test_pipelined_replies_keep_their_order(client):
    requests = b"".join(line(request("query", id)) for id in range(500))
    sender = threading.Thread(target=client.send, args=[requests])
    sender.start()
    assert [outcome(client.receive()) for _ in range(500)] == [(id, None) for id in range(500)]
    sender.join()


def test_request_in_pieces(served, client):
    for byte in line(small("é")):
        client.send(bytes([byte]))
        served("mi210-x8").call("query", fields=["index"])
    assert outcome(client.receive()) == ("é", None)


def test_half_close_loses_no_reply(client):
    client.send(b"".join(line(request("query", id)) for id in range(100)))
    assert [reply["id"] for reply in client.finish()] == list(range(100))


def test_last_line_needs_no_newline(client):
    client.send(line(small(1)).rstrip())
    assert list(map(outcome, client.finish())) == [(1, None)]


def test_others_notice_nothing(served, client):
    before = client.call("query")
    for text in b"\xff\xfe\n", b'{"jsonrpc":', line(request("query")) * 50:
        with served("mi210-x8").connect() as rude:
            rude.send(text)
    assert client.call("query") == before


@pytest.mark.parametrize(
    "template",
    [
        '{"jsonrpc":"2.0","id":ID,"method":"topology"}',
        '{"method": "pick", "params": {"count": 1}, "jsonrpc": "2.0", "id": ID}',
        '{"jsonrpc":"2.0","method":"arch","params":{"id":ID},"id":5}',
        '{"jsonrpc":"2.0","method":"arch","params":{"id":ID},"\\u0069d":5}',
        '{"jsonrpc":"2.0","id":ID,"method":"arch","id":5}',
    ],
)
def test_repeated_request_gets_its_own_id(served, template):
    with served("mi210").connect() as client:
        for id in "5 5 6 0 123456789012345678 1234567890123456789 -7 7.5 8 007 9".split():
            line = template.replace("ID", id)
            client.send(line.encode() + b"\n")
            assert client.receive()["id"] == (None if id == "007" else json.loads(line)["id"])


def test_repeated_request_follows_the_inventory(lab):
    daemon = lab.start("mi210-x8")
    assert [len(daemon.call("arch")["gpus"]) for _ in range(3)] == [8, 8, 8]
    daemon.node.remove_card(0)
    wait_until(lambda: len(daemon.call("query")["gpus"]) == 7)
    assert len(daemon.call("arch")["gpus"]) == 7
