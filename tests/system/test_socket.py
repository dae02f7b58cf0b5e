"""The daemon's socket, from start to stop."""

import signal
import socket
import stat

import pytest

from harness.process import cli, run
from sim.node import built


def refused_start(node, path):
    result = run(built("gpuinfod"), "--socket", path, env=node.env(), status=None)
    assert result.returncode > 0 and result.stdout == ""
    return result.stderr


def test_everyone_may_connect(served):
    assert stat.S_IMODE(served("mi210").socket.stat().st_mode) & 0o666 == 0o666


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_socket_is_removed_at_exit(lab, number):
    daemon = lab.start("mi210")
    daemon.call("query")
    daemon.process.send_signal(number)
    assert daemon.process.wait(5) == 0
    assert not daemon.socket.exists()


def test_second_daemon_leaves_the_first_alone(lab):
    first = lab.start("mi210")
    before = first.call("query")
    message = refused_start(first.node, first.socket)
    assert str(first.socket) in message and "already" in message
    assert first.call("query") == before
    assert len(first.node.runtime_starts()) == 1


def test_stale_socket_is_replaced(lab):
    first = lab.start("mi210")
    instance = first.call("query")["instance"]
    first.kill()
    assert first.socket.exists()
    assert str(first.socket) in first.cli("query", status=3).stderr
    assert lab.start(first.node).call("query")["instance"] != instance


def test_file_in_the_way_is_kept(lab):
    path = lab.folder() / "notes"
    path.write_text("precious")
    assert str(path) in refused_start(lab.boot("mi210"), path)
    assert path.read_text() == "precious"


def test_overlong_path(lab):
    folder = lab.folder()
    path = folder / ("s" * 108)
    assert "too long" in refused_start(lab.boot("mi210"), path)
    assert not list(folder.iterdir())
    assert "too long" in cli("query", "--socket", path, status=2).stderr


def test_missing_daemon(lab):
    path = lab.folder() / "none.sock"
    result = cli("query", "--socket", path, status=3)
    assert result.stdout == "" and str(path) in result.stderr and "gpuinfod" in result.stderr


def test_option_beats_the_variable(served):
    one, eight = served("mi210"), served("mi210-x8")
    assert eight.cli("arch", "--ignore-env", "--socket", one.socket).stdout == "gfx90a\n"


def test_successors_socket_survives(lab):
    first = lab.start("mi210")
    first.call("query")
    first.socket.unlink()
    with socket.socket(socket.AF_UNIX) as successor:
        successor.bind(str(first.socket))
        first.stop()
    assert first.socket.exists()


def test_closed_standard_descriptors_do_no_harm(lab, monkeypatch):
    monkeypatch.setenv("GPUINFO_TEST_WRAPPER", "sh -c 'exec \"$@\" <&- >&- 2>&-' sh")
    assert [gpu["usable"] for gpu in lab.start("mi210").call("query")["gpus"]] == [True]
