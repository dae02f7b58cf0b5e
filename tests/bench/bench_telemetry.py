"""status with every sensor read afresh, beside amd-smi's monitor on the same files.

GPUINFO_BENCH_AMD_SMI names an amd-smi to compare with, if none is on PATH.
"""

import os
import shutil

import pytest

from harness.process import run
from harness.timing import time_commands
from sim.node import built

AMD_SMI = os.environ.get("GPUINFO_BENCH_AMD_SMI") or shutil.which("amd-smi")
STATUS = [built("gpuinfo-cli"), "status", "--max-age-ms", "0"]


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-spx"])
def bench_fresh_status(lab, report, machine):
    """The second machine has the largest gpu_metrics, with XGMI links and throttle counters."""
    daemon = lab.start(machine)
    daemon.node.set_sensor(7, "hwmon/temp2_input", 77000)
    daemon.node.set_metrics(7, temperature_hotspot=77)
    assert "77 C" in run(*STATUS, env=daemon.env()).stdout
    ours, floor = time_commands(STATUS, ["true"], env=daemon.env())
    report.note(f"{machine}: fresh status", ours)
    report.note(f"{machine}: true", floor)
    if not AMD_SMI:
        pytest.skip("no amd-smi")
    assert "77 °C" in run(AMD_SMI, "monitor", env=daemon.env()).stdout
    ours, peer = time_commands(STATUS, [AMD_SMI, "monitor"], env=daemon.env(), runs=4)
    report.faster(f"{machine}: fresh status, vs amd-smi monitor", ours, peer, 100)
