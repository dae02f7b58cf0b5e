import errno
import json
from pathlib import Path
import signal

import pytest

from harness.process import cli, wait_until
from sim.machines import MI210, RX_6600, RX_9070
from sim.node import RUNTIME_CRASHES, RUNTIME_FAILS, RUNTIME_HANGS, no_permission


def verdict(daemon, *args):
    """The exit status, and each problem as "severity code"."""
    daemon.call("status", max_age_ms=0)
    result = daemon.cli("health", "--json", *args, status=None)
    problems = json.loads(result.stdout)["problems"]
    return result.returncode, [f"{p['severity']} {p['code']}" for p in problems]


def becomes(daemon, status, *problems):
    wait_until(lambda: verdict(daemon) == (status, list(problems)))


def started(lab, machine="mi210-x8", settle="0.2"):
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
    daemon = started(lab, "mi210")
    daemon.node.inject(RUNTIME_CRASHES)
    daemon.process.send_signal(signal.SIGHUP)
    becomes(daemon, 0, "warning probe_crashed")


def test_unusable_instinct(served):
    assert verdict(served("mi300x-spx")) == (1, ["error gpu_unsupported_by_runtime"])


@pytest.mark.parametrize(
    "product, driver, expected",
    [
        (MI210, None, (1, ["error gpu_not_initialized"])),
        (MI210, "vfio-pci", (0, ["warning gpu_passed_through"])),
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


def test_lost_gpu_outlasts_a_restart_until_it_is_accepted(lab):
    daemon = started(lab)
    address = daemon.node.remove_card(3).address
    becomes(daemon, 1, "error gpu_lost")
    daemon.kill()
    daemon = lab.start(daemon.node)
    assert verdict(daemon) == (1, ["error gpu_lost"])
    seen = Path(f"{daemon.socket}.seen")
    (line,) = daemon.cli("health", status=1).stdout.splitlines()
    assert address in line and str(seen) in line
    seen.write_text(seen.read_text().replace(f"{address}\n", ""))
    daemon.process.send_signal(signal.SIGHUP)
    becomes(daemon, 0)
    daemon.stop()
    assert verdict(lab.start(daemon.node)) == (0, [])


def test_lost_gpu_returns(lab):
    daemon = started(lab)
    card = daemon.node.remove_card(0)
    becomes(daemon, 1, "error gpu_lost")
    daemon.node.restore_card(card)
    becomes(daemon, 0)


def test_gpu_handed_to_a_guest_is_not_lost(lab):
    daemon = started(lab)
    daemon.node.bind(2, "vfio-pci")
    becomes(daemon, 0, "warning gpu_passed_through")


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


def test_ecc_errors(lab):
    node = lab.boot("mi210")
    node.set_sensor(0, "ras/umc_err_count", "ue: 2\nce: 0")
    daemon = lab.start(node)
    assert verdict(daemon) == (0, ["warning ecc_errors_earlier"])
    node.set_sensor(0, "ras/umc_err_count", "ue: 2\nce: 900")
    assert verdict(daemon) == (0, ["warning ecc_errors_earlier"])
    node.set_sensor(0, "ras/gfx_err_count", "ue: 1\nce: 0")
    assert verdict(daemon) == (1, ["error ecc_errors_rose"])


@pytest.mark.parametrize("action", [errno.EIO, "block"])
def test_one_failed_or_slow_read_warns(lab, action):
    daemon = started(lab, "mi210")
    fault = daemon.node.sensor_fault(0, "hwmon/temp1_input", action)
    daemon.node.inject(fault)
    assert verdict(daemon) == (0, ["warning sensor_read_failed"])
    daemon.node.withdraw(fault)
    becomes(daemon, 0)


def test_no_daemon(lab):
    result = cli("health", "--socket", lab.folder() / "absent", status=3)
    assert result.stdout == "" and "absent" in result.stderr
