"""The readings whose files have traps: RAS, PCIe, impossible values and runtime suspend."""

import errno

import pytest

from harness.health import PERIOD, QUICK, becomes, stays
from harness.process import wait_until
from sim import machines
from sim.hardware import Machine

SENSORS = {
    "gpu_busy_percent": 255,
    "mem_busy_percent": 65535,
    "hwmon/power1_average": 2**32 - 1,
    "hwmon/temp1_input": 511000,
    "hwmon/temp2_input": 65535000,
    "hwmon/temp3_input": -273150,
    "hwmon/freq1_input": 2**32 - 1,
    "hwmon/freq2_input": 65535 * 10**6,
}
WAKING = "gpu_busy_percent gpu_metrics *_link_* hwmon/* ras/*".split()
HOUR_MS = 3600 * 1000


def fresh(daemon):
    return daemon.call("status", max_age_ms=0)["gpus"][0]


def boot_with(lab, files, machine="mi210"):
    node = lab.boot(machine)
    for name, content in files.items():
        node.set_sensor(0, name, content)
    return node


def read_with(lab, files, machine="mi210"):
    return fresh(lab.start(boot_with(lab, files, machine)))


def blocks(gpu):
    return {block.pop("block"): block for block in gpu.get("ecc", [])}


def test_aca_counts_alone_and_beside_the_older_files(lab):
    files = {
        "ras/umc_err_count": None,
        "ras/aca_umc": "ue: 5\nce: 6\nde: 40",
        "ras/gfx_err_count": "ue: 0\nce: 9",
        "ras/aca_gfx": "ue: 2\nce: 0\nde: 0",
        "ras/features": "feature mask: 0x3",
    }
    gpu = read_with(lab, files)
    assert "ras_unreadable" not in gpu and blocks(gpu) == {
        "gfx": {"uncorrectable": 2, "correctable": 9, "deferred": 0},
        "sdma": {"uncorrectable": 0, "correctable": 0},
        "umc": {"uncorrectable": 5, "correctable": 6, "deferred": 40},
    }


@pytest.mark.parametrize(
    "content, counts",
    [
        (b"", None),
        (b"\0" * 16, None),
        ("Query currently inaccessible", None),
        ("ue: \nce: ", None),
        ("ue: -1\nce: 0x10", None),
        (f"ue: {2**64}\nce: 7 or so", None),
        ("ue: 3\nce: ?", {"uncorrectable": 3}),
        ("ue: 0\nce: 0\nde: many", {"uncorrectable": 0, "correctable": 0}),
    ],
)
def test_garbled_count_is_named_and_never_zero(lab, content, counts):
    gpu = read_with(lab, {"ras/umc_err_count": content})
    assert gpu["ras_unreadable"] == ["umc_err_count"] and blocks(gpu).get("umc") == counts


@pytest.mark.parametrize("error, named", [(errno.EIO, ["umc_err_count"]), (errno.EINVAL, None)])
def test_count_that_fails_to_read(lab, error, named):
    node = lab.boot("mi210")
    node.inject(node.sensor_fault(0, "ras/umc_err_count", error))
    gpu = fresh(lab.start(node))
    assert gpu.get("ras_unreadable") == named and list(blocks(gpu)) == ["gfx", "sdma"]


def test_only_a_ras_event_brings_the_counts_forward(lab):
    daemon = lab.start("mi210", "--interval", "600")
    fresh(daemon)
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 0\nce: 0\nde: 1")
    assert blocks(fresh(daemon))["umc"]["deferred"] == 0
    daemon.node.set_ras_events(0, fatal=1, created=2, used=3)
    gpu = fresh(daemon)
    assert (gpu["ras_fatal_events"], gpu["ras_poison_events"]) == (1, 5)
    assert blocks(gpu)["umc"]["deferred"] == 1
    daemon.node.set_sensor(0, "ras/event_state", "current seqno: 9")
    gpu = fresh(daemon)
    assert gpu["ras_unreadable"] == ["event_state"] and "ras_fatal_events" not in gpu


@pytest.mark.parametrize("threshold, limit", [(-1, 655), (-2, 655), (0, None), (40, 40)])
def test_bad_pages(lab, threshold, limit):
    node = lab.boot("mi210")
    node.machine.bad_page_threshold = threshold
    node.set_bad_pages(0, "R" * 497 + "PPF")
    gpu = fresh(lab.start(node))
    counts = [gpu.get(f"bad_pages{kind}") for kind in ("", "_pending", "_failed", "_limit")]
    assert counts == [500, 2, 1, limit]


@pytest.mark.parametrize("content", ["none", "0x00000001 : 0x00001000 : ?", "0x", b"\0" * 28])
def test_garbled_bad_pages(lab, content):
    gpu = read_with(lab, {"ras/gpu_vram_bad_pages": content})
    assert gpu["ras_unreadable"] == ["gpu_vram_bad_pages"] and "bad_pages" not in gpu


@pytest.mark.parametrize("machine", ["mi210", "gfx90a-spx", "mixed"])
def test_link_is_the_one_to_the_slot(lab, machine):
    files = {
        "gpu/current_link_speed": "32.0 GT/s PCIe",
        "gpu/max_link_speed": "32.0 GT/s PCIe",
        "current_link_speed": "2.5 GT/s PCIe",
        "current_link_width": 4,
        "slot/max_link_speed": "64.0 GT/s PCIe",
        "slot/max_link_width": 8,
    }
    gpu = read_with(lab, files, machine)
    assert (gpu["pcie_speed_gt_s"], gpu["pcie_max_speed_gt_s"]) == (2.5, 16)
    assert (gpu["pcie_width"], gpu["pcie_max_width"]) == (4, 8)


