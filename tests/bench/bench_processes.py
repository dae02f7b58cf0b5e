"""ps and the idle daemon, with real processes on simulated GPUs.

GPUINFO_BENCH_AMD_SMI names an amd-smi to compare with, if none is on PATH.
"""

import os
import shutil
import subprocess
import time

import pytest

from harness.process import cpu_seconds, resident_bytes, run
from harness.timing import time_commands
from sim.node import built
from sim.processes import GIB, Processes, slurm

CLI = built("gpuinfo-cli")
AMD_SMI = os.environ.get("GPUINFO_BENCH_AMD_SMI") or shutil.which("amd-smi")
# A whole cycle of the daemon's slower work, which comes every 12 periods of 5 s.
IDLE_SECONDS = 60


def start_processes(lab, node, count):
    """Each is a job of its own on one GPU, with four queues as HIP makes them."""
    processes = Processes(node)
    with open(node.root / "dev/kfd") as kfd:
        for number in range(count):
            child = lab.enter_context(subprocess.Popen(["sleep", "600"], stdin=kfd))
            lab.callback(child.kill)
            gpu = number % len(node.gpus)
            processes.adopt(child.pid, {gpu: GIB}, slurm(number))
            queues = processes.kfd / f"{child.pid}/queues"
            for extra in range(100, 103):
                shutil.copytree(queues / str(gpu), queues / str(extra))


def serve(lab, count, machine="mi210-x8"):
    node = lab.boot(machine)
    start_processes(lab, node, count)
    daemon = lab.start(node)
    assert len([p["job"] for p in daemon.call("processes")["processes"]]) == count
    return daemon


def test_ps_against_amd_smi(lab, report):
    env = serve(lab, 64).env()
    ours, floor = time_commands([CLI, "ps"], ["true"], env=env)
    report.note("64 processes: ps", ours)
    report.note("64 processes: true", floor)
    if not AMD_SMI:
        pytest.skip("no amd-smi")
    assert run(AMD_SMI, "process", env=env).stdout.count(" PID:") == 64
    ours, peer = time_commands([CLI, "ps"], [AMD_SMI, "process"], env=env, runs=3)
    report.faster("64 processes: ps, vs amd-smi process", ours, peer, 50)


def test_ps_is_linear(lab, report):
    each = {}
    for count in 250, 2000:
        (seconds,) = time_commands([CLI, "ps"], env=serve(lab, count).env(), runs=3)
        report.note(f"{count} processes: ps", seconds)
        each[count] = seconds / count
    report.within("2000 processes: ps, for each, vs with 250", each[2000], each[250], 1.5)


def test_idle_daemon_with_processes(lab, report):
    limits = {"mi210-x8": 0.1, "gfx90a-cpx": 0.3}
    daemons = {machine: serve(lab, 64, machine) for machine in limits}
    time.sleep(1)
    before = {machine: cpu_seconds(daemon.pid) for machine, daemon in daemons.items()}
    time.sleep(IDLE_SECONDS)
    for machine, daemon in daemons.items():
        what = f"{len(daemon.node.gpus)} GPUs, 64 processes"
        percent = (cpu_seconds(daemon.pid) - before[machine]) / IDLE_SECONDS * 100
        report.under(f"{what}: idle daemon", percent, limits[machine], "% CPU")
        report.under(f"{what}: daemon's memory", resident_bytes(daemon.pid), 10e6, "B")
