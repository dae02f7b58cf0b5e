import errno
import os
from pathlib import Path
import signal
import time

import pytest

from harness.health import QUICK
from harness.process import wait_until
from harness.rpc import RpcError, request

WAKING = (
    "gpu_busy_percent mem_busy_percent gpu_metrics current_link_* max_link_* hwmon/* ras/*".split()
)
SELDOM = "--interval", "600"


def fresh(daemon, **params):
    return daemon.call("status", max_age_ms=0, **params)["gpus"]


def problems(daemon):
    return [problem["code"] for problem in daemon.call("health", max_age_ms=0)["problems"]]


def count(daemon, what):
    return len(os.listdir(f"/proc/{daemon.pid}/{what}"))


def count_threads(daemon):
    """The thread that reads the processes starts only after the first round."""
    fresh(daemon), fresh(daemon)
    daemon.call("stats")
    return count(daemon, "task")


def file_of(node, name):
    return Path(node.root, node.sensor_fault(0, name).pattern.lstrip("/"))


def test_readings_are_the_files_in_our_units(served):
    gpu = fresh(served("mi210-x8"))[2]
    assert gpu.pop("age_ms") < 5000
    assert gpu == {
        "index": 2,
        "physical_index": 2,
        "pci_address": "0000:03:00.0",
        "responding": True,
        "power_state": "active",
        "busy_percent": 5,
        "memory_busy_percent": 1,
        "vram_used_bytes": 12 << 20,
        "vram_total_bytes": 65520 << 20,
        "gtt_used_bytes": 12 << 20,
        "memory_used_bytes": 12 << 20,
        "memory_total_bytes": 65520 << 20,
        "power_watts": 42,
        "power_cap_watts": 300,
        "power_cap_default_watts": 300,
        "energy_joules": 1002,
        "pcie_speed_gt_s": 16,
        "pcie_width": 16,
        "pcie_max_speed_gt_s": 16,
        "pcie_max_width": 16,
        "pcie_replays": 0,
        "aer_correctable": 0,
        "aer_nonfatal": 0,
        "aer_fatal": 0,
        "temperatures": [
            {"label": "edge", "celsius": 45, "critical_celsius": 100},
            {"label": "junction", "celsius": 48, "critical_celsius": 100},
            {"label": "mem", "celsius": 51, "critical_celsius": 100},
        ],
        "clocks": [{"label": "sclk", "hz": 802000000}, {"label": "mclk", "hz": 1600000000}],
        "ecc": [
            {"block": "gfx", "uncorrectable": 0, "correctable": 0},
            {"block": "sdma", "uncorrectable": 0, "correctable": 0},
            {"block": "umc", "uncorrectable": 0, "correctable": 0, "deferred": 0},
        ],
        "ras_fatal_events": 0,
        "ras_poison_events": 0,
        "bad_pages": 0,
        "bad_pages_pending": 0,
        "bad_pages_failed": 0,
        "bad_pages_limit": 655,
        "throttle": [
            {"reason": reason, "active": False}
            for reason in ("power", "current", "thermal", "other")
        ],
    }


def test_partitions_share_one_entry(served):
    daemon = served("gfx90a-cpx")
    gpus = fresh(daemon)
    assert [index for gpu in gpus for index in gpu["partitions"]] == list(range(63))
    assert [gpu["power_watts"] for gpu in gpus] == list(range(40, 48))
    assert [sensor["label"] for sensor in gpus[0]["temperatures"]] == ["junction", "mem"]
    assert fresh(daemon, where=["index=11"], fields=["physical_index"]) == [{"physical_index": 1}]


def test_filter_on_a_reading(served):
    daemon = served("mi210-x8")
    assert fresh(daemon, where=["temperatures.celsius>55"], fields=["index"]) == [{"index": 7}]
    with pytest.raises(RpcError, match="max_age_ms"):
        daemon.call("status", max_age_ms=-1)


def test_readings_are_shared_for_a_second(lab):
    daemon = lab.start("mi210", *SELDOM)
    fresh(daemon)
    daemon.node.set_sensor(0, "gpu_busy_percent", 77)
    time.sleep(0.05)
    shared = daemon.call("status", max_age_ms=60000)
    assert shared["gpus"][0]["busy_percent"] == 3
    assert shared["age_ms"] == shared["gpus"][0]["age_ms"] >= 50
    time.sleep(1)
    assert daemon.call("status")["gpus"][0]["busy_percent"] == 77


