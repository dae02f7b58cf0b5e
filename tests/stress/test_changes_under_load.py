"""A thousand topology changes under load: every reply belongs to exactly one generation."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
import signal
import threading
import time

from harness.limits import descriptors_at_rest, peak_resident_bytes
from harness.process import resident_bytes, wait_until
from harness.rpc import request
from sim.hardware import Machine
from sim.machines import MI210, cards

from .busy_node import start_busy

CHANGES = 1000
SECONDS_MAX = 600
PAUSE = 2e-3  # leaves the interpreter to the thread that makes the changes

QUESTIONS = [
    request("query", "whole"),
    request("query", "some GPUs", where=["index>=0"]),
    request("query", "some fields", fields=["pci_address"]),
    request("topology", "links"),
    request("status", "status", max_age_ms=0),
    request("health", "health"),
]


class Ledger:
    """What was first heard about each generation, with which everything later must agree."""

    def __init__(self):
        self.facts = {}
        self.heard = Counter()

    def agree(self, result, what, fact):
        assert self.facts.setdefault((result["generation"], what), fact) == fact, result

    def check(self, kind, result):
        self.heard[kind] += 1
        if kind not in ("status", "health", "event"):
            self.agree(result, kind, hash(repr(result)))
        if "gpus" in result:
            self.agree(result, "addresses", [gpu["pci_address"] for gpu in result["gpus"]])
            self.agree(result, "count", len(result["gpus"]))
        if "links" in result:
            self.agree(result, "count", len(result["links"]["matrix"]))
        if kind == "event":
            self.agree(result, "count", result["gpu_count"])
        if "usable_physical_gpus" in result:
            self.agree(result, "usable", result["usable_physical_gpus"])
        if kind == "whole":
            self.agree(result, "usable", sum(gpu["usable"] for gpu in result["gpus"]))


def ask_until(stop, daemon, ledger, style, rounds, pause):
    """With many rounds at once, replies are half sent when the inventory is replaced."""
    latest, deadline = 0, time.monotonic() + SECONDS_MAX
    with daemon.connect() as client:
        if style == "subscriber":
            client.call("subscribe")
        while not stop.is_set() and time.monotonic() < deadline:
            due = QUESTIONS * rounds
            for message in [due] if style == "batch" else due:
                client.send(message)
            time.sleep(pause)
            while due:
                received = client.receive()
                for message in received if style == "batch" else [received]:
                    kind = message.get("id", "event")
                    assert kind == "event" or kind == due.pop(0)["id"]
                    result = message["params" if kind == "event" else "result"]
                    # An event tells of the state when the readings were last taken.
                    if kind != "event":
                        assert result["generation"] >= latest
                        latest = result["generation"]
                    ledger.check(kind, result)


def change(daemon, client, count):
    """Takes the cards away in turn and brings each back. SIGHUP spares the wait for a scan."""

    def shows_the_node():
        gpus = client.call("query", fields=["gpu_id"])["gpus"]
        return [gpu.get("gpu_id") for gpu in gpus] == [gpu.gpu_id for gpu in node.gpus]

    node, removed, deadline = daemon.node, None, time.monotonic() + SECONDS_MAX
    for step in range(count):
        assert time.monotonic() < deadline
        if removed:
            removed = node.restore_card(removed)
        else:
            removed = node.remove_card(step // 2 % len(node.machine.cards))
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(shows_the_node)


def settle(daemon, client):
    """A card that has come back still counts as lost until that is cleared."""

    def is_healthy():
        client.call("clear")
        return client.call("health", max_age_ms=0).get("healthy")

    wait_until(is_healthy)
    return descriptors_at_rest(daemon, connections=1)


def test_a_thousand_changes(lab, report, scale):
    daemon = start_busy(lab, Machine(cards(MI210, "03 23 43", hive=1)))
    client = lab.enter_context(daemon.connect())
    count, ledger, stop = 4 * int(CHANGES * scale / 4), Ledger(), threading.Event()
    # A card that has just come back has not had all its files opened yet.
    open_before = settle(daemon, client)

    styles = [("pipeline", 1, PAUSE), ("batch", 1, PAUSE), ("subscriber", 1, PAUSE)]
    styles += [("pipeline", 20, 0.2), ("batch", 20, 0.2)]
    with ThreadPoolExecutor(len(styles)) as pool:
        askers = [pool.submit(ask_until, stop, daemon, ledger, *style) for style in styles]
        try:
            # The heap and SQLite's cache fill up over the first few hundred changes.
            change(daemon, client, count // 2)
            memory_before = resident_bytes(daemon.pid)
            change(daemon, client, count // 2)
        finally:
            stop.set()
    for asker in askers:
        asker.result()

    generations = len({generation for generation, _ in ledger.facts})
    assert generations > count / 2 and len(ledger.heard) == len(QUESTIONS) + 1
    assert settle(daemon, client) <= open_before
    growth = resident_bytes(daemon.pid) - memory_before
    assert growth < 1 << 19 or scale < 1
    what = f"{count} topology changes"
    report.note(f"{what}: replies and events, all consistent", ledger.heard.total(), "")
    report.note(f"{what}: generations among them", generations, "")
    report.under(f"{what}: peak memory", peak_resident_bytes(daemon.pid), 32e6, "B")
    report.note(f"{what}: growth in the second half", max(0, growth), "B")
