"""Each way to fail has its own code, and the daemon still lists what sysfs shows."""

from dataclasses import replace
import errno
import grp

import pytest

from harness.process import children, wait_until
from sim import machines
from sim.node import (
    RUNTIME_CRASHES,
    RUNTIME_FAILS,
    RUNTIME_HANGS,
    Fault,
    no_permission,
    outside_cgroup,
)
from sim.standin import FAILS, StandIn


def problem(daemon, code, severity, *mentions):
    """The one problem with this code. Its message has all of mentions."""
    problems = daemon.call("query")["problems"]
    found = [problem for problem in problems if problem["code"] == code]
    assert [problem["severity"] for problem in found] == [severity], problems
    for mention in mentions:
        assert mention in found[0]["message"]
    return found[0]


def usable(daemon):
    return [gpu["usable"] for gpu in daemon.call("query")["gpus"]]


def probe_failed(daemon, code, *mentions):
    message = problem(daemon, code, "error", *mentions)["message"]
    inventory = daemon.call("query")
    assert len(inventory["problems"]) == 1, "one cause, one problem"
    assert [(g["pci_address"], g["name"], g["unusable_reason"]) for g in inventory["gpus"]] == [
        (gpu.card.address, gpu.card.product.gfx, code) for gpu in daemon.node.gpus
    ]
    assert not any(usable(daemon))
    arch = daemon.cli("arch", status=3)
    assert arch.stdout == "" and message[:30] in arch.stderr


def group_of(node, device):
    return grp.getgrgid((node.root / device[1:]).stat().st_gid).gr_name


def test_no_driver(lab, runtime):
    node = lab.boot("mi210-x8", runtime)
    node.unload_driver()
    problem(lab.start(node), "no_driver", "error", "amdgpu")


def test_no_gpu_at_all_is_only_a_warning(served):
    problem(served("no-gpu"), "no_driver", "warning")
    assert len(served("no-gpu").call("query")["problems"]) == 1
    assert served("no-gpu").cli("arch", status=1).stdout == ""


def test_driver_without_a_gpu_is_only_a_warning(lab, runtime):
    node = lab.boot("no-gpu", runtime)
    node.load_driver()
    problem(lab.start(node), "no_gpu", "warning")


def test_container_without_kfd(lab, runtime):
    node = lab.boot("mi210", runtime)
    (node.root / "dev/kfd").unlink()
    probe_failed(lab.start(node), "kfd_missing", "/dev/kfd")


@pytest.mark.parametrize(
    "device, code",
    [
        ("/dev/kfd", "kfd_permission_denied"),
        ("/dev/dri/renderD130", "render_node_permission_denied"),
    ],
)
def test_no_permission(lab, runtime, device, code):
    node = lab.boot("mi210-x8", runtime)
    daemon = lab.start(node, faults=no_permission(device))
    probe_failed(daemon, code, device, group_of(node, device))


@pytest.mark.parametrize(
    "library, severity, mention",
    [
        ("/no/such/library.so", "warning", "/no/such/library.so"),
        ("libnowhere.so", "warning", "libnowhere.so"),
        ("libm.so.6", "error", "hsa_init"),
        (__file__, "error", "does not load"),
    ],
    ids=["no file", "no name", "another library", "no library"],
)
def test_runtime_not_found(lab, library, severity, mention):
    daemon = lab.start("mi210", HSA_RUNTIME_LIB=library)
    problem(daemon, "runtime_not_found", severity, mention)
    assert usable(daemon) == [True] and "runtime" not in daemon.call("query")


def test_hsa_init_fails(lab, runtime):
    daemon = lab.start(lab.boot("mi210", runtime), faults=[RUNTIME_FAILS])
    probe_failed(daemon, "hsa_init_failed", "HSA_STATUS_ERROR")


def test_runtime_hangs(lab, runtime):
    daemon = lab.start(lab.boot("mi210", runtime), "--probe-timeout", "1", faults=[RUNTIME_HANGS])
    probe_failed(daemon, "probe_timeout")
    wait_until(lambda: not children(daemon.pid))


def test_runtime_crashes(lab, runtime):
    probe_failed(lab.start(lab.boot("mi210", runtime), faults=[RUNTIME_CRASHES]), "probe_crashed")


def test_runtime_prints_without_end(lab):
    node = lab.boot("mi210", standin=StandIn(noise="noise\n", endless=True))
    daemon = lab.start(node, "--probe-timeout", "1")
    [found] = daemon.call("query")["problems"]
    assert found["code"] in ("probe_timeout", "probe_bad_output")
    assert len(daemon.log()) < 100_000, "the runtime floods the journal"


def test_agents_cannot_be_listed(lab):
    node = lab.boot("mi210", standin=StandIn(failing=["hsa_iterate_agents"]))
    probe_failed(lab.start(node), "agent_query_failed", "HSA_STATUS_ERROR")


