"""The readings that come from gpu_metrics. test_amd_smi.py has each revision's plain values."""

import os
from pathlib import Path

import pytest

from harness.health import QUICK, stays
from sim import gpu_metrics, machines
from sim.hardware import Machine

HOTSPOT, MEMORY_HEAT, POWER, CURRENT, FIT = (1 << bit for bit in (36, 34, 0, 16, 57))
FROM_TABLE = {"energy_joules", "throttle", "xgmi_links", "pcie_recoveries"}
FROM_TABLE |= {"partition_busy_percent"}


def start(lab, product=machines.MI300X_AS_GFX90A, *args, revision=None, **traits):
    cards = machines.cards(product, "05", metrics_revision=revision, **traits)
    return lab.start(lab.boot(Machine(cards)), *args)


def fresh(daemon):
    return daemon.call("status", max_age_ms=0)["gpus"][0]


def throttle(daemon):
    return {entry.pop("reason"): entry for entry in fresh(daemon).get("throttle", [])}


def active(daemon):
    return [reason for reason, entry in throttle(daemon).items() if entry["active"]]


@pytest.mark.parametrize("revision", ["1.3", "2.2", "2.3", "2.4"])
def test_throttle_bits(lab, revision):
    daemon = start(lab, machines.MI210, revision=revision)
    for bits, reasons in [
        (0, []),
        (POWER, ["power"]),
        (CURRENT | FIT, ["current", "other"]),
        (MEMORY_HEAT | HOTSPOT, ["thermal"]),
        (HOTSPOT, []),
    ]:
        daemon.node.set_metrics(0, indep_throttle_status=bits)
        assert active(daemon) == reasons


def test_hotspot_bit_counts_when_the_hotspot_is_hot(lab):
    daemon = start(lab, machines.RX_6600)
    daemon.node.set_metrics(0, indep_throttle_status=HOTSPOT, temperature_hotspot=109)
    assert active(daemon) == ["thermal"]


@pytest.mark.parametrize("revision", ["1.6", "1.7", "1.8", "1.9"])
@pytest.mark.parametrize("first_tick", [55_257_356, 2**32 - 1000])
def test_share_of_time_throttled(lab, revision, first_tick):
    """The increases are those of a healthy MI300X under load."""
    counters = {"accumulation_counter": first_tick, "ppt_residency_acc": first_tick - 10}
    daemon = start(lab, revision=revision, metrics=counters)
    seconds = (first_tick - 10) / 1000
    assert throttle(daemon) == {"power": {"seconds": seconds}, "thermal": {"seconds": 0}}
    daemon.node.advance_metrics(0, 5.008, power=4342 / 5008)
    assert throttle(daemon) == {
        "power": {"active": True, "percent": 86.7, "seconds": pytest.approx(seconds + 4.342)},
        "thermal": {"active": False, "percent": 0, "seconds": 0},
    }
    assert daemon.call("status", where=["throttle.percent>80"])["gpus"]
    daemon.node.advance_metrics(0, 2, thermal=0.25)
    assert active(daemon) == ["thermal"] and throttle(daemon)["thermal"]["percent"] == 25


@pytest.mark.parametrize("limit", ["prochot", "socket_thm", "vr_thm", "hbm_thm"])
@pytest.mark.parametrize("revision", ["1.6", "1.7", "1.8", "1.9"])
def test_each_heat_limit_is_thermal(lab, revision, limit):
    daemon = start(lab, revision=revision, metrics={f"{limit}_residency_acc": 7000})
    assert throttle(daemon)["thermal"] == {"seconds": 7}


def test_firmware_that_counts_every_tick_as_throttled_is_not_believed(lab):
    names = "accumulation_counter ppt_residency_acc socket_thm_residency_acc".split()
    daemon = start(lab, revision="1.6", metrics=dict.fromkeys(names, 10_657_785))
    fresh(daemon)
    daemon.node.advance_metrics(0, 5, power=1, thermal=1)
    assert "throttle" not in fresh(daemon)