def test_each_change_to_the_files_shows_in_the_next_fresh_read(lab):
    daemon = lab.start("mi210")
    node, busy = daemon.node, file_of(daemon.node, "gpu_busy_percent")
    assert fresh(daemon)[0]["busy_percent"] == 3
    busy.with_name("new").write_text("50\n")
    busy.with_name("new").rename(busy)
    assert fresh(daemon)[0]["busy_percent"] == 50
    for value in 100, 7, None, 0:
        node.set_sensor(0, "gpu_busy_percent", value)
        assert fresh(daemon)[0].get("busy_percent") == value
    node.set_sensor(0, "hwmon/temp1_label", None)
    node.set_sensor(0, "hwmon/temp1_input", -1500)
    (gpu,) = fresh(daemon)
    assert gpu["temperatures"][0] == {"label": "temp1", "celsius": -1.5, "critical_celsius": 100}


def test_the_first_round_does_not_wait_for_room_for_descriptors(lab):
    """So a daemon makes that room before it knows of any GPU."""
    empty, full = lab.start("no-gpu"), lab.start("mi210-x8")
    fresh(empty), fresh(full)
    room = Path(f"/proc/{empty.pid}/status").read_text().partition("FDSize:")[2].split()[0]
    assert int(room) >= count(full, "fd")


def test_driver_reload_leaves_no_file_open_twice(lab):
    daemon = lab.start("mi210", "--settle", "0.1")
    with daemon.connect() as client:
        client.call("status")
        before = count(daemon, "fd")
        for busy in 11, 12, 13:
            daemon.node.unload_driver()
            daemon.node.load_driver()
            daemon.node.set_sensor(0, "gpu_busy_percent", busy)
            wait_until(lambda: fresh(daemon, where=[f"busy_percent={busy}"]))
        wait_until(lambda: count(daemon, "fd") <= before)


@pytest.mark.parametrize(
    "file, content, key, complaint",
    [
        ("gpu_busy_percent", "", "busy_percent", True),
        ("gpu_busy_percent", "N/A", "busy_percent", True),
        ("gpu_busy_percent", "-1", "busy_percent", True),
        ("hwmon/power1_average", "nan", "power_watts", True),
        ("hwmon/power1_average", None, "power_watts", False),
        ("hwmon/power1_cap", 0, "power_cap_watts", False),
        ("current_link_speed", "Unknown", "pcie_speed_gt_s", False),
        ("current_link_width", 0, "pcie_width", False),
    ],
)
def test_unknown_is_absent(lab, file, content, key, complaint):
    daemon = lab.start("mi210")
    keys = set(fresh(daemon)[0])
    daemon.node.set_sensor(0, file, content)
    assert set(fresh(daemon)[0]) == keys - {key}
    assert problems(daemon) == ["sensor_read_failed"] * complaint


def test_ecc_blocks_come_and_go(lab):
    daemon = lab.start("mi210", *QUICK)
    daemon.node.set_sensor(0, "ras/mmhub_err_count", "ue: 0\nce: 4")
    daemon.node.set_sensor(0, "ras/umc_err_count", "Query currently inaccessible")
    wait_until(lambda: [b["block"] for b in fresh(daemon)[0]["ecc"]] == ["gfx", "mmhub", "sdma"])
    assert fresh(daemon)[0]["ecc"][1] == {"block": "mmhub", "uncorrectable": 0, "correctable": 4}


@pytest.mark.parametrize("error", [errno.EPERM, errno.EIO, errno.EINVAL, errno.EOPNOTSUPP])
def test_failed_read_is_tried_again(lab, error):
    daemon = lab.start("mi210")
    fault = daemon.node.sensor_fault(0, "gpu_busy_percent", error)
    daemon.node.inject(fault)
    (gpu,) = fresh(daemon)
    assert "busy_percent" not in gpu and gpu["responding"] and gpu["power_watts"] == 40
    assert problems(daemon) == ["sensor_read_failed"] * (error in (errno.EPERM, errno.EIO))
    daemon.node.withdraw(fault)
    assert fresh(daemon)[0]["busy_percent"] == 3 and problems(daemon) == []


@pytest.mark.parametrize("error", [errno.EPERM, errno.EINVAL])
def test_gpu_whose_sensors_all_fail_is_not_responding(lab, error):
    daemon = lab.start("mi210", *SELDOM)
    assert fresh(daemon)[0]["responding"]
    names = [name for name in WAKING if "link" not in name]
    daemon.node.inject(*(daemon.node.sensor_fault(0, name, error) for name in names))
    (gpu,) = fresh(daemon)
    assert not gpu["responding"] and gpu["vram_used_bytes"] and gpu["pcie_width"]
    assert problems(daemon) == ["sensor_read_failed"]


