"""Verdicts on whole binaries. test_loader.py holds the single code objects against the runtime."""

import csv
import io
import json
import os

import pytest

from codeobj import craft
from codeobj.craft import FIXTURES, HIP, SAMPLES, fixture, patch, save
from harness.docs import man_examples
from harness.process import cli, run
from sim.node import built

STATUS = {"yes": 0, "no": 1, "unknown": 3}
GFX90A = "gfx90a:sramecc+"


@pytest.fixture
def inventory(served):
    return lambda machine: served(machine).cli_json("query")


@pytest.fixture
def check(served):
    """The only host's result for a fixture or some bytes. The exit code must fit it."""

    def check(machine, file, *options, **how):
        path = FIXTURES / file if isinstance(file, str) else save(file)
        result = served(machine).cli("check", "--json", *options, path, status=None, **how)
        (host,) = json.loads(result.stdout)["files"][0]["hosts"]
        assert result.returncode == STATUS[host["verdict"]]
        return host

    return check


@pytest.fixture
def expect(check):
    def expect(machine, file, verdict, words, *options, **how):
        (gpu,) = check(machine, file, *options, **how)["gpus"]
        assert gpu["verdict"] == verdict and words in gpu["reason"], gpu
        return gpu

    return expect


def saved(*inventories):
    return save("\n".join(map(json.dumps, inventories)).encode())


def library(*bundles):
    return craft.host({".hip_fatbin": b"".join(craft.padded(b, 4096) for b in bundles)})


def test_yes_names_the_code_object(check):
    host = check("mi210-x8", "partial.so")
    assert [gpu["index"] for gpu in host["gpus"]] == list(range(8))
    assert {(g["verdict"], g["target_id"], g["version"]) for g in host["gpus"]} == {
        ("yes", "gfx90a", 5)
    }
    assert host["runtime"]["source"] == "node" and "note" not in host


def test_every_bundle_needs_a_match(expect):
    gpu = expect("gfx1030", "partial.so", "no", "partial: 1 of 2 bundles")
    assert gpu["lost_kernels"] == ["_Z7scale_bIfEvPT_S0_", "_Z7scale_bIiEvPT_S0_"]
    assert all(words in gpu["reason"] for words in [*gpu["lost_kernels"], "--offload-arch=gfx1030"])
    expect("gfx1030", "static.a", "no", "bundle 1 from member-with-a-long", "--rocm", "6.2")
    expect("gfx908", "partial.so", "no", "0 of 2 bundles")


def test_a_cure_for_one_bundle_names_it(expect):
    same = library(*[craft.bundle_for("gfx90a:xnack+")] * 2)
    expect(GFX90A, same, "no", "0 of 2 bundles would load; the code is for gfx90a:xnack+")
    varied = library(craft.bundle_for("gfx90a:xnack+"), craft.bundle_for("gfx908"))
    expect(GFX90A, varied, "no", "would load; in bundle 0, the code is for gfx90a:xnack+")


def test_many_lost_kernels_are_counted(expect):
    code = craft.with_kernels(*({".name": f"k{n}"} for n in range(15)), target="gfx908")
    lost = craft.bundle([(HIP + "gfx908", code)])
    gpu = expect(GFX90A, library(lost, craft.bundle_for("gfx90a"), lost), "no", "k2 and 27 more")
    assert (gpu["lost_bundles"], gpu["lost_kernel_count"], len(gpu["lost_kernels"])) == (2, 30, 20)


def test_a_lost_bundle_without_kernels_is_still_a_no(expect):
    lost = craft.bundle([(HIP + "gfx908", craft.with_kernels(target="gfx908"))])
    expect(GFX90A, library(craft.bundle_for("gfx90a"), lost), "no", "device variables")


def test_first_entry_that_fits_is_chosen(expect):
    gpu = expect(GFX90A, craft.bundle_for("gfx90a", "gfx90a:sramecc+:xnack-"), "yes", "")
    assert gpu["target_id"] == "gfx90a"
    differing = library(craft.bundle_for("gfx90a"), craft.bundle_for("gfx90a:xnack-"))
    expect(GFX90A, differing, "yes", "some bundles use gfx90a:xnack-")


def test_loader_refuses_what_the_label_let_through(expect):
    mislabelled = craft.bundle([(HIP + "gfx1030", craft.retarget("gfx1032"))])
    expect("gfx1030", mislabelled, "no", "labelled gfx1030 is chosen, but the loader refuses it")
    v6 = craft.bundle_for("gfx1030", version=6)
    expect("gfx1030", v6, "no", "-mcode-object-version=5")
    expect("gfx1030", v6, "yes", "", "--rocm", "6.3")


