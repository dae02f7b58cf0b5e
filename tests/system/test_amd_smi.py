"""Our readings are amd-smi's, on the same files, but for where gpuinfo-fields(7) says that it errs.

amd-smi's answers are saved, so it need not be installed. If GPUINFO_TEST_AMD_SMI names a Python
that can import amdsmi, they are checked against it, and the new ones are left in the build folder.
"""

from dataclasses import replace
from hashlib import sha256
import json
import os

import pytest

from harness.lab import Lab
from harness.process import SOURCE, run
from sim import gpu_metrics, machines, pci
from sim.hardware import Card, Machine
from sim.node import build_dir

SAVED = SOURCE / "tests/saved/amd-smi-10.1.json"
REVISIONS = list(gpu_metrics.STRUCTS)
PENDING, FAILED = 1, 2


def address(revision):
    return f"0000:{REVISIONS.index(revision) + 1:02x}:00.0"


def set_up_card(node, card, revision):
    """No two values are the same, so one that is taken from the wrong place shows."""
    node.machine.cards[card].mode = "QPX"
    node.set_metrics(
        card,
        revision,
        energy_accumulator=3_000_000_007 + card,
        pcie_replay_count_acc=101 + card,
        pcie_l0_to_recov_count_acc=201 + card,
        xgmi_read_data_acc=[1_233_066_902_317 + port for port in range(8)],
        xgmi_write_data_acc=[1_851_049_654_948 + port for port in range(8)],
        xgmi_link_status=[None, 1, 1, 0, 1, 1, 1, 1],
        ppt_residency_acc=633_093,
        socket_thm_residency_acc=4_342,
        indep_throttle_status=1 << 34,
    )
    node.set_sensor(card, "ras/features", "feature mask: 0x7")
    node.set_sensor(card, "ras/umc_err_count", f"ue: {card}\nce: 17\nde: 4")
    node.set_bad_pages(card, "RRRPPF")
    node.set_sensor(card, "hwmon/temp2_crit", 110000)
    node.set_sensor(card, "hwmon/power1_cap", 250_000_000)
    node.set_sensor(card, "hwmon/fan1_input", 1200 + card)
    node.set_sensor(card, "slot/max_link_width", 8)


@pytest.fixture(scope="module")
def daemon():
    """Each card has a revision of its own. Its chip id is an MI200's, whose energy has a unit."""
    product = replace(machines.MI300X_AS_GFX90A, device_id=machines.MI210.device_id)
    with Lab() as lab:
        node = lab.boot(Machine([Card(product, address(r), hive=1) for r in REVISIONS]))
        for card, revision in enumerate(REVISIONS):
            set_up_card(node, card, revision)
        yield lab.start(node)


def digest(daemon, revision):
    card = daemon.node.machine.cards[REVISIONS.index(revision)]
    return sha256((daemon.node.root / pci.pci_path(card) / "gpu_metrics").read_bytes()).hexdigest()


def test_saved_answers_are_amd_smis(daemon):
    python = os.environ.get("GPUINFO_TEST_AMD_SMI") or pytest.skip("needs GPUINFO_TEST_AMD_SMI")
    said = json.loads(run(python, SOURCE / "tests/harness/amd_smi.py", env=daemon.env()).stdout)
    answers = {r: said[address(r)] | {"sha256": digest(daemon, r)} for r in REVISIONS}
    lines = (f"{json.dumps(key)}: {json.dumps(answer)}" for key, answer in answers.items())
    (build_dir() / SAVED.name).write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert answers == json.loads(SAVED.read_text())


@pytest.fixture(params=REVISIONS)
def both(request, daemon):
    """Our readings and inventory of one card, and amd-smi's answers."""
    theirs = json.loads(SAVED.read_text())[request.param]
    assert theirs["sha256"] == digest(daemon, request.param), "the answers are for other files"
    where = [f"pci_address={address(request.param)}"]
    ours = daemon.call("query", where=where)["gpus"][0]
    return ours | daemon.call("status", where=where)["gpus"][0], theirs


def known(values):
    return [value for value in values if value != "N/A"]


