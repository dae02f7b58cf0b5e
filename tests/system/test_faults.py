"""Whatever goes wrong around the daemon: no crash, zombie or orphan, and no stale answer."""

from contextlib import contextmanager
import errno
import os
import resource
import shutil
import signal
import time

import pytest

from harness.health import QUICK
from harness.limits import connect_many, constant
from harness.process import children, cpu_seconds, run, wait_until
from harness.rpc import request
from sim import kfd
from sim.node import RUNTIME_HANGS, Fault, built


def codes(daemon):
    """Takes a Client too."""
    return [problem["code"] for problem in daemon.call("query")["problems"]]


def uuids(daemon):
    return [gpu["uuid"] for gpu in daemon.call("query")["gpus"]]


def survivors(probe):
    """The states of the probe and of all that it started, but for those that are dead."""
    states = run("ps", "-o", "stat=", "--pid", str(probe), "--sid", str(probe), status=None)
    return [state for state in states.stdout.split() if not state.startswith("Z")]


def has_open(daemon, name):
    return run("find", f"/proc/{daemon.pid}/fd", "-lname", f"*/{name}", status=None).stdout


@contextmanager
def no_descriptors(daemon, left):
    """Lets the daemon open only descriptors below left, which are all taken."""
    before = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (left, before[1]))
    yield
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, before)


def test_clients_are_told_when_descriptors_run_out(lab):
    daemon = lab.start("mi210")
    daemon.call("query")
    with no_descriptors(daemon, 64):
        clients = connect_many(lab, daemon, 100, os.geteuid())
        error = clients[-1].receive()["error"]
        assert error["code"] == constant("RPC_BUSY") and "descriptors" in error["message"]
        assert "descriptors" in daemon.cli("arch", status=3).stderr
        assert clients[0].call("arch")["gpus"]
        for client in clients:
            client.close()
        wait_until(lambda: daemon.cli("arch", status=None).stdout == "gfx90a\n")


def test_no_descriptor_at_all(lab):
    daemon = lab.start("mi210-x8")
    with daemon.connect() as old:
        before = uuids(old)
        with no_descriptors(daemon, 3):
            start, cpu = time.monotonic(), cpu_seconds(daemon.pid)
            new = lab.enter_context(daemon.connect())
            new.send(request("arch"))
            daemon.node.remove_card(0)
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: {"sysfs_unreadable", "probe_not_started"} <= set(codes(old)))
            assert uuids(old) == before and old.call("health")["healthy"] is False
            assert not any(
                "busy_percent" in gpu for gpu in old.call("status", max_age_ms=0)["gpus"]
            )
            time.sleep(1)
            assert cpu_seconds(daemon.pid) - cpu < (time.monotonic() - start) / 2, "it spins"
        assert "result" in new.receive()
        wait_until(lambda: uuids(old) == before[1:] and "sysfs_unreadable" not in codes(old))
        assert all("busy_percent" in gpu for gpu in old.call("status", max_age_ms=0)["gpus"])


@pytest.fixture
def replaceable(lab, monkeypatch):
    """A daemon that runs from a copy, so that a script can take the place of its probe."""
    program = lab.folder() / "gpuinfod"
    shutil.copy(built("gpuinfod"), program)
    monkeypatch.setattr("harness.daemon.built", lambda name: program)

    def start(*args):
        daemon = lab.start("mi210", *args)
        daemon.call("query")
        program.rename(f"{program}.real")
        return daemon, program

    return start


def probe_with(daemon, program, script):
    """Returns the pid of the script, once it runs."""
    pid = program.with_suffix(".pid")
    program.write_text(f"#!/bin/sh\necho $$ >{pid}\n{script}\n")
    program.chmod(0o755)
    daemon.process.send_signal(signal.SIGHUP)
    return int(wait_until(lambda: pid.exists() and pid.read_text()))