def test_apu_residencies_are_timed_by_the_drivers_clock(lab):
    limits = "prochot spl fppt sppt thm_core thm_gfx thm_soc".split()
    counters = {f"throttle_residency_{limit}": 0 for limit in limits}
    daemon = start(lab, machines.RADEON_780M, revision="3.0", metrics=counters)
    fresh(daemon)
    daemon.node.set_metrics(
        0,
        system_clock_counter=3602 * 10**9,
        throttle_residency_spl=500,
        throttle_residency_sppt=1000,
        throttle_residency_thm_soc=200,
    )
    assert {reason: entry["percent"] for reason, entry in throttle(daemon).items()} == {
        "power": 50,
        "thermal": 10,
    }


def test_energy_never_falls(lab):
    daemon = start(lab)
    assert fresh(daemon)["energy_joules"] == 1000
    for counter, joules in (1500, 1500), (20, 1520), (0, None), (30, 1530), (29, 1530):
        daemon.node.set_metrics(0, energy_accumulator=counter << 16)
        assert fresh(daemon).get("energy_joules") == joules


def test_energy_in_an_unknown_unit_is_absent(lab):
    assert "energy_joules" not in fresh(start(lab, machines.RX_6600))


def test_xgmi_ports(lab):
    daemon = start(lab, hive=1)
    daemon.node.set_metrics(0, xgmi_link_status=[None, 1, 0, 2])
    assert fresh(daemon)["xgmi_links"] == [
        {"port": 1, "up": True, "read_bytes": 1024000, "written_bytes": 2048000},
        {"port": 2, "up": False, "read_bytes": 2048000, "written_bytes": 4096000},
        {"port": 3, "read_bytes": 3072000, "written_bytes": 6144000},
    ]
    assert daemon.call("status", where=["xgmi_links.up=false"])["gpus"]
    daemon.node.set_metrics(0, "1.5")
    assert [link["port"] for link in fresh(daemon)["xgmi_links"]] == list(range(1, 8))


@pytest.mark.parametrize("revision", ["1.6", "1.7", "1.8", "1.9"])
@pytest.mark.parametrize(
    "mode, loads", [("SPX", None), ("DPX", [5, 9]), ("CPX", [3, 4, 5, 6, 7, 8, 9, 10])]
)
def test_load_of_each_partition(lab, revision, mode, loads):
    daemon = start(lab, revision=revision, mode=mode, lost_partitions=int(mode == "CPX"))
    assert fresh(daemon).get("partition_busy_percent") == loads


def test_table_that_says_nothing_leaves_the_other_readings(lab):
    daemon = start(lab, machines.MI300X_AS_GFX90A, *QUICK, hive=1, mode="CPX")
    keys = set(fresh(daemon))
    assert keys >= FROM_TABLE
    whole = gpu_metrics.table("1.8", {"energy_accumulator": 1})
    tables = [b"", whole[:-1], whole[:3] + b"\x2a" + whole[4:], b"\xff" * 4096]
    for table in tables + [gpu_metrics.table(revision, {}) for revision in gpu_metrics.STRUCTS]:
        daemon.node.set_sensor(0, "gpu_metrics", table)
        assert set(fresh(daemon)) == keys - FROM_TABLE
    stays(daemon, 0, periods=3)


def test_real_tables_raise_no_problem(lab):
    folder = os.environ.get("GPUINFO_TEST_METRICS") or pytest.skip("needs GPUINFO_TEST_METRICS")
    tables = sorted(Path(folder).glob("*.bin"))
    assert tables
    buses = " ".join(f"{bus + 1:02x}" for bus in range(len(tables)))
    node = lab.boot(Machine(machines.cards(machines.MI210, buses)))
    for card, table in enumerate(tables):
        node.set_sensor(card, "gpu_metrics", table.read_bytes())
    daemon = lab.start(node, *QUICK)
    stays(daemon, 0, periods=40)
    for table, gpu in zip(tables, daemon.call("status")["gpus"]):
        reasons = {entry["reason"]: entry.get("active") for entry in gpu.get("throttle", [])}
        assert not reasons.get("thermal"), table
        assert reasons or table.read_bytes()[2:4] == bytes([2, 1]), table
