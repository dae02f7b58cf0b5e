"""The verdict on which GPUs there are, and on whether the runtime can use them."""

import errno
import json
import os
import signal

import pytest

from harness.health import QUICK, becomes, restart, start_healthy, stays, verdict
from harness.lab import runtime_variables
from harness.process import SOURCE, cli, run, wait_until
from sim.hardware import Machine
from sim.machines import MI210, RX_6600, RX_9070, cards
from sim.node import (
    RUNTIME_CRASHES,
    RUNTIME_FAILS,
    RUNTIME_HANGS,
    Fault,
    built,
    no_permission,
    outside_cgroup,
)


def started(lab, machine="mi210-x8", settle="0.2"):
    """With the default period."""
    daemon = lab.start(machine, "--settle", settle)
    assert verdict(daemon) == (0, [])
    return daemon


def test_healthy_node_prints_nothing(served):
    assert served("mi210-x8").cli("health", "--expect", "8").stdout == ""


@pytest.mark.parametrize(
    "faults, code",
    [
        ([RUNTIME_FAILS], "hsa_init_failed"),
        ([RUNTIME_CRASHES], "probe_crashed"),
        ([RUNTIME_HANGS], "probe_timeout"),
        (no_permission("/dev/kfd"), "kfd_permission_denied"),
    ],
)
def test_no_probe_has_succeeded(lab, faults, code):
    timeout = "0.3" if code == "probe_timeout" else "20"
    daemon = lab.start("mi210", "--probe-timeout", timeout, faults=faults)
    assert verdict(daemon) == (1, [f"error {code}"])
    assert len(daemon.cli("health", status=1).stdout.splitlines()) == 1


def test_later_probe_fails(lab):
    daemon = start_healthy(lab, "mi210", "--interval", "600")
    daemon.node.inject(RUNTIME_CRASHES)
    daemon.process.send_signal(signal.SIGHUP)
    becomes(daemon, 0, "warning probe_crashed")


@pytest.mark.parametrize(
    "fault, code", [(RUNTIME_CRASHES, "probe_crashed"), (RUNTIME_FAILS, "hsa_init_failed")]
)
def test_later_probe_that_fails_again_is_as_a_first_one(lab, fault, code):
    daemon = start_healthy(lab, "mi210")
    daemon.node.inject(fault)
    daemon.process.send_signal(signal.SIGHUP)
    running = becomes(daemon, 1, f"error {code}")
    gpus = daemon.call("query")["gpus"]
    daemon = restart(lab, daemon)
    assert becomes(daemon, 1, f"error {code}") == running and daemon.call("query")["gpus"] == gpus
    daemon.node.withdraw(fault)
    becomes(daemon, 0)


@pytest.mark.parametrize(
    "device, code, usable",
    [("dev/kfd", "kfd_missing", 0), ("dev/dri/renderD130", "render_node_unavailable", 7)],
)
def test_device_is_deleted_while_the_daemon_runs(lab, device, code, usable):
    daemon = start_healthy(lab, "mi210-x8", "--settle", "600")
    path = daemon.node.root / device
    path.rename(daemon.node.root / "away")
    [problem] = becomes(daemon, 1, f"error {code}")
    assert f"/{device} is missing" in problem["message"]
    assert daemon.call("health")["usable_physical_gpus"] == usable
    (daemon.node.root / "away").rename(path)
    becomes(daemon, 0)
    assert len(daemon.node.runtime_starts()) == 1, "neither needed a probe"
    path.unlink()
    becomes(daemon, 1, f"error {code}")
    assert becomes(restart(lab, daemon), 1, f"error {code}")[0]["gpus"] == problem["gpus"]


def test_forbidden_radeon_ends_in_the_verdict_of_a_restart(lab):
    """One forbidden render node keeps the runtime from starting at all."""
    daemon = start_healthy(lab, "gfx1030,gfx1030")
    daemon.node.inject(*no_permission(daemon.node.gpus[1].render_node))
    becomes(daemon, 1, "error render_node_permission_denied")
    becomes(restart(lab, daemon), 1, "error render_node_permission_denied")