def test_attribute_query_fails(lab):
    node = lab.boot("mi210-x8", standin=StandIn(gpu_values={3: {"QUEUES_MAX": FAILS}}))
    daemon = lab.start(node)
    problem(daemon, "attribute_query_failed", "warning", "queues_max")
    gpus = daemon.call("query")["gpus"]
    assert [gpu.get("queues_max") for gpu in gpus] == [128] * 3 + [None] + [128] * 4


@pytest.mark.parametrize("call", ["hsa_agent_iterate_isas", "hsa_amd_agent_iterate_memory_pools"])
def test_part_of_an_agent_cannot_be_listed(lab, call):
    inventory = lab.start(lab.boot("mi210", standin=StandIn(failing=[call]))).call("query")
    assert {p["code"] for p in inventory["problems"]} & {
        "agent_query_failed",
        "attribute_query_failed",
    }
    assert inventory["gpus"][0]["name"] == "gfx90a"


def test_runtime_sees_no_gpu(lab):
    standin = StandIn(machine=machines.machine("no-gpu"))
    standin.machine.cards = machines.machine("mi210").cards  # so it knows gfx90a
    probe_failed(lab.start(lab.boot("mi210", standin=standin)), "no_gpu_visible")


def test_unknown_instinct_is_an_error(served, runtime):
    daemon = served("mixed", runtime)
    problems = {gpu: p for p in daemon.call("query")["problems"] for gpu in p["gpus"]}
    assert {p["code"] for p in problems.values()} == {"gpu_unsupported_by_runtime"}
    assert problems[1]["severity"] == "error" and "gfx950" in problems[1]["message"]
    assert usable(daemon) == [True, False, True, runtime == "6.3.3"]


def test_unknown_display_chip_is_a_warning(served):
    found = problem(served("apu"), "gpu_unsupported_by_runtime", "warning", "gfx1103", "ROCm")
    assert found["gpus"] == [0]


def test_63_unknown_partitions_are_one_problem(served):
    found = problem(served("mi300x-cpx"), "gpu_unsupported_by_runtime", "error", "gfx942")
    assert found["gpus"] == list(range(63))


@pytest.mark.parametrize(
    "driver, code, severity",
    [(None, "gpu_not_initialized", "error"), ("vfio-pci", "gpu_passed_through", "warning")],
)
def test_card_on_the_bus_without_a_kfd_node(lab, driver, code, severity):
    node = lab.boot("mi210")
    node.add_card(machines.MI300X, "0000:c1:00.0", driver)
    daemon = lab.start(node)
    assert problem(daemon, code, severity, "0000:c1:00.0")["pci_address"] == "0000:c1:00.0"
    assert usable(daemon) == [True]


def test_missing_render_node(lab, runtime):
    node = lab.boot("mi210-x8", runtime)
    (node.root / "dev/dri/renderD130").unlink()
    daemon = lab.start(node)
    problem(daemon, "render_node_unavailable", "error", "renderD130")
    assert usable(daemon) == [index != 2 for index in range(8)]


def test_daemon_in_a_device_cgroup(lab, runtime):
    node = lab.boot("mi210-x8", runtime)
    daemon = lab.start(node, faults=outside_cgroup(node.gpus[2]))
    problem(daemon, "kfd_node_unreadable", "warning", "cgroup")
    listed = {gpu["index"]: gpu["uuid"] for gpu in daemon.call("query")["gpus"] if gpu["usable"]}
    assert listed == {index: gpu.card.uuid for index, gpu in enumerate(node.gpus) if index != 2}


def test_instinct_whose_kfd_node_fails_to_read(lab):
    node = lab.boot("mi210-x8")
    number = node.gpus[2].node
    node.inject(Fault("read", errno.EIO, f"/sys/*/topology/nodes/{number}/properties"))
    problem(lab.start(node), "kfd_node_unreadable", "error", f"node {number}: Input/output error")


def test_unreadable_pci_file_is_absent(lab):
    daemon = lab.start("mi210", faults=[Fault("read", errno.EIO, "/sys/*/vbios_version")])
    [gpu] = daemon.call("query")["gpus"]
    assert gpu["usable"] and "vbios" not in gpu


def test_runtime_that_skips_a_forbidden_gpu_is_not_asked_for_ever(lab):
    node = lab.boot("mi210-x8", standin=StandIn())
    node.standin.machine = replace(node.machine, cards=node.machine.cards[:7])
    node.sync()
    node.inject(*no_permission(node.gpus[7].render_node))
    (problem,) = lab.start(node).call("query")["problems"]
    assert (problem["code"], problem["gpus"]) == ("render_node_unavailable", [7])
    assert "add gpuinfod's user to the group" in problem["message"]
