"""The reader on Debian's librocsparse (1.3 GB), beside roc-obj-ls and LLVM's tools.

    apt-get download librocsparse0 librocrand1 hipcc      # roc-obj-ls is in hipcc
    for deb in *.deb; do dpkg -x "$deb" ROOT; done
    GPUINFO_BENCH_ROOT=$PWD/ROOT make bench PYTEST_FLAGS='-k codeobj'

roc-obj-ls needs libfile-which-perl and liburi-encode-perl; the other peer is llvm-22.

For a whole ROCm, GPUINFO_BENCH_ROCM names the unpacked librocblas5 and librocfft0 of ROCm 7.2 with
all that they need. GPUINFO_BENCH_RELEASED names a gpuinfo-cli whose check takes only single files.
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


def peak_bytes(*args, status=0):
    measured = ["time", "-q", "-f", "%M", *command(*args)]
    return int(run("sh", "-c", '"$@" >/dev/null', "sh", *measured, status=status).stderr) * 1024


def named(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"needs {variable}"))


@pytest.fixture
def saved_node(served, tmp_path):
    (tmp_path / "node.json").write_text(served("mi210-x8").cli("query", "--json").stdout)
    return tmp_path / "node.json"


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


def test_whole_rocm(report, saved_node):
    tree, released = named("GPUINFO_BENCH_ROCM"), named("GPUINFO_BENCH_RELEASED")
    args = "check", "--from", saved_node, tree
    cli(*args)
    report.under("check a ROCm 7.2 with rocBLAS, peak memory", peak_bytes(*args), 200e6, "B")
    each_file = 'find "$1" -type f -print0 | xargs -0 "$2" check --rocm 7.2 --from "$3"'
    peer = ["sh", "-c", each_file, "sh", tree, released, saved_node]
    ours, theirs = time_commands(command(*args), peer, runs=1, status=123)
    report.faster("check a ROCm 7.2 with rocBLAS, vs checking each file", ours, theirs, 5)


def test_many_files(report, saved_node, tmp_path):
    tree = tmp_path / "venv"
    for folder in range(2000):
        (tree / f"package{folder // 20}/module{folder}").mkdir(parents=True)
        for file in range(50):
            (tree / f"package{folder // 20}/module{folder}/file{file}.py").write_text("pass\n" * 99)
    (tree / "kernel.hsaco").write_bytes(craft.retarget("gfx90a"))
    floor = ["sh", "-c", 'find "$1" -type f | xargs head -c4', "sh", tree]
    ours, peer = time_commands(command("check", "--from", saved_node, tree), floor, runs=1)
    shutil.rmtree(tree)
    report.within("check a tree of 100,000 files, vs find and head", ours, peer, 2)


def test_hosts_that_all_differ(report, saved_node, tmp_path):
    node, code = json.loads(saved_node.read_text()), craft.save(craft.retarget("gfx90a"))
    with open(tmp_path / "300", "w") as few, open(tmp_path / "3000", "w") as many:
        for n in range(3000):
            node["gpus"][-1]["isas"][0]["workgroup_max_size"] = 1024 + n
            for file in [few, many] if n < 300 else [many]:
                print(json.dumps(node | {"hostname": f"n{n}"}, separators=",:"), file=file)
    runs = [("check", "--from", tmp_path / count, code) for count in ("300", "3000")]
    small, large = time_commands(*(command(*args) for args in runs), runs=1)
    report.within("check on 3,000 hosts that all differ, vs 300", large, small, 12)
    report.note("check on 3,000 hosts that all differ, peak memory", peak_bytes(*runs[1]), "B")