def test_message_names_the_device_and_errno(lab):
    daemon = start_healthy(lab, "mi210")
    daemon.node.inject(Fault("open", errno.EIO, "/dev/dri/renderD128"))
    [problem] = becomes(daemon, 1, "error render_node_unavailable")
    assert "/dev/dri/renderD128: Input/output error" in problem["message"]
    assert "group" not in problem["message"]


def test_host_with_only_the_driver(lab):
    daemon = lab.start("mi210-x8", *QUICK, HSA_RUNTIME_LIB="/no/such/library.so")
    assert verdict(daemon, "--expect", "8") == (0, ["warning runtime_not_found"])
    assert daemon.cli("pick", "--count", "2").stdout == "0,1\n"
    (daemon.node.root / "dev/dri/renderD128").unlink()
    becomes(daemon, 1, "error render_node_unavailable", "warning runtime_not_found")
    (daemon.node.root / "dev/kfd").unlink()
    becomes(daemon, 1, "error kfd_missing")


def test_rocm_path_is_repointed(lab):
    newer = runtime_variables("6.3.3")["ROCM_PATH"]
    folder = lab.folder()
    (folder / "old").mkdir()
    (folder / "rocm").symlink_to("old")
    # Under a sanitizer libstdc++ is preloaded, and the system's is too old for the newer runtime.
    (folder / "libstdc++.so.6").symlink_to(f"{newer}/lib/libstdc++.so.6")
    daemon = start_healthy(lab, "mi210", ROCM_PATH=f"{folder}/rocm", LD_LIBRARY_PATH=str(folder))
    assert daemon.call("query")["runtime"]["rocm_release"] == "5.2"
    with daemon.connect() as client:
        client.call("subscribe")
        (folder / "next").symlink_to(newer)
        os.replace(folder / "next", folder / "rocm")
        assert "healthy" not in client.receive()["params"], "nothing is said for the old one"
    wait_until(lambda: daemon.call("query")["runtime"]["rocm_release"] == "6.3")
    becomes(daemon, 0)
    changes = [e["message"] for e in daemon.call("events")["events"] if "runtime" in e["kind"]]
    assert "the ROCm release changed from 5.2 to 6.3" in changes


def test_radeons_of_which_none_is_usable(lab):
    node = lab.boot(Machine(cards(RX_9070, "03 13 23 33 43 53 63 73")))
    problems = ["error no_usable_gpu", "warning gpu_unsupported_by_runtime"]
    assert verdict(lab.start(node)) == (1, problems)


def test_apu_that_is_not_usable_is_no_error(served):
    assert verdict(served("apu")) == (0, ["warning gpu_unsupported_by_runtime"])


def test_unusable_instinct(served):
    assert verdict(served("mi300x-spx")) == (1, ["error gpu_unsupported_by_runtime"])


@pytest.mark.parametrize(
    "product, driver, expected",
    [
        (MI210, None, (1, ["error gpu_not_initialized"])),
        (MI210, "vfio-pci", (0, ["warning gpu_passed_through"])),
        (MI210, "pci-stub", (0, ["warning gpu_passed_through"])),
        (RX_6600, "radeon", (0, [])),
        (RX_6600, None, (0, ["warning gpu_not_initialized"])),
        (RX_9070, "amdgpu", (0, ["warning gpu_unsupported_by_runtime"])),
    ],
)
def test_one_more_card(lab, product, driver, expected):
    node = lab.boot("mi210")
    node.add_card(product, "0000:44:00.0", driver)
    assert verdict(lab.start(node), "--expect", "1") == expected


def test_no_gpu(served):
    assert verdict(served("no-gpu")) == (0, ["warning no_driver"])
    assert verdict(served("no-gpu"), "--expect", "1")[0] == 1