NO_INVENTORY, NO_END = ("probe_bad_output", "no inventory"), ("probe_bad_output", "without end")
HUNG = "probe_timeout", "killed"
BAD_PROBES = {
    "nothing": ("true", *NO_INVENTORY),
    "garbage": (r"printf '\377\000{{{\n'", *NO_INVENTORY),
    "other JSON": ("""echo '{"schema":1,"hostname":"a","gpus":[7]}'""", *NO_INVENTORY),
    "half an inventory": ('"$0.real" --probe | head -c 1000', *NO_INVENTORY),
    "no end": ("yes | head -c 16M; sleep 60", *NO_END),
    "no end to stderr": ("yes | head -c 16M >&2; sleep 60", *NO_END),
    "crash after the inventory": ('"$0.real" --probe; kill -KILL $$', "probe_crashed", "signal 9"),
    "last words": (r"printf 'a\nbye\033[2J\377\n' >&2; exit 9", "probe_crashed", "saying: bye"),
    "crash that leaves a helper": ("sleep 60 & exit 1", "probe_crashed", "status 1"),
    "hang with a helper": ("sleep 60 & sleep 60", *HUNG),
    "hang with closed pipes": ("exec sleep 60 >&- 2>&-", *HUNG),
}


@pytest.mark.parametrize("kind", BAD_PROBES)
def test_bad_probe(replaceable, kind):
    script, code, mention = BAD_PROBES[kind]
    daemon, program = replaceable("--probe-timeout", "2" if code == "probe_timeout" else "60")
    before = daemon.call("query")["gpus"]
    probe = probe_with(daemon, program, script)
    [problem] = wait_until(lambda: daemon.call("query")["problems"])
    assert problem["code"] == code and mention in problem["message"]
    assert daemon.call("query")["gpus"] == before
    wait_until(lambda: not children(daemon.pid) and not survivors(probe))
    assert "\033" not in daemon.log()

    os.replace(f"{program}.real", program)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not codes(daemon))


def test_program_is_gone(replaceable):
    daemon, _ = replaceable()
    daemon.process.send_signal(signal.SIGHUP)
    assert wait_until(lambda: codes(daemon)) == ["probe_not_started"]
    assert daemon.cli("arch").stdout == "gfx90a\n" and not children(daemon.pid)


def test_sigterm_during_the_first_probe(lab):
    daemon = lab.start("mi210", faults=[RUNTIME_HANGS])
    [probe] = wait_until(daemon.node.runtime_starts)
    with daemon.connect() as waiting:
        waiting.send(request("stats"))
        waiting.send(request("query"))
        assert "result" in waiting.receive()
        daemon.stop()
        assert waiting.receive() is None
    assert not os.path.exists(f"/proc/{probe}"), "not even a zombie is left to init"
    assert not daemon.socket.exists()


def test_sigterm_ends_the_probes_helpers(replaceable):
    daemon, program = replaceable()
    probe = probe_with(daemon, program, "trap '' TERM; sleep 60 & sleep 60")
    wait_until(lambda: len(survivors(probe)) >= 2)
    daemon.stop()
    wait_until(lambda: not survivors(probe))


def test_sigkill_and_restart(lab):
    first = lab.start("mi210-x8")
    before = first.call("query")
    first.node.inject(RUNTIME_HANGS)
    first.process.send_signal(signal.SIGHUP)
    [probe] = wait_until(lambda: first.node.runtime_starts()[1:])
    with first.connect() as subscriber:
        subscriber.call("subscribe")
        first.kill()
        assert subscriber.receive() is None
    wait_until(lambda: not survivors(probe))
    assert first.cli("arch", status=3).stdout == ""

    first.node.withdraw(RUNTIME_HANGS)
    first.node.remove_card(0)
    second = lab.start(first.node)
    assert second.call("query")["instance"] != before["instance"]
    assert uuids(second) == [gpu["uuid"] for gpu in before["gpus"][1:]]
    assert codes(second) == ["gpu_lost"]


