"""Commands that start a private daemon, beside rocminfo and amd-smi on the same node.

GPUINFO_BENCH_AMD_SMI names an amd-smi to compare with, if none is on PATH.
"""

import os
import shutil

import pytest

from harness.bare import Bare
from harness.timing import time_commands
from sim.node import built
from sim.processes import GIB, Processes

AMD_SMI = os.environ.get("GPUINFO_BENCH_AMD_SMI") or shutil.which("amd-smi")
CLI = built("gpuinfo-cli")
WITH_RUNTIME = ["query", "query --json", "arch", "pick --count 1"]


@pytest.mark.parametrize("machine", ["mi210", "mi210-x8", "gfx90a-cpx"])
def bench_with_runtime(lab, report, machine):
    bare = Bare(lab.boot(machine))
    assert bare.cli("arch").stdout == "gfx90a\n" * len(bare.node.gpus)
    commands = [[CLI, *command.split()] for command in WITH_RUNTIME]
    rocminfo, *times = time_commands(["rocminfo"], *commands, env=bare.env(), runs=3)
    for command, ours in zip(WITH_RUNTIME, times):
        report.within(f"{machine}, no daemon: {command}, vs rocminfo", ours, rocminfo, 1.5)


@pytest.mark.skipif(not AMD_SMI, reason="no amd-smi")
@pytest.mark.parametrize("command, peers", [("status", "monitor"), ("ps", "process")])
def bench_without_runtime(lab, report, command, peers):
    bare = Bare(lab.boot("mi210-x8"))
    Processes(bare.node).start(dict.fromkeys(range(8), GIB))
    assert len(bare.cli(command).stdout.splitlines()) == 1 + 8
    ours, peer = time_commands([CLI, command], [AMD_SMI, peers], env=bare.env(), runs=3)
    report.faster(f"mi210-x8, no daemon: {command}, vs amd-smi {peers}", ours, peer, 10)
