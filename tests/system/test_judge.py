"""The verdict on one file for one GPU. test_hip.py holds the same rules against the real HIP."""

import json
import random

import pytest

from codeobj import craft
from codeobj.craft import FIXTURES, HIP, SAMPLES, fixture, loadable, patch, save
from harness.process import cli

STATUS = {"yes": 0, "no": 1, "unknown": 3}
GFX90A = "gfx90a:sramecc+"
ROCM = "--rocm", "6.3"  # for code object v5, which the HIP of the node refuses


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
    host = check("mi210-x8", "partial.so", *ROCM)
    assert [gpu["index"] for gpu in host["gpus"]] == list(range(8))
    assert {(g["verdict"], g["target_id"], g["version"]) for g in host["gpus"]} == {
        ("yes", "gfx90a", 5)
    }
    assert host["runtime"]["source"] == "named" and "note" not in host


def test_every_bundle_needs_a_match(expect):
    gpu = expect("gfx1030", "partial.so", "no", "partial: 1 of 2 bundles", *ROCM)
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


def test_a_bundle_without_kernels_is_not_needed(expect):
    idle = craft.bundle([(HIP + "gfx908", loadable(target="gfx908"))])
    both = library(craft.bundle_for("gfx90a"), idle)
    assert expect(GFX90A, both, "yes", "without kernels, 1 would not", *ROCM)["lost_bundles"] == 0
    expect(GFX90A, library(idle), "yes", "has no kernels", *ROCM)
    # Old releases give up on the whole program, and nobody loads a file that is not needed.
    expect(GFX90A, both, "no", "device variables")
    expect(GFX90A, idle, "no", "no code for gfx90a", *ROCM)
    expect(GFX90A, library(idle), "no", "does not know gfx90a", "--rocm", "4.2")
    expect("gfx1100", library(idle), "no", "unset it", "--override", "10.3.0", *ROCM)


@pytest.mark.parametrize(
    "file, release, words",
    [
        ("v5-gfx1030.hsaco", "5.2", "v5; it needs ROCm 5.3 or later; rebuild with -mcode-object"),
        (craft.bundle_for("gfx1030", version=3), "7.2", "v3; it needs ROCm 6.4 or earlier"),
        ("no-metadata.hsaco", "6.3", "no metadata"),
        ("two-notes.co", "6.3", "stripped"),
    ],
    ids=["v5", "v3", "no-metadata", "stripped"],
)
def test_only_hip_refuses_it(expect, file, release, words):
    expect("gfx1030", file, "no", words, "--rocm", release)
    if isinstance(file, str):
        expect("gfx1030", craft.host({".data": fixture(file)}), "yes", "", "--rocm", release)


def test_a_gpu_that_only_hip_does_not_know(expect):
    code, machine = craft.retarget("gfx950"), "gfx950:sramecc+"
    words = "the HIP of ROCm 6.4 does not know gfx950; it needs ROCm 7.0"
    expect(machine, code, "no", words, "--rocm", "6.4")
    expect(machine, craft.host({".data": code}), "yes", "", "--rocm", "6.4")


@pytest.mark.parametrize("machine", ["gfx1103", "gfx1201"])
def test_an_override_loads_what_cannot_run(expect, machine):
    env = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    gpu = expect(machine, craft.bundle_for("gfx1030"), "no", "loads, but cannot run", env=env)
    assert "the override is the cause" in gpu["reason"]
    assert gpu["reason"].endswith(f"--offload-arch={machine}")


@pytest.mark.parametrize(
    "code, verdict, words",
    [
        (craft.retarget("gfx90a"), "yes", ""),
        (craft.retarget("gfx900"), "no", "refuses it as gfx900"),
        (craft.retarget("gfx90a", 6), "no", "code object v6"),
        (craft.retarget("gfx90a", 4, fixture("two-notes.co")), "no", "stripped"),
        (loadable({".group_segment_fixed_size": 65537}), "no", "65537 bytes of LDS"),
    ],
    ids=["sound", "mislabelled", "v6", "stripped", "lds"],
)
def test_an_entry_deep_in_a_large_bundle(expect, code, verdict, words):
    front = HIP + "gfx908", craft.retarget("gfx908") + bytes(40 << 20)
    data = craft.compressed(craft.bundle([front, (HIP + "gfx90a", code)]))
    expect(GFX90A, data, verdict, words, "--rocm", "6.2")


def test_damage_behind_the_chosen_entry(served):
    back = HIP + "gfx908", craft.retarget("gfx908") + bytes(40 << 20)
    data = craft.compressed(craft.bundle([(HIP + "gfx90a", craft.retarget("gfx90a")), back]))
    result = served(GFX90A).cli("check", *ROCM, save(data[:-40] + bytes(40)), status=3)
    assert "corrupt" in result.stderr


def test_bundles_on_several_threads(expect, served):
    """Whichever thread reads which, the answer is the same, and so is the first failure."""
    filler = random.Random(1).randbytes(40000)
    entries = [[(HIP + t, craft.retarget(t) + filler)] for t in ["gfx90a"] * 39 + ["gfx908"]]
    bundles = [craft.compressed(craft.bundle(entry)) for entry in entries]
    gpu = expect(GFX90A, library(*bundles), "no", "39 of 40 bundles would load", *ROCM)
    assert gpu["lost_kernels"] == ["add_one", "reverse64", "peek_implicit"]
    bad = craft.bundle([(HIP + "gfx90a", loadable({".group_segment_fixed_size": "much"}))])
    damaged = save(library(*bundles[:20], *[craft.compressed(bad)] * 10, *bundles[20:]))
    assert "corrupt: bundle 20," in served(GFX90A).cli("check", damaged, status=3).stderr


