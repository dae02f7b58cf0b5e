"""The stand-ins beside the tools that they stand in for, and doctor beside rocminfo."""

from pathlib import Path
import shutil

import pytest

from harness.timing import time_commands
from sim.node import built

TARGETS = {8: 10, 63: 25}
ORIGINALS = [
    ["rocminfo"],
    ["rocm_agent_enumerator"],
    ["rocm_agent_enumerator", "-name"],
    ["amdgpu-arch-19"],
]


@pytest.mark.parametrize("original", ORIGINALS, ids=" ".join)
def test_stand_in(lab, sized, report, original):
    gpus, daemon = sized
    if gpus not in TARGETS or not shutil.which(original[0]):
        pytest.skip("there is no target for this size, or no original")
    env = daemon.env()
    if original[0] == "amdgpu-arch-19":
        env |= hip_for_llvm(lab)
    stand_in = [built(f"compat/{original[0].removesuffix('-19')}"), *original[1:]]
    ours, theirs = time_commands(stand_in, original, env=env, runs=4)
    report.faster(f"stand-in for {' '.join(original)}, {gpus} GPUs", ours, theirs, TARGETS[gpus])


def hip_for_llvm(lab):
    """LLVM 19 asks HIP, by a name that only HIP's development package installs."""
    libraries = list(Path("/usr/lib").glob("*/libamdhip64.so.5"))
    if not libraries:
        pytest.skip("needs libamdhip64-5")
    folder = lab.folder()
    (folder / "libamdhip64.so").symlink_to(libraries[0])
    return {"LD_LIBRARY_PATH": str(folder), "HSA_DISABLE_IMAGE": "1"}


def test_doctor(sized, report):
    gpus, daemon = sized
    if gpus not in TARGETS:
        pytest.skip("there is no target for this size")
    doctor = [built("gpuinfo-cli"), "doctor"]
    ours, theirs = time_commands(doctor, ["rocminfo"], env=daemon.env(), runs=4)
    report.faster(f"doctor vs rocminfo, {gpus} GPUs", ours, theirs, 2)
