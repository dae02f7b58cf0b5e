"""gpuinfod's side of systemd's protocols. The test plays systemd; tests/boot has the real one."""

from concurrent.futures import ThreadPoolExecutor
import os
import re
import signal
import socket
import subprocess
import threading
import time

import pytest

from harness.process import TIMEOUT, assert_no_sanitizer_report, cli, wait_until
from harness.rpc import Client, request
from sim.node import RUNTIME_HANGS, built

# The socket comes in as stdin, since Popen cannot choose a descriptor's number.
ACTIVATE = 'export LISTEN_PID=${LISTEN_PID-$$}; exec "$@" 3<&0 </dev/null'


class Manager:
    """Holds the socket, as the socket unit does, and runs one service at a time behind it."""

    def __init__(self, lab, machine="mi210-x8", notify_address=None):
        self.lab = lab
        self.node = lab.boot(machine)
        self.path = self.node.root / "gpuinfo.sock"
        self.listener = lab.enter_context(socket.socket(socket.AF_UNIX))
        self.listener.bind(str(self.path))
        self.listener.listen(socket.SOMAXCONN)
        self.notify_address = notify_address or str(self.node.root / "notify")
        self.notify = lab.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.notify.bind(re.sub("^@", "\0", self.notify_address))
        self.journal_path = self.node.root / "journal"

    def start(self, *args, passed=None, faults=None, **variables):
        with self.journal_path.open("a") as journal:
            stream = os.fstat(journal.fileno())
            variables = {
                "LISTEN_FDS": "1",
                "NOTIFY_SOCKET": self.notify_address,
                "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
                **variables,
            }
            self.service = subprocess.Popen(
                ["sh", "-c", ACTIVATE, "sh", built("gpuinfod"), *args],
                env=self.node.env(faults, **variables),
                stdin=passed or self.listener,
                stderr=journal,
            )
        self.lab.callback(self.end, self.service)

    def end(self, service):
        service.terminate()
        service.wait(TIMEOUT)
        assert_no_sanitizer_report(self.journal())

    def stop(self):
        self.end(self.service)
        assert self.service.returncode == 0, self.journal()

    def journal(self):
        return self.journal_path.read_text()

    def notification(self, seconds=TIMEOUT):
        self.notify.settimeout(seconds)
        return self.notify.recv(4096).decode()

    def await_notification(self, text):
        deadline = time.monotonic() + TIMEOUT
        while text not in self.notification().splitlines():
            assert time.monotonic() < deadline, f"no {text}"

    def call(self, method, **params):
        with Client(self.path) as client:
            return client.call(method, **params)

    def cli(self, *args, **options):
        return cli("--socket", self.path, *args, env=self.node.env(), **options)


@pytest.fixture
def manager(lab):
    return Manager(lab)


def test_the_client_that_activates_the_daemon_is_answered(manager):
    with Client(manager.path) as client:
        client.send(request("query"))
        manager.start()
        assert [gpu["usable"] for gpu in client.receive()["result"]["gpus"]] == [True] * 8


def test_a_socket_meant_for_another_process_is_left_alone(manager):
    own = manager.node.root / "own.sock"
    manager.start("--socket", own, LISTEN_PID="1")
    manager.await_notification("READY=1")
    with Client(own) as client:
        assert len(client.call("query")["gpus"]) == 8


@pytest.mark.parametrize("mistake", ["datagram", "accepted", "tcp", "two"])
def test_a_wrong_socket_unit_is_named(manager, lab, mistake):
    passed = {
        "datagram": lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM),
        "accepted": lambda: Client(manager.path).socket,
        "tcp": lambda: socket.create_server(("127.0.0.1", 0)),
        "two": manager.listener.dup,
    }[mistake]()
    manager.start(passed=lab.enter_context(passed), LISTEN_FDS="2" if mistake == "two" else "1")
    assert manager.service.wait(TIMEOUT) == 1
    assert manager.journal() == "<3>systemd must pass one Unix stream socket, with Accept=no\n"


def test_the_probe_does_not_inherit_the_socket(manager):
    manager.start(faults=[RUNTIME_HANGS])
    (probe,) = wait_until(manager.node.runtime_starts)
    held = {os.readlink(entry) for entry in os.scandir(f"/proc/{probe}/fd")}
    assert f"socket:[{os.fstat(manager.listener.fileno()).st_ino}]" not in held


