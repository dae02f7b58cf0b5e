"""diff over whole clusters, in which one host in ten has something of its own."""

import random

import pytest

from harness.fleet import clone, compact
from harness.process import run
from sim.node import built


def write_cluster(path, inventory, count, labelled):
    rng = random.Random(1)
    with open(path, "w") as file:
        for n in range(count):
            host = clone(inventory, f"n{n}")
            if n % 10 == 0:
                rng.choice(host["gpus"])["vbios"] = f"113-{n}"
                host["driver"]["kernel"] = f"6.8.{rng.randrange(20)}"
            line = compact(host)
            if labelled:
                pieces = range(0, len(line) - 1, 1024)
                line = "".join(f"{n:5}: {line[:-1][i:i + 1024]}\n" for i in pieces)
            file.write(line)


@pytest.mark.parametrize("form", ["lines", "srun --label"])
def test_diff(report, served, tmp_path, form):
    inventory, path, figures = served("mi210-x8").call("query"), tmp_path / "cluster", {}
    for count in 1000, 10000:
        write_cluster(path, inventory, count, form != "lines")
        timed = ["time", "-qf", "%e %M", built("gpuinfo-cli"), "diff", "--from", path]
        seconds, kib = run(*timed, status=1, timeout=None).stderr.split()
        figures[count] = float(seconds), int(kib) * 1024
    path.unlink()
    report.under(f"1,000 hosts: diff, {form}", figures[1000][0], 1)
    report.within(f"10,000 hosts: diff, {form}, vs 1,000", figures[10000][0], figures[1000][0], 12)
    report.under(f"10,000 hosts: diff, {form}, memory", figures[10000][1], 64e6, "B")
