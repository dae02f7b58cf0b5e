"""The reader on Debian's librocsparse (1.3 GB), beside roc-obj-ls and LLVM's tools.

    apt-get download librocsparse0 librocrand1 hipcc      # roc-obj-ls is in hipcc
    for deb in *.deb; do dpkg -x "$deb" ROOT; done
    GPUINFO_BENCH_ROOT=$PWD/ROOT make bench PYTEST_FLAGS='-k codeobj'

roc-obj-ls needs libfile-which-perl and liburi-encode-perl; the other peer is llvm-22.
"""

import json
import os
from pathlib import Path
import shutil
import time

import pytest

from codeobj import craft
from harness.process import cli, run
from harness.timing import time_commands
from sim.node import built

ROOT = Path(os.environ.get("GPUINFO_BENCH_ROOT", "/"))


def installed(pattern):
    return next(ROOT.glob(pattern), None) or pytest.skip(f"no {pattern} in {ROOT}")


@pytest.fixture
def library():
    return installed("usr/lib/*/librocsparse.so.0")


@pytest.fixture
def roc_obj_ls(library):
    return [installed("usr/bin/roc-obj-ls"), library]


def command(*args):
    return [built("gpuinfo-cli"), *args]


def objects(path, *options):
    return json.loads(cli("inspect", "--json", *options, path).stdout)["files"][0]["code_objects"]


def peak_bytes(*args):
    measured = ["time", "-f", "%M", *command(*args)]
    return int(run("sh", "-c", '"$@" >/dev/null', "sh", *measured).stderr) * 1024


@pytest.mark.parametrize(
    "name, code_objects, kernels", [("rocrand.so.1", 7, 560), ("rocsparse.so.0", 777, 88137)]
)
def test_counts(name, code_objects, kernels):
    found = objects(installed(f"usr/lib/*/lib{name}"), "--kernels")
    assert (len(found), sum(len(o["kernels"]) for o in found)) == (code_objects, kernels)


def test_targets(report, library, roc_obj_ls):
    listed = {line.split()[-1].split("#")[1] for line in run(*roc_obj_ls).stdout.splitlines()}
    assert {f"offset={o['offset']}&size={o['size_bytes']}" for o in objects(library)} <= listed
    ours, peer = time_commands(command("inspect", library), roc_obj_ls, runs=4)
    report.faster("inspect librocsparse, vs roc-obj-ls", ours, peer, 10)


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx906,gfx908,gfx90a,gfx1030"])
def test_check(report, served, library, roc_obj_ls, machine):
    daemon = served(machine)
    daemon.cli("check", library)
    ours, peer = time_commands(command("check", library), roc_obj_ls, env=daemon.env(), runs=4)
    report.faster(f"check librocsparse on {machine}, vs roc-obj-ls", ours, peer, 2)


def test_check_cluster(report, served, library, tmp_path):
    node = served("mi210-x8").cli_json("query")
    hosts = (json.dumps(node | {"hostname": f"n{n}"}, separators=",:") for n in range(1000))
    (tmp_path / "cluster").write_text("\n".join(hosts))
    (ours,) = time_commands(command("check", "--from", tmp_path / "cluster", library), runs=1)
    report.under("check librocsparse on 1,000 hosts of 8 GPUs", ours, 1)


def test_kernels(report, library, tmp_path):
    if not shutil.which("llvm-objdump-22"):
        pytest.skip("needs llvm-22")
    (tmp_path / "lib").symlink_to(library)  # llvm-objdump writes its pieces beside the input
    script = """llvm-objdump-22 --offloading lib
        for piece in lib.*amdgcn*; do llvm-readelf-22 --notes "$piece"; done"""
    start = time.perf_counter()
    run("sh", "-ec", f"exec >/dev/null; {script}", cwd=tmp_path, timeout=None)
    peer = time.perf_counter() - start
    shutil.rmtree(tmp_path)
    for option, times in ("--kernels", 10), ("--args", 5):
        args = "inspect", "--json", option, library
        (ours,) = time_commands(command(*args), runs=1)
        report.faster(f"inspect {option}, vs llvm-objdump and llvm-readelf", ours, peer, times)
        report.under(f"inspect {option}, peak memory", peak_bytes(*args), 64e6, "B")


def test_compressed(report, library, tmp_path):
    """One bundle of the library's 40 largest code objects."""
    entries = []
    with open(library, "rb") as file:
        for found in sorted(objects(library), key=lambda o: o["size_bytes"])[-40:]:
            file.seek(found["offset"])
            entries.append((found["entry_id"], file.read(found["size_bytes"])))
    raw, path = craft.bundle(entries), tmp_path / "bundle"
    path.write_bytes(craft.compressed(raw, 3))
    assert len(objects(path)) == 40
    labels, whole = time_commands(
        command("inspect", path), command("inspect", "--unpack", path), runs=2
    )
    report.faster(
        f"labels of a {len(raw) / 1e6:.0f} MB zstd bundle, vs unpacking", labels, whole, 10
    )
