"""What amdgpu adds to a card's PCI folder. Each card's readings differ, so that a mix-up shows."""

from typing import Any

from . import gpu_metrics
from .files import Files, Link, under
from .hardware import MIB, PARTITIONS, Card
from .pci import pci_path

FIRMWARE = {"mec": 0x4E, "rlc": 0x11, "sdma": 0x08, "smc": 0x00443F00, "sos": 0x00270082}


def hwmon_name(card: Card) -> str:
    return f"hwmon{card.render_minor - 128}"


def card_number(card: Card) -> int:
    return (card.render_minor - 128) // card.product.dies % 32


def hwmon_files(card: Card) -> Files:
    own = card_number(card)
    # MI300 has no edge sensor, and reports present instead of average power.
    mi300 = card.product.dies > 1
    labels = {1: "edge"} if card.product.integrated else {1: "edge", 2: "junction", 3: "mem"}
    files: Files = {
        "name": "amdgpu",
        "device": Link(pci_path(card)),
        "freq1_label": "sclk",
        "freq1_input": (800 + own) * 1000000,
        "in0_label": "vddgfx",
        "in0_input": 775 + own,
        "power1_label": "PPT",
        "power1_input" if mi300 else "power1_average": (40 + own) * 1000000,
    }
    for number, label in labels.items():
        if not (mi300 and label == "edge"):
            files[f"temp{number}_label"] = label
            files[f"temp{number}_input"] = (40 + 3 * number + own) * 1000
            files[f"temp{number}_crit"] = 100000
    if not card.product.integrated:
        files["freq2_label"] = "mclk"
        files["freq2_input"] = 1600000000
        files["power1_cap"] = files["power1_cap_default"] = card.product.power_cap_watts * 1000000
    if not card.product.integrated and not card.product.is_instinct:
        files["fan1_input"] = 900 + own
    return files


def metrics(card: Card) -> dict[str, Any]:
    """The values in gpu_metrics, for any revision. The counters stand still until they are set."""
    own, count = card_number(card), PARTITIONS[card.mode]
    ports = range(1, 8) if card.hive else range(0)
    loads = [(3 + card.render_minor - 128 + die) % 100 for die in range(card.product.dies)]
    per_partition = max(1, len(loads) // count)
    values: dict[str, Any] = {
        "temperature_hotspot": 46 + own,
        "energy_accumulator": (1000 + own) << 16,
        "system_clock_counter": 3600 * 10**9,
        "indep_throttle_status": 0,
        "accumulation_counter": 3600 * 1000,
        "pcie_l0_to_recov_count_acc": 0,
        "pcie_replay_count_acc": 0,
        "xgmi_link_status": [1 if port in ports else None for port in range(8)],
        "xgmi_read_data_acc": [1000 * port * (port in ports) for port in range(8)],
        "xgmi_write_data_acc": [2000 * port * (port in ports) for port in range(8)],
        "num_partition": count,
        "gfx_busy_inst": loads,
    }
    for limit in "prochot", "ppt", "socket_thm", "vr_thm", "hbm_thm":
        values[f"{limit}_residency_acc"] = 0
    for number in range(count):
        values[f"{number}.gfx_busy_inst"] = loads[number * per_partition :][:per_partition]
    return values | card.metrics


def event_state(fatal: int, created: int, used: int) -> str:
    counts = {"Fatal Error": fatal, "Poison Creation": created, "Poison Consumption": used}
    lines = [f"{name}: count:{count}, last_seqno:{count}" for name, count in counts.items()]
    return "\n".join([f"current seqno: {sum(counts.values())}", *lines])


def instinct_files(card: Card) -> Files:
    return {
        "product_name": card.product_name + b"\n",
        "product_number": f"102-SIM{card.product.device_id:04X}-00",
        "serial_number": f"SIM{card.unique_id % 10**9:09}",
        "pcie_replay_count": 0,
        "ras/umc_err_count": "ue: 0\nce: 0\nde: 0",
        "ras/gfx_err_count": "ue: 0\nce: 0",
        "ras/sdma_err_count": "ue: 0\nce: 0",
        "ras/event_state": event_state(0, 0, 0),
        "ras/gpu_vram_bad_pages": b"",
    }


def amdgpu_files(card: Card) -> Files:
    product, own = card.product, card.render_minor - 128
    # An APU's VRAM is a small carve-out; its KFD bank is shared system memory.
    vram = (512 if product.integrated else product.vram_mib) * MIB
    revision = card.metrics_revision or product.metrics_revision
    files: Files = {
        "vbios_version": f"113-SIM{product.device_id:04X}-001",
        "gpu_busy_percent": (3 + own) % 100,
        "gpu_metrics": gpu_metrics.table(revision, metrics(card)),
        "mem_info_vram_total": vram,
        "mem_info_vram_used": (10 + own) * MIB,
        "mem_info_vis_vram_total": vram,
        "mem_info_vis_vram_used": (10 + own) * MIB,
        "mem_info_gtt_total": 16384 * MIB,
        "mem_info_gtt_used": 12 * MIB,
        **{f"fw_version/{name}_fw_version": f"0x{number:08x}" for name, number in FIRMWARE.items()},
        **under(f"hwmon/{hwmon_name(card)}", hwmon_files(card)),
    }
    if not product.integrated:
        files |= {"mem_busy_percent": 1, "mem_info_vram_vendor": "samsung"}
    if card.unique_id:
        files["unique_id"] = f"{card.unique_id:016x}"
    if product.is_instinct:
        files |= instinct_files(card)
    if product.dies > 1:
        files["available_compute_partition"] = "SPX, DPX, QPX, CPX"
        files["current_compute_partition"] = card.mode
        files["current_memory_partition"] = card.memory_mode
    return files