@pytest.mark.parametrize("state", ["suspended", "suspending", "resuming"])
def test_sleeping_gpu_is_not_woken(lab, state):
    daemon = lab.start("mi210", *SELDOM)
    node = daemon.node
    fresh(daemon)
    node.set_sensor(0, "power/runtime_status", state)
    traps = [node.sensor_fault(0, name, "crash") for name in WAKING]
    node.inject(*traps)
    (gpu,) = fresh(daemon)
    assert gpu["power_state"] == state and gpu["responding"] and gpu["vram_used_bytes"]
    assert not {"busy_percent", "power_watts", "temperatures", "ecc"} & set(gpu)
    assert problems(daemon) == []
    node.withdraw(*traps)
    node.set_sensor(0, "power/runtime_status", None)
    assert fresh(daemon)[0]["busy_percent"] == 3


def test_blocked_read_holds_up_nothing_else(lab):
    daemon = lab.start("mi210-x8")
    threads = count_threads(daemon)
    faults = [daemon.node.sensor_fault(card, "hwmon/temp2_input") for card in range(1, 7)]
    daemon.node.inject(*faults)
    with daemon.connect() as waiting:
        waiting.send(request("status", max_age_ms=0))
        assert len(daemon.call("query")["gpus"]) == 8
        assert len(waiting.receive()["result"]["gpus"]) == 8
    for busy in range(30):
        daemon.node.set_sensor(7, "gpu_busy_percent", busy)
        gpus = fresh(daemon)
        assert [gpu["responding"] for gpu in gpus] == [True] + [False] * 6 + [True]
        assert gpus[7]["busy_percent"] == busy and "power_watts" not in gpus[1]
    assert count(daemon, "task") == threads
    assert "silent" in daemon.cli("status").stdout
    daemon.node.withdraw(*faults[1:])
    wait_until(lambda: sum(gpu["responding"] for gpu in fresh(daemon)) == 7)
    daemon.stop()


def test_a_pause_of_the_daemon_is_not_blamed_on_the_gpu(lab):
    daemon = lab.start("mi210", *SELDOM)
    fresh(daemon)
    daemon.node.inject(fault := daemon.node.sensor_fault(0, "gpu_busy_percent"))
    with daemon.connect() as client:
        asked = time.monotonic()
        client.send(request("health", max_age_ms=0))
        daemon.call("stats")
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, daemon.pid, os.WSTOPPED)
        in_time = time.monotonic() - asked < 0.4
        daemon.node.withdraw(fault)
        time.sleep(0.7)  # until the round's deadline is well past
        daemon.process.send_signal(signal.SIGCONT)
        if not in_time:
            pytest.skip("the round may have ended before the pause")
        assert client.receive()["result"]["problems"] == []


def test_blocked_gpu_that_goes_and_returns_gets_no_second_thread(lab):
    daemon = lab.start("mi210-x8", "--settle", "0.1")
    node = daemon.node
    node.inject(node.sensor_fault(7, "gpu_busy_percent*"))
    threads = count_threads(daemon)
    card = node.remove_card(7)
    wait_until(lambda: len(fresh(daemon)) == 7)
    node.restore_card(card)
    wait_until(lambda: len(fresh(daemon)) == 8)
    assert fresh(daemon)[7]["responding"] is False and count(daemon, "task") == threads


def test_table(served):
    lines = served("gfx90a-cpx").cli("status").stdout.splitlines()
    assert lines[0].split() == "GPU BUSY VRAM TEMP POWER SCLK PCIE UE/CE".split()
    assert " ".join(lines[2].split()) == "8-15 11% 0.0/192 GiB 50 C 41/750 W 801 MHz 16GT x16 0/0"
    assert len(lines) == 9 and max(map(len, lines)) <= 80


def test_other_forms(served):
    daemon = served("mi210-x8")
    csv = daemon.cli("status", "--csv", "--fields", "index,power_watts", "--where", "index=1")
    assert csv.stdout.split() == ["index,power_watts", "1,41.0"]
    assert len(daemon.cli("status", "--csv").stdout.splitlines()) == 9
    assert "junction" in daemon.cli("status", "--long").stdout
    assert len(daemon.cli_json("status", "--max-age-ms", "0")["gpus"]) == 8
    assert daemon.cli("status", "--where", "busy_percent>99", status=1).stdout == ""