def test_expect_counts_physical_gpus(served, tmp_path):
    daemon = served("gfx90a-cpx")
    assert verdict(daemon, "--expect", "8") == (0, [])
    assert verdict(daemon, "--expect", "9") == (1, ["error too_few_gpus"])
    (tmp_path / "saved").write_text(daemon.cli("query", "--json").stdout)
    assert "8 of 9" in cli("health", "--expect=9", "--from", tmp_path / "saved", status=1).stdout


def test_saved_inventory_carries_its_verdict(lab, tmp_path):
    daemon = start_healthy(lab, "mi210")
    saved = tmp_path / "saved.json"
    saved.write_text(daemon.cli("query", "--json").stdout)
    cli("health", "--from", saved)
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 1\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    saved.write_text(daemon.cli("query", "--json").stdout)
    assert "ecc_errors_rose" in cli("health", "--from", saved, status=1).stdout


def test_saved_inventory_without_a_verdict_is_unknown():
    result = cli("health", "--json", "--from", SOURCE / "tests/saved/schema-1.json", status=None)
    health = json.loads(result.stdout)
    has_error = any(problem["severity"] == "error" for problem in health["problems"])
    assert (result.returncode, health.get("healthy")) == ((1, False) if has_error else (3, None))


def test_probe_alone_gives_no_verdict(lab):
    inventory = run(built("gpuinfod"), "--probe", env=lab.boot("mi210").env()).stdout
    assert "no verdict" in cli("health", "--from", "-", input=inventory, status=3).stderr


def test_lost_gpu_outlasts_a_restart_until_it_is_accepted(lab):
    daemon = started(lab)
    address = daemon.node.remove_card(3).address
    becomes(daemon, 1, "error gpu_lost")
    daemon = restart(lab, daemon)
    assert verdict(daemon) == (1, ["error gpu_lost"])
    (line,) = daemon.cli("health", status=1).stdout.splitlines()
    assert f"'gpuinfo-cli clear --gpu {address}'" in line
    daemon.cli("clear", "--gpu", address)
    assert verdict(daemon) == (0, [])
    assert verdict(restart(lab, daemon)) == (0, [])


def test_lost_gpu_that_returns_is_damaged_until_cleared(lab):
    daemon = started(lab)
    card = daemon.node.remove_card(0)
    [lost] = becomes(daemon, 1, "error gpu_lost")
    daemon.node.restore_card(card)
    wait_until(lambda: daemon.call("health")["usable_physical_gpus"] == 8)
    [back] = becomes(daemon, 1, "error gpu_lost")
    assert (back["since"], back["gpus"]) == (lost["since"], [0]) and "gpus" not in lost
    daemon.call("clear")
    assert verdict(daemon) == (0, [])
    daemon.node.remove_card(0)
    becomes(daemon, 1, "error gpu_lost")


def test_card_that_never_started_and_then_leaves_the_bus(lab):
    node = lab.boot("mi210-x8")
    node.bind(3, None)
    daemon = lab.start(node, *QUICK)
    becomes(daemon, 1, "error gpu_not_initialized")
    node.remove_card(3)
    becomes(daemon, 1, "error gpu_lost")
    daemon.call("clear")
    stays(daemon, 0, periods=4)
    becomes(restart(lab, daemon), 0)


def test_gpu_that_is_lost_during_the_first_probe(lab):
    node = lab.boot("mi210-x8")
    node.inject(RUNTIME_HANGS)
    daemon = lab.start(node, *QUICK)
    wait_until(node.runtime_starts)
    address = node.remove_card(7).address
    node.withdraw(RUNTIME_HANGS)
    assert becomes(daemon, 1, "error gpu_lost")[0]["pci_address"] == address


def test_hidden_node_does_not_excuse_a_card_without_a_driver(lab):
    node = lab.boot("mi210-x8")
    node.bind(7, None)
    daemon = lab.start(node, faults=outside_cgroup(node.gpus[2]))
    becomes(daemon, 1, "error gpu_not_initialized", "warning kfd_node_unreadable")