def test_link_of_a_gpu_without_a_switch(lab):
    files = {"gpu/current_link_width": 8, "slot/max_link_width": None, "slot/current_link_width": 1}
    gpu = read_with(lab, files, "apu")
    assert (gpu["pcie_width"], gpu["pcie_max_width"]) == (8, 16)


def test_aer_counts_both_ends_of_the_link(lab):
    daemon = lab.start("mi210", *QUICK)
    daemon.node.set_aer(0, "correctable", 50)
    daemon.node.set_aer(0, "correctable", 7, "slot")
    daemon.node.set_aer(0, "nonfatal", 2)
    daemon.node.set_aer(0, "fatal", 1, "slot")
    where = ["aer_correctable=57", "aer_nonfatal=2", "aer_fatal=1"]
    wait_until(lambda: daemon.call("status", where=where, max_age_ms=0)["gpus"])


def test_replays_come_from_their_own_file_without_a_newer_table(lab):
    assert read_with(lab, {"pcie_replay_count": 12})["pcie_replays"] == 12
    assert read_with(lab, {"pcie_replay_count": 12}, "gfx90a-spx")["pcie_replays"] == 0


def test_coredump_shows_while_it_lasts(lab):
    daemon = lab.start("mi210")
    for name in "devcd1", None:
        daemon.node.set_coredump(0, name)
        assert fresh(daemon).get("coredump") == name


@pytest.mark.parametrize("carve_out_gib, used_mib, total_gib", [(4, 12, 16), (16, 10, 16)])
def test_apus_memory_is_the_pool_that_jobs_use(lab, carve_out_gib, used_mib, total_gib):
    daemon = lab.start(boot_with(lab, {"mem_info_vram_total": carve_out_gib << 30}, "apu"))
    gpu = fresh(daemon)
    assert gpu["memory_total_bytes"] == daemon.call("query")["gpus"][0]["vram_bytes"]
    assert (gpu["memory_used_bytes"], gpu["memory_total_bytes"]) == (
        used_mib << 20,
        total_gib << 30,
    )


def test_limits_that_the_driver_does_not_have(lab):
    files = {"hwmon/temp1_crit": 0, "hwmon/temp2_crit": -273150, "hwmon/temp3_input": 0}
    daemon = lab.start(boot_with(lab, files | {"hwmon/power1_cap_default": ""}), *QUICK)
    gpu = fresh(daemon)
    assert [sorted(sensor) for sensor in gpu["temperatures"]] == [["celsius", "label"]] * 2
    assert "power_cap_default_watts" not in gpu
    stays(daemon, 0, periods=5)


@pytest.mark.parametrize("values", [SENSORS, dict.fromkeys(SENSORS, 0), dict.fromkeys(SENSORS, "")])
def test_gpu_with_only_impossible_values_is_not_responding(lab, values):
    gpu = read_with(lab, values)
    assert not gpu["responding"] and "temperatures" not in gpu
    assert gpu["ecc"] and gpu["power_cap_watts"] and gpu["energy_joules"]


def test_gpu_that_never_answered_is_not_responding_either(lab):
    node = lab.boot("mi210")
    node.inject(*(node.sensor_fault(0, name, errno.EINVAL) for name in SENSORS))
    assert not fresh(lab.start(node))["responding"]


def test_one_impossible_value_is_absent_and_a_warning(lab):
    daemon = lab.start(boot_with(lab, {"hwmon/temp2_input": 511000}), *QUICK)
    (problem,) = becomes(daemon, 0, "warning sensor_read_failed")
    gpu = fresh(daemon)
    assert "temp2_input" in problem["message"] and gpu["responding"]
    assert [sensor["label"] for sensor in gpu["temperatures"]] == ["edge", "mem"]


def test_gpu_without_sensors_is_responding(lab):
    gpu = read_with(lab, dict.fromkeys(SENSORS) | {"current_link_width": "?"})
    assert gpu["responding"] and "busy_percent" not in gpu


def start_radeon(lab, busy_percent, delay_ms):
    node = lab.boot(Machine(machines.cards(machines.RX_6600, "03")))
    node.allow_suspend(0, delay_ms)
    node.set_sensor(0, "gpu_busy_percent", busy_percent)
    daemon = lab.start(node, *QUICK)
    becomes(daemon, 0)
    return daemon


def test_sampler_leaves_an_idle_radeon_alone(lab):
    """The daemon would crash if it read any of these files."""
    daemon = start_radeon(lab, 2, HOUR_MS)
    traps = [daemon.node.sensor_fault(0, name, "crash") for name in WAKING]
    daemon.node.inject(*traps)
    for count in 1, 2:
        daemon.node.set_coredump(0, f"devcd{count}")
        wait_until(lambda: f"({count} so far)" in str(daemon.call("events")["events"]))
    daemon.node.withdraw(*traps)
    assert fresh(daemon)["busy_percent"] == 2


@pytest.mark.parametrize("busy_percent, delay_ms", [(100, HOUR_MS), (0, int(PERIOD * 1000))])
def test_hot_radeon_is_seen_under_load_or_when_it_stays_awake(lab, busy_percent, delay_ms):
    daemon = start_radeon(lab, busy_percent, delay_ms)
    daemon.node.set_sensor(0, "hwmon/temp2_input", 114000)
    becomes(daemon, 1, "error too_hot")


@pytest.mark.parametrize("action", ["block", errno.EPERM])
def test_radeon_that_dies_under_load_is_seen(lab, action):
    daemon = start_radeon(lab, 100, HOUR_MS)
    names = "gpu_busy_percent", "mem_busy_percent", "hwmon/*"
    daemon.node.inject(*(daemon.node.sensor_fault(0, name, action) for name in names))
    wait_until(lambda: "gpu_unresponsive" in str(daemon.call("query")["problems"]))
