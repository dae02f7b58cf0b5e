"""Every line that rocminfo prints has its equal in the inventory."""

import json
import os
from pathlib import Path
import re

import pytest

from harness import rocminfo
from harness.lab import place_for_trees, runtime_variables
from harness.process import SOURCE, run
from sim.node import built

# Captures of real nodes, which are not ours to ship, with a runner like tests/sim/on-machine.
RECORDED = Path(os.environ.get("GPUINFO_TEST_RECORDED", SOURCE.parent / "shared/rig"))

NUMBERS = {
    "Max Queue Number": "queues_max",
    "Queue Min Size": "queue_min_size",
    "Queue Max Size": "queue_max_size",
    "Node": "hsa_node",
    "Chip ID": "chip_id",
    "Cacheline Size": "cacheline_bytes",
    "Max Clock Freq. (MHz)": "max_clock_mhz",
    "BDFID": "bdfid",
    "Internal Node ID": "driver_node_id",
    "Compute Unit": "compute_units",
    "SIMDs per CU": "simds_per_cu",
    "Shader Engines": "shader_engines",
    "Shader Arrs. per Eng.": "shader_arrays_per_engine",
    "WatchPts on Addr. Ranges": "watch_points",
}
POOL_FLAGS = {
    "kernarg": "KERNARG",
    "fine_grained": "FINE GRAINED",
    "coarse_grained": "COARSE GRAINED",
}


def plain(printed):
    """Without rocminfo's second, hexadecimal spelling of numbers."""
    if isinstance(printed, dict):
        return {label: plain(value) for label, value in printed.items()}
    return re.sub(r" ?\(0x\w+\)", "", printed)


def words(names, prefix=""):
    return " ".join(prefix + name.upper() for name in names)


def limits(source):
    return {
        "Workgroup Max Size": str(source["workgroup_max_size"]),
        "Workgroup Max Size per Dimension": dict(zip("xyz", map(str, source["workgroup_max_dim"]))),
        "Grid Max Size": str(int(source["grid_max_size"]) % 2**32),  # rocminfo cuts it short
        "Grid Max Size per Dimension": dict(zip("xyz", map(str, source["grid_max_dim"]))),
    }


def isa_lines(isa):
    return {
        "Name": isa["name"],
        "Machine Models": words(isa["machine_models"], "HSA_MACHINE_MODEL_"),
        "Profiles": words(isa["profiles"], "HSA_PROFILE_"),
        "Default Rounding Mode": words(isa["default_rounding_modes"]),
        "Default Rounding Mode (again)": words(isa["base_profile_rounding_modes"]),
        "Fast f16": str(isa["fast_f16"]).upper(),
        "FBarrier Max Size": str(isa["fbarrier_max_size"]),
        **limits(isa),
    }


def pool_lines(pool):
    flags = ", ".join(POOL_FLAGS[flag] for flag in pool.get("flags", []) if flag in POOL_FLAGS)
    segment = pool["segment"].upper()
    return {
        "Segment": f"GLOBAL; FLAGS: {flags}".strip() if segment == "GLOBAL" else segment,
        "Size": f"{pool['size_bytes'] // 1024} KB",
        "Allocatable": str(pool["allocatable"]).upper(),
        "Alloc Granule": f"{pool.get('granule_bytes', 0) // 1024}KB",
        "Alloc Alignment": f"{pool.get('alignment_bytes', 0) // 1024}KB",
        "Accessible by all": str(pool["accessible_by_all"]).upper(),
    }


def gpu_lines(gpu):
    return {
        "Fast F16 Operation": str(gpu["fast_f16"]).upper(),
        "Wavefront Size": str(gpu["wavefront_size"]),
        "Max Waves Per CU": str(gpu["max_waves_per_cu"]),
        "Max Work-item Per CU": str(gpu["max_workitems_per_cu"]),
        "Max fbarriers/Workgrp": str(gpu["fbarrier_max_size"]),
        **limits(gpu),
    }


def agent_lines(agent):
    kind, features = agent["device_type"].upper(), words(agent.get("features", []))
    cache_unit = 1024 if kind == "GPU" else 1  # the runtime takes a CPU's bytes for KiB
    caches = agent.get("caches", [])
    return {
        "Name": agent["name"],
        "Uuid": agent.get("uuid", f"{kind}-XX"),
        "Marketing Name": agent.get("product_name", {}),
        "Vendor Name": agent["vendor"],
        "Feature": features or "None specified",
        "Features": features or "None",
        "Profile": f"{agent['profile'].upper()}_PROFILE",
        "Float Round Mode": agent["rounding_mode"].upper(),
        "Queue Type": agent["queue_type"].upper(),
        "Device Type": kind,
        "Cache Info": {f"L{c['level']}": f"{c['size_bytes'] // cache_unit} KB" for c in caches},
        "Pool Info": {f"Pool {n}": pool_lines(p) for n, p in enumerate(agent["memory_pools"], 1)},
        "ISA Info": {f"ISA {n}": isa_lines(i) for n, i in enumerate(agent.get("isas", []), 1)},
        **{label: str(agent.get(key, 0)) for label, key in NUMBERS.items()},
        **(gpu_lines(agent) if kind == "GPU" else {}),
    }


def system_lines(runtime):
    return {
        "Runtime Version": runtime["description"].removeprefix("HSA Runtime "),
        "System Timestamp Freq.": f"{runtime['timestamp_frequency_hz'] / 1e6:f}MHz",
        "Sig. Max Wait Duration": f"{runtime['signal_max_wait']} (timestamp count)",
        "Machine Model": runtime["machine_model"].upper(),
        "System Endianness": runtime["endianness"].upper(),
    }


def compare(inventory, printed):
    system, agents = rocminfo.parse(printed)
    ours = inventory["cpus"] + [gpu for gpu in inventory["gpus"] if gpu["usable"]]
    assert system_lines(inventory["runtime"]) == plain(system)
    assert len(ours) == len(agents) > 0
    for agent, lines in zip(ours, agents):
        assert agent_lines(agent) == plain(lines)


@pytest.mark.parametrize("machine", ["mi210-x8", "mi300x-cpx", "gfx90a-cpx", "mixed", "apu"])
def test_simulated_machine(served, machine, runtime):
    daemon = served(machine, runtime)
    compare(daemon.cli_json("query"), run("rocminfo", env=daemon.env()).stdout)


@pytest.mark.parametrize("machine", ["mi210-x8", "mi300x-cpx", "mixed", "phoenix-apu", "vega10"])
def test_recorded_machine(lab, machine, runtime):
    if not RECORDED.exists() or run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("needs the recorded machines of GPUINFO_TEST_RECORDED, and namespaces")
    on_machine = RECORDED / "on-machine", "--tree", lab.folder(place_for_trees()), machine
    env = {**os.environ, **runtime_variables(runtime), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    inventory = json.loads(run(*on_machine, built("gpuinfod"), "--probe", env=env).stdout)
    compare(inventory, run(*on_machine, "rocminfo", env=env).stdout)