def test_gpu_that_is_only_unbound_is_not_damaged(lab):
    daemon = start_healthy(lab)
    daemon.node.bind(2, None)
    becomes(daemon, 1, "error gpu_not_initialized", "error gpu_lost")
    daemon.node.bind(2, "amdgpu")
    becomes(daemon, 0)


@pytest.mark.parametrize("driver", ["vfio-pci", "pci-stub", "gim"])
def test_gpu_handed_to_another_driver_is_not_lost(lab, driver):
    daemon = start_healthy(lab)
    daemon.node.bind(2, None)
    becomes(daemon, 1, "error gpu_not_initialized", "error gpu_lost")
    daemon.node.bind(2, driver)
    assert driver in becomes(daemon, 0, "warning gpu_passed_through")[0]["message"]


@pytest.mark.parametrize("how", ["remove", "unbind"])
def test_flapping_card_hides_no_lost_one(lab, how):
    daemon = start_healthy(lab, "mi210-x8", "--settle", "600")
    daemon.node.remove_card(7) if how == "remove" else daemon.node.bind(7, None)
    for _ in range(2):
        daemon.node.bind(0, None)
        wait_until(lambda: len(daemon.call("query")["gpus"]) == 6)
        daemon.node.bind(0, "amdgpu")
        wait_until(lambda: len(daemon.call("query")["gpus"]) == 7)
    wait_until(lambda: verdict(daemon)[0] == 1)
    assert {"error gpu_lost", "warning probe_pending"} <= set(verdict(daemon)[1])


def test_too_few_gpus_outranks_a_pending_probe(lab):
    daemon = start_healthy(lab, "mi210", "--settle", "600")
    daemon.node.add_card(MI210, "0000:44:00.0")
    becomes(daemon, 3, "warning probe_pending")
    assert [verdict(daemon, "--expect", count)[0] for count in "23"] == [3, 1]


def test_gpu_that_loses_its_xgmi_peers(lab):
    daemon = start_healthy(lab)
    card = daemon.node.machine.cards[1]
    hive, card.hive = card.hive, 0
    daemon.node.sync()
    problems = becomes(daemon, 1, *["error xgmi_link_down"] * 4)
    assert sorted(problem["gpus"] for problem in problems) == [[0], [1], [2], [3]]
    card.hive = hive
    daemon.node.sync()
    stays(daemon, 1, *["error xgmi_link_down"] * 4)
    daemon.call("clear")
    stays(daemon, 0)


def never_drains(client, until):
    """Reads each change, of which none may say unhealthy."""
    while True:
        state = client.receive()["params"]
        assert state.get("healthy") is not False, state
        if until(state):
            return


def test_repartition_does_not_drain(lab):
    daemon = started(lab, "gfx90a-spx", settle="2")
    with daemon.connect() as client:
        client.call("subscribe")
        daemon.node.repartition(0, "CPX")
        never_drains(client, lambda state: "healthy" not in state)
        assert verdict(daemon, "--expect", "8")[0] == 3
        daemon.node.repartition(1, "DPX")
        never_drains(client, lambda state: state.get("healthy") and state["gpu_count"] == 16)
    assert verdict(daemon, "--expect", "8") == (0, [])


def test_driver_reload_does_not_drain(lab):
    daemon = started(lab, "mi210", settle="4")
    with daemon.connect() as client:
        client.call("subscribe")
        daemon.node.unload_driver()
        never_drains(client, lambda state: state["gpu_count"] == 0)
        daemon.node.load_driver()
        never_drains(client, lambda state: state.get("healthy") and state["gpu_count"] == 1)


def test_driver_that_stays_away_drains(lab):
    daemon = started(lab, "mi210")
    daemon.node.unload_driver()
    wait_until(lambda: verdict(daemon)[0] == 1)


def test_no_daemon(lab):
    result = cli("health", "--socket", lab.folder() / "absent", status=3)
    assert result.stdout == "" and "absent" in result.stderr