def test_callers_environment(expect, check):
    expect(GFX90A, "v4-gfx90a.hsaco", "no", "HSA_XNACK=1")
    expect(GFX90A, "v4-gfx90a.hsaco", "yes", "", env={"HSA_XNACK": "1"})
    expect(GFX90A, "v4-gfx90a.hsaco", "no", "", "--ignore-env", env={"HSA_XNACK": "1"})
    expect("gfx1032", "v5-gfx1030.hsaco", "no", "HSA_OVERRIDE_GFX_VERSION=10.3.0")
    expect("gfx1032", "v5-gfx1030.hsaco", "yes", "", env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    expect(GFX90A, "partial.so", "no", "is the cause", "--override", "9.0.8")
    hidden = check(GFX90A, "partial.so", env={"ROCR_VISIBLE_DEVICES": ""})
    assert (hidden["verdict"], hidden["gpus"]) == ("no", []) and hidden["reason"]


def test_relaxed_policy(expect):
    gpu = expect("gfx1032", craft.bundle_for("gfx1030"), "yes", "relative", "--policy", "relaxed")
    assert (gpu["target_id"], gpu["score"]) == ("gfx1030", 4)


def test_hiding_the_other_gpus_cures_a_mixed_node(check):
    machine = f"gfx908,gfx1201,{GFX90A},gfx1030,{GFX90A}"
    host = check(machine, "partial.so")
    assert [gpu["verdict"] for gpu in host["gpus"]] == ["no", "yes", "no", "yes"]
    assert "ROCR_VISIBLE_DEVICES=2,4." in host["note"]
    assert check(machine, "partial.so", env={"ROCR_VISIBLE_DEVICES": "2,4"})["verdict"] == "yes"
    unlike = check(f"{GFX90A},gfx90a:sramecc-", "partial.so", "--rocm", "6.3")
    assert "differ in sramecc" in unlike["note"]


@pytest.mark.parametrize(
    "version, target, release, verdict",
    [
        (1, "gfx1030", "5.7", "no"),
        (1, "gfx1030", "6.2", "unknown"),
        (2, "gfx1030", "6.1", "no"),
        (2, "gfx1030", "6.2", "yes"),
        (3, "gfx1030", "6.3", "no"),
        (3, "gfx1030", "6.4", "unknown"),
        (3, "gfx1030", "7.0", "yes"),
        (2, "gfx10-3-generic", "6.4", "unknown"),
        (2, "gfx10-3-generic", "7.0", "yes"),
    ],
)
def test_compression_needs_a_release(expect, version, target, release, verdict):
    plain = craft.bundle_for(target, version=6 if "generic" in target else 5)
    words = "" if verdict == "yes" else "--no-offload-compress"
    expect("gfx1030", craft.compressed(plain, version), verdict, words, "--rocm", release)


def test_generic_and_spirv_need_a_release(expect):
    generic = craft.bundle_for("gfx10-3-generic", version=6)
    expect("gfx1030", generic, "no", "needs ROCm 6.4", "--rocm", "6.3")
    expect("gfx1030", generic, "yes", "generic family", "--rocm", "6.4")
    expect("gfx1030", "ccob3-spirv.hipfb", "yes", "SPIR-V", "--rocm", "7.2")


@pytest.mark.parametrize(
    "prefix, plain, compressed",
    [
        ("hip-amdgcn-amd-amdhsa--", "yes", "yes"),
        ("hcc-amdgcn-amd-amdhsa--", "yes", "unknown"),
        ("openmp-amdgcn-amd-amdhsa--", "unknown", "yes"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-", "unknown", "yes"),
        ("hip-amdgcn-amd-amdhsa-", "unknown", "yes"),
    ],
)
def test_spellings_that_hip_may_miss(expect, prefix, plain, compressed):
    data = craft.bundle([(prefix + "gfx1030", craft.retarget("gfx1030"))])
    expect("gfx1030", data, plain, "", "--rocm", "6.3")
    expect("gfx1030", craft.compressed(data), compressed, "", "--rocm", "6.3")


def test_entry_past_what_hip_reads(expect):
    data = craft.bundle_for(*["gfx908"] * 80, "gfx1030")
    expect("gfx1030", data, "unknown", "first 4096 bytes", "--rocm", "7.0")


@pytest.mark.parametrize(
    "key, fits, outgrows, words",
    [
        (".group_segment_fixed_size", 65536, 65537, "65537 bytes of LDS, and the GPU allows 65536"),
        (".reqd_workgroup_size", [16, 8, 8], [16, 16, 8], "2048 work-items in a workgroup"),
        (".wavefront_size", 64, 32, "a wavefront size of 32"),
    ],
)
def test_kernels_are_held_against_the_gpu(expect, key, fits, outgrows, words):
    small, large = {".name": "small", key: fits}, {".name": "large", key: outgrows}
    expect(GFX90A, loadable(small), "yes", "")
    expect(GFX90A, loadable(small, large, small), "no", f"kernel large needs {words}")


def loadable(*kernels, **members):
    """With a section table, if only of the null section."""
    data = craft.code_object(craft.note(craft.msgpack({"amdhsa.kernels": kernels, **members})))
    return patch(patch(data, 40, "<Q", len(data)), 58, "<HH", 64, 1) + bytes(64)


def test_limits_are_each_hosts_own(inventory):
    node, other = inventory(GFX90A), inventory(GFX90A) | {"hostname": "flat"}
    other["gpus"][0]["isas"][0]["workgroup_max_dim"] = [1024, 1024, 2]
    path = save(loadable({".name": "deep", ".reqd_workgroup_size": [1, 1, 4]}))
    result = cli("check", "--json", "--from", saved(node, other), path, status=1)
    hosts = json.loads(result.stdout)["files"][0]["hosts"]
    assert [host["verdict"] for host in hosts] == ["yes", "no"]
    assert "4 work-items in z, and the GPU allows 2" in hosts[1]["gpus"][0]["reason"]


def test_processor_newer_than_our_table(inventory):
    node = json.loads(json.dumps(inventory("gfx1030")).replace("gfx1030", "gfx1490"))
    named = loadable(**{"amdhsa.target": "amdgcn-amd-amdhsa--gfx1490"})
    named, unnamed = (patch(data, 48, "B", 0xF3) for data in (named, loadable()))
    for data in named, craft.bundle([(HIP + "gfx1490", unnamed)]):
        assert "yes, with gfx1490" in cli("check", "--from", saved(node), save(data)).stdout


@pytest.mark.parametrize("name", ["unlinked.o", "rdc.o"])
def test_unlinked_code(expect, name):
    expect("gfx1030", name, "no", "still needs linking")


def test_openmp_may_compile_the_bitcode_of_a_linked_program(expect):
    image = craft.offload_binary([("amdgcn-amd-amdhsa", "gfx90a", fixture("device.bc"))], 1)
    unlinked = craft.host({".llvm.offloading": image, ".dynamic": b""})
    expect(GFX90A, unlinked, "no", "still needs linking")
    expect(GFX90A, patch(unlinked, len(unlinked) - 60, "<I", 6), "unknown", "OpenMP")


def test_embedded_images_are_alternatives(expect):
    images = [craft.retarget(*c) for c in [("gfx908", 5), ("gfx1030", 6), ("gfx1030", 4)]]
    data = {".data": b"".join(images)}
    assert expect("gfx1030", craft.host(data), "yes", "")["version"] == 4
    expect(GFX90A, craft.host(data), "no", "no code for gfx90a")
    expect(GFX90A, craft.host(data | {".hip_fatbin": craft.bundle_for("gfx90a")}), "yes", "")
    expect("gfx1030", "offloading.o", "yes", "")


def test_no_gpu_code_is_not_a_yes(expect, served):
    expect(GFX90A, "host.so", "unknown", "ldd")
    expect(GFX90A, "debug-only.so", "unknown", "debug information")
    expect(GFX90A, b"KPAK\1\0\0\0", "unknown", "unsupported")
    future = library(craft.bundle_for("gfx90a"), craft.bundle_for("gfx90a", version=7))
    expect(GFX90A, future, "unknown", "unsupported format: code object v7")
    daemon = served(GFX90A)
    both = daemon.cli("check", "--skip-empty", "host.so", "partial.so", cwd=FIXTURES).stdout
    assert "partial.so" in both and "host.so" not in both
    assert "none" in daemon.cli("check", "--skip-empty", FIXTURES / "host.so", status=3).stderr


def test_the_manuals_ldd_line(served, tmp_path):
    (line,) = (block for block in man_examples("gpuinfo-codeobj.1") if "ldd" in block)
    link = "cc", "-xc", "-", "-xnone", "-Wl,--no-as-needed", FIXTURES / "embedded.so", "-o", "app"
    run(*link, input="int main(void) { return 0; }", cwd=tmp_path)
    env = served("gfx1030").env(PATH=f"{built('gpuinfo-cli').parent}:{os.environ['PATH']}")
    text = run("sh", "-c", line, cwd=tmp_path, env=env).stdout
    assert "embedded.so:\nGPU 0 (gfx1030): yes" in text


def test_unreadable_files_do_not_hide_the_others(served):
    malformed = loadable({".group_segment_fixed_size": "much"})
    filler = craft.retarget("gfx908") + bytes(range(256)) * 40000
    packed = craft.bundle([(HIP + "gfx90a", craft.retarget("gfx90a")), (HIP + "gfx908", filler)])
    late_damage = craft.compressed(packed, method="zlib")[:-100] + bytes(100)
    paths = [*map(save, [fixture("partial.so")[:-1], malformed, late_damage])]
    files = served(GFX90A).cli_json("check", *paths, FIXTURES / "partial.so", status=3)["files"]
    assert [("corrupt" in f.get("error", ""), len(f["hosts"])) for f in files] == [
        *[(True, 0)] * 3,
        (False, 1),
    ]


def test_cluster(inventory):
    kinds = [inventory("mi210-x8"), inventory("gfx1030"), inventory("gfx908")]
    nodes = [kinds[n % 3] | {"hostname": f"n{n}"} for n in range(9)]
    stream = "\n".join([*map(json.dumps, nodes), "{broken"])
    args = "check", "--from", "-", "partial.so", "v5-gfx1030.hsaco"
    result = cli(*args, "--json", input=stream, cwd=FIXTURES, status=3)
    assert "cannot use" in result.stderr
    names = [[f"n{n}" for n in range(first, 9, 3)] for first in range(3)]
    assert [
        [(host["hostnames"], host["verdict"]) for host in file["hosts"]]
        for file in json.loads(result.stdout)["files"]
    ] == [[*zip(names, ["yes", "no", "no"])], [*zip(names, ["no", "yes", "no"])]]
    text = cli(*args, input=stream, cwd=FIXTURES, status=3).stdout
    assert "n[0,3,6] (3 hosts):\nGPUs 0-7" in text and max(map(len, text.splitlines())) <= 80
    table = cli(*args, "--csv", input=stream, cwd=FIXTURES, status=3).stdout
    rows = [*csv.DictReader(io.StringIO(table))]
    assert len(rows) == 2 * 3 * (8 + 1 + 1)
    assert {(r["path"], r["hostname"]) for r in rows if r["verdict"] == "yes"} == {
        *(("partial.so", name) for name in names[0]),
        *(("v5-gfx1030.hsaco", name) for name in names[1]),
    }


def test_hosts_that_differ_only_in_runtime(inventory):
    old, new = inventory("gfx1030"), inventory("gfx1030") | {"hostname": "new"}
    new["runtime"]["code_object_versions"].append(6)
    path = save(craft.retarget("gfx1030", 6))
    result = cli("check", "--json", "--from", saved(old, new), path, status=1)
    assert [h["verdict"] for h in json.loads(result.stdout)["files"][0]["hosts"]] == ["no", "yes"]


def test_usage_and_no_daemon(tmp_path):
    assert "at least one file" in cli("check", status=2).stderr
    assert "ROCm release" in cli("check", "--rocm", "x", "file", status=2).stderr
    result = cli("check", "--socket", tmp_path / "none", FIXTURES / "partial.so", status=3)
    assert "--from" in result.stderr and not result.stdout


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the larger set of samples is not here")
@pytest.mark.parametrize(
    "machine, name, verdict",
    [
        ("gfx1030", "hip-two-units.so", "yes"),
        ("gfx1030", "hip-mixed-compression.so", "yes"),
        ("gfx1030", "hip-generic.o", "yes"),
        ("gfx1030", "omp-linked.so", "yes"),
        ("gfx1030", "embedded-in-data.so", "yes"),
        ("gfx1030", "hip-no-kernel-unit.so", "no"),
        ("gfx1030", "hip-decoy-magic.so", "no"),
        ("gfx1030", "bundle-mislabelled.hipfb", "no"),
        ("gfx1030", "bitcode-gfx1030.bc", "no"),
        ("gfx1030", "kpack-stub.so", "unknown"),
        ("gfx908:sramecc+", "hip-v3.o", "no"),
        ("gfx906:sramecc+", "hip-v3.o", "yes"),
    ],
)
def test_samples(expect, machine, name, verdict):
    expect(machine, (SAMPLES / name).read_bytes(), verdict, "", "--rocm", "7.0")