@pytest.mark.parametrize(
    "address", [None, f"@gpuinfo-test-{os.getpid()}"], ids=["file", "abstract"]
)
def test_notifications_from_start_to_stop(lab, address):
    manager = Manager(lab, notify_address=address)
    manager.start()
    assert manager.notification() == "READY=1\nSTATUS=Probing"
    assert manager.notification() == "STATUS=8 of 8 GPUs usable"
    manager.stop()
    assert manager.notification() == "STOPPING=1"


def test_the_status_line_follows_the_node(manager):
    manager.start("--settle", "0.1")
    manager.await_notification("STATUS=8 of 8 GPUs usable")
    manager.node.remove_card(7)
    manager.await_notification("STATUS=7 of 7 GPUs usable; gpu_lost")


def test_a_hung_runtime_delays_neither_readiness_nor_the_watchdog(manager):
    manager.start(faults=[RUNTIME_HANGS], WATCHDOG_USEC="100000")
    manager.await_notification("READY=1")
    wait_until(manager.node.runtime_starts)
    assert [manager.notification() for _ in range(15)] == ["WATCHDOG=1"] * 15


@pytest.mark.parametrize("variables", [{}, {"WATCHDOG_USEC": "2000", "WATCHDOG_PID": "1"}])
def test_the_watchdog_is_fed_only_on_request(manager, variables):
    manager.start(faults=[RUNTIME_HANGS], **variables)
    manager.await_notification("READY=1")
    with pytest.raises(TimeoutError):
        manager.notification(0.2)


def test_a_reload_probes_again_and_keeps_connections(manager):
    manager.start()
    with Client(manager.path) as client:
        before = client.call("query")
        manager.service.send_signal(signal.SIGHUP)
        wait_until(lambda: len(manager.node.runtime_starts()) == 2)
        assert client.call("query") == before


def test_log_lines_carry_priorities(lab):
    manager = Manager(lab, "mixed")
    manager.start()
    problems = manager.call("query")["problems"]
    manager.stop()
    lines = manager.journal().splitlines()
    assert {problem["severity"] for problem in problems} == {"error", "warning"}
    for problem in problems:
        priority = {"error": 3, "warning": 4}[problem["severity"]]
        assert f"<{priority}>{problem['code']}: {problem['message']}" in lines
    assert lines[0] == f"<6>listening on {manager.path}"
    assert all(re.match("<[346]>", line) for line in lines)


def test_an_inherited_journal_stream_is_not_taken_for_ours(manager):
    manager.start(JOURNAL_STREAM="1:1")
    manager.await_notification("READY=1")
    assert manager.journal().startswith("gpuinfod: listening on ")


def test_clients_cannot_flood_the_log(manager):
    manager.start()
    manager.await_notification("STATUS=8 of 8 GPUs usable")
    before = manager.journal().count("\n")
    for message in [b"garbage\n", request("nonsense"), b"[" * 70000, b"{"] * 50:
        with Client(manager.path) as client:
            client.send(message)
            client.socket.shutdown(socket.SHUT_WR)
            assert "error" in client.receive()
    assert manager.journal().count("\n") - before <= 1


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["restart", "crash"])
def test_no_client_notices_a_restart(manager, ending):
    done = threading.Event()
    answers = [0, 0]

    def keep_asking(slot):
        while not done.is_set():
            assert manager.cli("arch").stdout == "gfx90a\n" * 8
            answers[slot] += 1

    manager.start()
    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking, slot) for slot in range(len(answers))]
        try:
            for _ in range(5):
                manager.await_notification("READY=1")
                # The library reconnects once, so no call may span two restarts.
                goals = [count + 2 for count in answers]
                wait_until(lambda: all(count >= goal for count, goal in zip(answers, goals)))
                manager.service.send_signal(ending)
                manager.service.wait(TIMEOUT)
                manager.start()
        finally:
            done.set()
            for asker in askers:
                asker.result()


def test_the_library_reconnects_when_a_restart_cuts_its_call_short(manager):
    manager.start(faults=[RUNTIME_HANGS])
    with ThreadPoolExecutor() as pool, Client(manager.path) as observer:
        waiting = pool.submit(manager.cli, "arch")
        wait_until(lambda: observer.call("stats")["connections"] == 2)
        manager.stop()
        manager.start()
        assert waiting.result().stdout == "gfx90a\n" * 8


def test_a_gpu_lost_during_a_restart_is_missed(manager):
    manager.start()
    assert manager.call("health")["healthy"]
    manager.stop()
    manager.node.remove_card(7)
    manager.start()
    assert [problem["code"] for problem in manager.call("health")["problems"]] == ["gpu_lost"]