@pytest.mark.parametrize("name", ["properties", "mem_banks/0/properties", "io_links/0/properties"])
def test_topology_vanishes_during_a_scan(lab, name):
    daemon = lab.start("mi210-x8")
    before = daemon.call("query")["gpus"]
    file = f"nodes/{daemon.node.gpus[4].node}/{name}"
    stuck = Fault("read", "block", f"/{kfd.TOPOLOGY}/{file}")
    daemon.node.inject(stuck)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: has_open(daemon, file))
    daemon.node.remove_card(2)
    daemon.node.withdraw(stuck)

    def facts(gpus):
        return [(gpu["uuid"], gpu["pci_address"], gpu.get("vram_bytes")) for gpu in gpus]

    def changed():
        now = facts(daemon.call("query")["gpus"])
        return now != facts(before) and now

    assert wait_until(changed) == facts(before[:2] + before[3:]), "a torn scan was served"


def test_scan_that_hangs_is_no_current_answer(lab):
    daemon = lab.start("mi210-x8")
    before = uuids(daemon)
    stuck = Fault("read", "block", f"/{kfd.TOPOLOGY}/generation_id")
    daemon.node.inject(stuck)
    daemon.node.remove_card(0)
    assert wait_until(lambda: codes(daemon)) == ["sysfs_unreadable"]
    assert daemon.call("health")["healthy"] is False
    daemon.node.withdraw(stuck)
    wait_until(lambda: uuids(daemon) == before[1:] and "sysfs_unreadable" not in codes(daemon))


def test_daemon_that_is_paused_during_a_scan_reports_no_hang(lab):
    daemon = lab.start("mi210")
    daemon.call("query")
    stuck = Fault("read", "block", f"/{kfd.TOPOLOGY}/generation_id")
    daemon.node.inject(stuck)
    wait_until(lambda: has_open(daemon, "generation_id"))
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        daemon.node.withdraw(stuck)
        daemon.node.remove_card(0)
        time.sleep(4.5)  # the pause, which is longer than a scan may take
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "gpu_lost" in codes(daemon))
    assert "sysfs_unreadable" not in daemon.log()


def test_card_vanishes_during_a_reading(lab):
    daemon = lab.start("mi210-x8")
    assert all("busy_percent" in gpu for gpu in daemon.call("status")["gpus"])
    stuck = daemon.node.sensor_fault(0, "gpu_busy_percent")
    daemon.node.inject(stuck)
    with daemon.connect() as client:
        client.send(request("status", max_age_ms=0))
        wait_until(lambda: has_open(daemon, "gpu_busy_percent"))
        daemon.node.inject(daemon.node.sensor_fault(0, "gpu_busy_percent", errno.ENODEV))
        gone = daemon.node.remove_card(0)
        daemon.node.withdraw(stuck)
        gpus = client.receive()["result"]["gpus"]
    assert not any("busy_percent" in gpu for gpu in gpus if gpu["pci_address"] == gone.address)
    wait_until(lambda: len(daemon.call("status")["gpus"]) == 7)
    assert all("busy_percent" in gpu for gpu in daemon.call("status", max_age_ms=0)["gpus"])


def unreadable_node(node, gpu):
    return Fault("read", errno.ENODEV, f"/{kfd.TOPOLOGY}/nodes/{node.gpus[gpu].node}/properties")


def test_node_that_only_the_runtime_could_read_is_no_further_gpu(lab):
    """The probe scans sysfs while the read fails, and the runtime starts after that is over."""
    node = lab.boot("mi210-x8")
    failing = unreadable_node(node, 4)
    node.inject(failing)
    node.inject(RUNTIME_HANGS)
    daemon = lab.start(node)
    wait_until(node.runtime_starts)
    node.withdraw(failing)
    node.withdraw(RUNTIME_HANGS)
    assert len(daemon.call("query")["gpus"]) == 8


def test_failed_read_of_a_node_is_tried_again(lab):
    """The GPU is there all along, and nothing in the topology says to look again."""
    daemon = lab.start("mi210-x8", *QUICK)
    before = uuids(daemon)
    failing = unreadable_node(daemon.node, 4)
    daemon.node.inject(failing)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: codes(daemon))
    daemon.node.withdraw(failing)
    wait_until(lambda: [g.get("uuid") for g in daemon.call("query")["gpus"]] == before)
