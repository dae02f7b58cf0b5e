"""libgpuinfo in an event loop, and across fork()."""

from contextlib import contextmanager, suppress
import signal
import socket

import pytest

from harness.library import Running, compile_program
from harness.process import SOURCE, run

QUEUE_BYTES_MAX = 16 << 20


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(SOURCE / "tests/system/library-loop.c", tmp_path_factory.mktemp("loop"))


@contextmanager
def frozen(daemon):
    daemon.call("query")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def fill_backlog(daemon):
    """A connection stays in the backlog after its client has closed it."""
    with suppress(BlockingIOError):
        while True:
            with socket.socket(socket.AF_UNIX) as client:
                client.setblocking(False)
                client.connect(str(daemon.socket))


@pytest.mark.parametrize("state", ["idle", "busy", "subscribed"])
def test_each_process_gets_its_own_answers_after_fork(served, program, state):
    run(program, f"fork-{state}", env=served("mi210-x8").env())


@pytest.mark.parametrize("backlog", ["has room", "is full"])
def test_send_does_not_wait_for_a_frozen_daemon(lab, program, backlog):
    daemon = lab.start("mi210-x8")
    with frozen(daemon):
        if backlog == "is full":
            fill_backlog(daemon)
        client = Running(lab, program, "flood", "5000", "100", env=daemon.env())
        assert client.next_line() == "5000"
    assert client.wait() == 0


def test_send_refuses_when_the_queue_is_full_and_loses_nothing(lab, program):
    daemon, padding = lab.start("mi210-x8"), 65000
    with frozen(daemon):
        client = Running(lab, program, "flood", "1000", str(padding), env=daemon.env())
        assert 1 <= int(client.next_line()) * padding / QUEUE_BYTES_MAX < 1.5
    assert client.wait() == 0