def test_sensors_and_errors(both):
    ours, theirs = both
    assert theirs["temperatures"] == {
        sensor["label"]: [sensor["celsius"], sensor["critical_celsius"]]
        for sensor in ours["temperatures"]
    }
    assert ours["power_cap_watts"] == theirs["power_cap"]["power_cap"] / 1e6
    assert ours["power_cap_default_watts"] == theirs["power_cap"]["default_power_cap"] / 1e6
    assert (ours["fan_rpm"], ours["busy_percent"]) == (theirs["fan_rpm"], theirs["busy_percent"])
    assert ours["memory_used_bytes"] == theirs["vram_used"]
    assert ours["memory_total_bytes"] == theirs["vram_total"]
    counts = {name.removesuffix("_count"): count for name, count in theirs["umc_errors"].items()}
    assert {"block": "umc", **counts} in ours["ecc"]
    assert ours["bad_pages"] == len(theirs["bad_pages"])
    assert ours["bad_pages_pending"] == theirs["bad_pages"].count(PENDING)
    assert ours["bad_pages_failed"] == theirs["bad_pages"].count(FAILED)


def test_identity(both):
    ours, theirs = both
    assert ours["serial_number"] == theirs["board"]["product_serial"]
    assert ours["part_number"] == theirs["board"]["model_number"]
    versions = {entry["name"]: bytes.fromhex(entry["version"][2:]) for entry in ours["firmware"]}
    assert theirs["firmware"] == {
        "AMDSMI_FW_ID_CP_MEC1": str(int.from_bytes(versions["mec"], "big")),
        "AMDSMI_FW_ID_RLC": str(int.from_bytes(versions["rlc"], "big")),
        "AMDSMI_FW_ID_SDMA0": str(int.from_bytes(versions["sdma"], "big")),
        "AMDSMI_FW_ID_PSP_SOSDRV": versions["sos"].hex("."),
        "AMDSMI_FW_ID_PM": ".".join(f"{byte:02}" for byte in versions["smc"]),
    }


def test_amd_smi_takes_the_link_inside_the_card_for_the_slots(both):
    ours, theirs = both
    assert ours["pcie_max_width"] == 8 and theirs["max_pcie_width"] in (16, None)


@pytest.mark.parametrize("both", [r for r in REVISIONS if r < "2"], indirect=True)
def test_gpu_metrics(both):
    ours, theirs = both
    table, energy = theirs["metrics"], theirs["energy"]
    assert ours["energy_joules"] == pytest.approx(energy["energy_accumulator"] / 2**16)
    their_joules = energy["energy_accumulator"] * energy["counter_resolution"] / 1e6
    assert their_joules / ours["energy_joules"] == pytest.approx(1.0027, abs=1e-4)
    assert ours.get("pcie_recoveries", "N/A") == table["pcie_l0_to_recov_count_acc"]
    assert [ours["pcie_replays"]] == (known([table["pcie_replay_count_acc"]]) or [0])

    links = ours.get("xgmi_links", [])
    first_in_use = len(known(table["xgmi_link_status"])) > 0
    for key, name in ("read_bytes", "read"), ("written_bytes", "write"):
        kibibytes = known(table[f"xgmi_{name}_data_acc"])[first_in_use:]
        assert [link[key] for link in links] == [value * 1024 for value in kibibytes]
    assert [link["up"] for link in links if "up" in link] == known(table["xgmi_link_status"])

    throttle = ours.get("throttle", [])
    residencies = known([table["ppt_residency_acc"], table["socket_thm_residency_acc"]])
    seconds = [entry["seconds"] for entry in throttle if "seconds" in entry]
    assert seconds == pytest.approx([ticks / 1000 for ticks in residencies])
    assert any(entry.get("active") for entry in throttle) == (
        table["indep_throttle_status"] is True
    )

    dies = [load for record in table["xcp_stats.gfx_busy_inst"] for load in known(record)]
    means = [sum(dies[first : first + 2]) / 2 for first in range(0, len(dies), 2)]
    loads = ours.get("partition_busy_percent", [])
    # Of revision 1.8, amd-smi gives only the first partition's record.
    assert len(means) in (len(loads), 1) and loads[: len(means)] == pytest.approx(means, abs=0.5)
