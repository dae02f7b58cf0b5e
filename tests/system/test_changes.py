"""The daemon follows the topology, and asks the runtime as seldom as it can."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
import os
from pathlib import Path
import signal
import time

import pytest

from harness.health import becomes, stays
from harness.process import children, wait_until
from harness.rocminfo import gpu_agents
from sim.machines import MI210
from sim.node import RUNTIME_CRASHES, RUNTIME_FAILS, RUNTIME_HANGS


def gpus(daemon, field):
    return [gpu.get(field) for gpu in daemon.call("query")["gpus"]]


def shows_the_node(daemon):
    return gpus(daemon, "gpu_id") == [gpu.gpu_id for gpu in daemon.node.gpus]


def starts(daemon):
    return len(daemon.node.runtime_starts())


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_runtime_starts_once_and_in_a_child(lab, runtime):
    daemon = lab.start(lab.boot("mi210-x8", runtime))
    for command in "query", "arch", "topology", "query":
        daemon.cli(command)
    [probe] = daemon.node.runtime_starts()
    assert probe != daemon.pid
    wait_until(lambda: not children(daemon.pid))
    held = [os.readlink(fd) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir() if fd.is_file()]
    assert not [path for path in held if "/dev/kfd" in path or "/dev/dri" in path]
    assert "libhsa" not in Path(f"/proc/{daemon.pid}/maps").read_text()


def test_first_client_waits_for_the_probe(lab):
    node = lab.boot("mi210-x8")
    node.inject(RUNTIME_HANGS)
    daemon = lab.start(node)
    with ThreadPoolExecutor() as pool:
        usable, arch = pool.submit(gpus, daemon, "usable"), pool.submit(daemon.cli, "arch")
        wait_until(node.runtime_starts)
        time.sleep(0.3)
        answered_early = usable.done() or arch.done()
        node.withdraw(RUNTIME_HANGS)
    assert not answered_early
    assert usable.result() == [True] * 8 and arch.result().stdout == "gfx90a\n" * 8


def test_lost_gpu_needs_no_probe(lab):
    daemon = lab.start("mi210-x8", "--settle", "1")
    before = daemon.call("query")
    daemon.node.remove_card(2)
    becomes(daemon, 1, "error gpu_lost")
    after = daemon.call("query")
    assert after["generation"] > before["generation"] and after["instance"] == before["instance"]
    assert [(gpu["index"], gpu["kfd_node"], gpu["uuid"]) for gpu in after["gpus"]] == [
        (index, gpu.node, gpu.card.uuid) for index, gpu in enumerate(daemon.node.gpus)
    ]
    assert all(gpu["usable"] and gpu["isas"] for gpu in after["gpus"])
    time.sleep(2.2)
    assert starts(daemon) == 1 and daemon.call("query")["generation"] == after["generation"]


def test_partitions_show_at_once_but_wait_for_their_probe(lab):
    daemon = lab.start("gfx90a-spx", "--settle", "600", "--interval", "0.1")
    daemon.call("query")
    for card in range(4):
        daemon.node.repartition(card, "DPX")
        wait_until(lambda: shows_the_node(daemon))
    assert gpus(daemon, "partition") == [0, 1] * 4 + [None] * 4
    assert gpus(daemon, "compute_units") == [152] * 8 + [304] * 4
    assert starts(daemon) == 1
    daemon.process.send_signal(signal.SIGHUP)
    becomes(daemon, 0)
    assert starts(daemon) == 2 and gpus(daemon, "usable") == [True] * 12


def test_new_mode_that_shows_before_its_nodes_is_not_probed_at_once(lab):
    node = lab.boot("gfx90a-spx")
    node.set_sensor(0, "current_compute_partition", "UNKNOWN")
    daemon = lab.start(node, "--settle", "600", "--interval", "0.05")
    becomes(daemon, 0)
    node.set_sensor(0, "current_compute_partition", "DPX")
    becomes(daemon, 3, "warning probe_pending")
    stays(daemon, 3, "warning probe_pending")
    assert starts(daemon) == 1


def test_driver_unloaded_and_loaded(lab):
    daemon = lab.start("mi210-x8", "--settle", "1")
    before = daemon.call("query")["gpus"]
    daemon.node.unload_driver()
    wait_until(lambda: shows_the_node(daemon))
    assert daemon.call("query")["problems"]
    daemon.node.load_driver()
    wait_until(lambda: shows_the_node(daemon))
    wait_until(lambda: daemon.call("query")["gpus"] == before)
    assert daemon.call("query")["problems"] == []


def test_quick_reload_that_ends_at_the_same_generation_id(lab):
    daemon = lab.start("gfx90a-spx")
    daemon.call("query")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        daemon.node.unload_driver()
        daemon.node.repartition(7, "DPX")
        daemon.node.load_driver()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: shows_the_node(daemon))


def test_driver_loads_late(lab):
    node = lab.boot("mi210")
    node.unload_driver()
    daemon = lab.start(node, "--settle", "1")
    assert gpus(daemon, "usable") == []
    node.load_driver()
    wait_until(lambda: gpus(daemon, "usable") == [True])


def test_new_card(lab):
    daemon = lab.start("mi210", "--settle", "1")
    daemon.call("query")
    daemon.node.add_card(MI210, "0001:41:00.0")
    wait_until(lambda: gpus(daemon, "usable") == [True, True])
    assert gpus(daemon, "pci_address") == ["0000:03:00.0", "0001:41:00.0"]


def test_sighup_asks_the_runtime_again(lab):
    daemon = lab.start("mixed")
    daemon.call("query")
    daemon.node.set_product_name(0, b"Renamed")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: gpus(daemon, "product_name")[0] == "Renamed")
    assert starts(daemon) == 2


def test_never_two_probes_and_no_wait_for_a_later_one(lab):
    daemon = lab.start("mi210")
    daemon.call("query")
    daemon.node.inject(RUNTIME_HANGS)
    for _ in range(5):
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: starts(daemon) >= 2)
        assert gpus(daemon, "usable") == [True]
        time.sleep(0.05)
    assert starts(daemon) == 2 and len(children(daemon.pid)) == 1


def test_failed_later_probe_leaves_the_gpus(lab):
    daemon = lab.start("mi210-x8", "--interval", "600")
    before = daemon.call("query")
    daemon.node.inject(RUNTIME_CRASHES)
    daemon.process.send_signal(signal.SIGHUP)
    problems = wait_until(lambda: daemon.call("query")["problems"])
    assert [problem["severity"] for problem in problems] == ["warning"]
    after = daemon.call("query")
    assert (after["gpus"], after["runtime"]) == (before["gpus"], before["runtime"])


def test_failed_probe_is_tried_again_until_it_works(lab):
    node = lab.boot("mi210")
    node.inject(RUNTIME_FAILS)
    daemon = lab.start(node, "--interval", "0.05")
    assert gpus(daemon, "usable") == [False]
    wait_until(lambda: starts(daemon) >= 3)
    node.withdraw(RUNTIME_FAILS)
    becomes(daemon, 0)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_hung_probe_ends_with_the_daemon(lab, end):
    node = lab.boot("mi210")
    node.inject(RUNTIME_HANGS)
    daemon = lab.start(node)
    [probe] = wait_until(node.runtime_starts)
    getattr(daemon, end)()
    wait_until(lambda: not is_running(probe))


def test_node_numbers_follow_a_lost_gpu(lab):
    daemon = lab.start("mi210-x8")
    daemon.call("query")
    daemon.node.remove_card(1)
    wait_until(lambda: len(daemon.call("query")["gpus"]) == 7)
    numbers = [int(agent["Node"]) for agent in gpu_agents(daemon.env())]
    assert [gpu["hsa_node"] for gpu in daemon.call("query")["gpus"]] == numbers


def test_one_stuck_card_hides_no_gpu(lab):
    node = lab.boot("gfx90a-spx")
    node.inject(node.sensor_fault(2, "current_compute_partition"))
    gpus = lab.start(node).call("query")["gpus"]
    assert [gpu["usable"] for gpu in gpus] == [True] * 8
    assert [gpu["index"] for gpu in gpus if "compute_partition_mode" not in gpu] == [2]