def test_first_entry_that_fits_is_chosen(expect):
    gpu = expect(GFX90A, craft.bundle_for("gfx90a", "gfx90a:sramecc+:xnack-"), "yes", "")
    assert gpu["target_id"] == "gfx90a"
    differing = library(craft.bundle_for("gfx90a"), craft.bundle_for("gfx90a:xnack-"))
    expect(GFX90A, differing, "yes", "some bundles use gfx90a:xnack-")


def test_loader_refuses_what_the_label_let_through(expect):
    mislabelled = craft.bundle([(HIP + "gfx1030", craft.retarget("gfx1032"))])
    expect("gfx1030", mislabelled, "no", "labelled gfx1030 is chosen, but the loader refuses it")
    v6 = craft.bundle_for("gfx1030", version=6)
    expect("gfx1030", v6, "no", "needs ROCm 6.3 or later; rebuild with -mcode-object-version=4")
    expect("gfx1030", v6, "yes", "", "--rocm", "6.3")


def test_callers_environment(expect, check):
    expect(GFX90A, "v4-gfx90a.hsaco", "no", "HSA_XNACK=1")
    expect(GFX90A, "v4-gfx90a.hsaco", "yes", "", env={"HSA_XNACK": "1"})
    expect(GFX90A, "v4-gfx90a.hsaco", "no", "", "--ignore-env", env={"HSA_XNACK": "1"})
    expect("gfx1032", "v5-gfx1030.hsaco", "no", "HSA_OVERRIDE_GFX_VERSION=10.3.0", *ROCM)
    override = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    expect("gfx1032", "v5-gfx1030.hsaco", "yes", "", *ROCM, env=override)
    expect(GFX90A, "partial.so", "no", "is the cause", "--override", "9.0.8")
    hidden = check(GFX90A, "partial.so", env={"ROCR_VISIBLE_DEVICES": ""})
    assert (hidden["verdict"], hidden["gpus"]) == ("no", []) and hidden["reason"]


def test_relaxed_policy(expect):
    gpu = expect("gfx1032", craft.bundle_for("gfx1030"), "yes", "relative", "--policy", "relaxed")
    assert (gpu["target_id"], gpu["score"]) == ("gfx1030", 4)


@pytest.mark.parametrize(
    "version, target, release, verdict",
    [
        (1, "gfx1030", "5.7", "no"),
        (1, "gfx1030", "6.1", "unknown"),
        (1, "gfx1030", "6.2", "no"),
        (2, "gfx1030", "6.1", "no"),
        (2, "gfx1030", "6.2", "yes"),
        (3, "gfx1030", "6.3", "no"),
        (3, "gfx1030", "6.4", "yes"),
        (3, "gfx1030", "7.0", "yes"),
        (2, "gfx10-3-generic", "6.4", "yes"),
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
    expect("gfx1030", "ccob3-spirv.hipfb", "unknown", "SPIR-V", "--rocm", "7.2")


@pytest.mark.parametrize(
    "prefix, plain, compressed",
    [
        ("hip-amdgcn-amd-amdhsa--", "yes", "yes"),
        ("hcc-amdgcn-amd-amdhsa--", "yes", "no"),
        ("openmp-amdgcn-amd-amdhsa--", "no", "yes"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-", "no", "yes"),
        ("hip-amdgcn-amd-amdhsa-", "no", "yes"),
    ],
)
def test_spellings_that_hip_misses(expect, prefix, plain, compressed):
    data = craft.bundle([(prefix + "gfx1030", craft.retarget("gfx1030"))])
    expect("gfx1030", data, plain, "", "--rocm", "6.3")
    expect("gfx1030", craft.compressed(data), compressed, "", "--rocm", "6.3")


def test_entry_past_what_hip_reads(expect):
    data = craft.bundle_for(*["gfx908"] * 80, "gfx1030")
    expect("gfx1030", data, "no", "first 4096 bytes", "--rocm", "7.0")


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


def test_hosts_that_differ_only_in_runtime(inventory):
    old, new = inventory("gfx1030"), inventory("gfx1030") | {"hostname": "new"}
    new["runtime"] |= {"code_object_versions": [4, 5, 6], "rocm_release": "6.3"}
    path = save(craft.retarget("gfx1030", 6))
    result = cli("check", "--json", "--from", saved(old, new), path, status=1)
    assert [h["verdict"] for h in json.loads(result.stdout)["files"][0]["hosts"]] == ["no", "yes"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the larger set of samples is not here")
@pytest.mark.parametrize(
    "machine, name, verdict",
    [
        ("gfx1030", "hip-two-units.so", "yes"),
        ("gfx1030", "hip-mixed-compression.so", "yes"),
        ("gfx1030", "hip-generic.o", "yes"),
        ("gfx1030", "omp-linked.so", "yes"),
        ("gfx1030", "embedded-in-data.so", "yes"),
        ("gfx1030", "hip-no-kernel-unit.so", "yes"),
        ("gfx1030", "hip-decoy-magic.so", "no"),
        ("gfx1030", "bundle-mislabelled.hipfb", "no"),
        ("gfx1030", "bitcode-gfx1030.bc", "no"),
        ("gfx1030", "kpack-stub.so", "no"),
        ("gfx908:sramecc+", "hip-v3.o", "no"),
        ("gfx906:sramecc+", "hip-v3.o", "yes"),
    ],
)
def test_samples(expect, machine, name, verdict):
    expect(machine, (SAMPLES / name).read_bytes(), verdict, "", "--rocm", "6.4")
