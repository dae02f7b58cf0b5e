"""Run by a Python that can import amdsmi: prints what AMD's library says of each GPU, as JSON."""

from importlib import import_module
import json
from typing import Any

METRICS = (
    "energy_accumulator pcie_replay_count_acc pcie_l0_to_recov_count_acc xgmi_read_data_acc "
    "xgmi_write_data_acc xgmi_link_status ppt_residency_acc socket_thm_residency_acc "
    "indep_throttle_status xcp_stats.gfx_busy_inst"
).split()
SENSORS = {"junction": "HOTSPOT", "mem": "VRAM"}


def describe(smi: Any, gpu: Any) -> dict[str, Any]:
    def ask(function: str, *args: Any) -> Any:
        try:
            return getattr(smi, f"amdsmi_get_{function}")(gpu, *args)
        except smi.AmdSmiException:
            return None

    def temperature(sensor: str, metric: str) -> Any:
        kinds = smi.AmdSmiTemperatureType[sensor], smi.AmdSmiTemperatureMetric[metric]
        return ask("temp_metric", *kinds)

    table = ask("gpu_metrics_info")
    return {
        "metrics": table and {name: table[name] for name in METRICS},
        "energy": ask("energy_count"),
        "temperatures": {
            label: [temperature(sensor, "CURRENT"), temperature(sensor, "CRITICAL")]
            for label, sensor in SENSORS.items()
        },
        "power_cap": ask("power_cap_info"),
        "fan_rpm": ask("gpu_fan_rpms", 0),
        "busy_percent": ask("gpu_busy_percent"),
        "vram_used": ask("gpu_memory_usage", smi.AmdSmiMemoryType.VRAM),
        "vram_total": ask("gpu_memory_total", smi.AmdSmiMemoryType.VRAM),
        "umc_errors": ask("gpu_ecc_count", smi.AmdSmiGpuBlock.UMC),
        "bad_pages": [page["status"] for page in ask("gpu_bad_page_info") or []],
        "max_pcie_width": (ask("pcie_info") or {}).get("pcie_static", {}).get("max_pcie_width"),
        "board": ask("gpu_board_info"),
        "firmware": {
            entry["fw_name"].name: entry["fw_version"] for entry in ask("fw_info")["fw_list"]
        },
    }


def main() -> None:
    smi = import_module("amdsmi")
    smi.amdsmi_init()
    gpus = smi.amdsmi_get_processor_handles()
    print(json.dumps({smi.amdsmi_get_gpu_device_bdf(gpu): describe(smi, gpu) for gpu in gpus}))
    smi.amdsmi_shut_down()


if __name__ == "__main__":
    main()
