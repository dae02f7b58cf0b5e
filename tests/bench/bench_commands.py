"""Whole commands against process start and against the tools that people use today."""

import json
import shutil

import pytest

from harness.process import run
from harness.timing import time_commands
from sim.node import built

CLI = built("gpuinfo-cli")
LONG_LIST = ";".join(f"gfx{n}" for n in range(1300, 1500)) + ";gfx90a;gfx942"
BRIEF = [
    "query",
    "query --csv",
    "query --where vram_gib>=8 --where name!=gfx1030 --fields index,uuid",
    "arch",
    "arch --features --json",
    "match gfx90a gfx942",
    f"match {LONG_LIST}",
    "pick --count 1",
    "pick --count 1 --free --where busy_percent<100",
    "status",
    "status --mine",
    "ps",
    "jobs",
    "health",
    "health --nagios",
    "events",
    "clear",
    "export slurm-node",
    "export nfd",
    "export htcondor",
]
EVERYTHING = [
    "query --json",
    "query --long",
    "status --long",
    "topology",
    "topology --csv",
    "export slurm-gres",
    "export cdi",
    "diff --baseline SAVED",
    "export prometheus",
]


def label(command):
    return command.replace(LONG_LIST, "(202 targets)").split(" --where")[0] + (
        " --where" if "--where" in command else ""
    )


@pytest.mark.parametrize("command", BRIEF + EVERYTHING)
def test_command(report, sized, tmp_path, command):
    count, daemon = sized
    (tmp_path / "saved").write_text(daemon.cli("query", "--json").stdout)
    arguments = command.replace("SAVED", str(tmp_path / "saved")).split()
    peers = [["true"], ["rocminfo"]] if count == 63 else [["true"]]
    runs = 4 if count == 63 else 40
    ours, floor, *rocminfo = time_commands([CLI, *arguments], *peers, env=daemon.env(), runs=runs)
    what = f"{count} GPUs: {label(command)}"
    if count == 63:
        times = 50 if command == "arch" else 25 if command in BRIEF else 10
        report.faster(f"{what}, vs rocminfo", ours, rocminfo[0], times)
    elif count <= 8:
        report.within(f"{what}, vs true", ours, floor, 3)
    else:
        report.beside(f"{what}, vs true", ours, floor)


def test_arch_against_its_peers(report, served):
    peers = [[tool] for tool in ("rocminfo", "amdgpu-arch-19") if shutil.which(tool)]
    ours, *others = time_commands([CLI, "arch"], *peers, env=served("mi210-x8").env())
    report.faster("8 GPUs: arch, vs the faster of rocminfo and amdgpu-arch", ours, min(others), 15)


@pytest.mark.parametrize("command", ["match gfx90a", "query", "query --json"])
def test_cluster(report, served, tmp_path, command):
    inventory = json.dumps(served("mi210-x8").call("query") | {"hostname": "HOST"})
    figures = {}
    for hosts in (1000, 10000):
        with open(tmp_path / "cluster", "w") as file:
            for n in range(hosts):
                print(inventory.replace("HOST", f"n{n}").replace("GPU-", f"GPU-{n}"), file=file)
        timed = ["time", "-f", "%e %M", CLI, *command.split(), "--from", tmp_path / "cluster"]
        seconds, kib = run("sh", "-c", '"$@" >/dev/null', "sh", *timed, timeout=None).stderr.split()
        figures[hosts] = float(seconds), int(kib) * 1024
    (tmp_path / "cluster").unlink()
    report.under(f"1,000 hosts: {command}", figures[1000][0], 1)
    report.under(f"10,000 hosts: {command}", figures[10000][0], 10)
    what = f"10,000 hosts: {command}, memory"
    if command == "query --json":
        # The UUIDs make every answer different, and what differs is kept until all are read.
        report.within(f"{what} vs the input", figures[10000][1], 10000 * len(inventory), 0.5, "B")
    else:
        report.within(f"{what} vs 1,000", figures[10000][1], figures[1000][1], 2, "B")
