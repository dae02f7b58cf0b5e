"""Libraries that keep their code in kpack archives. No HIP at hand reads those."""

import json

import pytest

from codeobj import craft
from codeobj.craft import SAMPLES, patch, retarget, save
from harness.process import cli

GFX90A = "gfx90a:sramecc+"
NAME = "stage/libx.so"


def archive(target, indices=(0, 1), scheme="zstd-per-kernel", code=None):
    bundles = {f"{NAME}#{index}": {target: code or retarget(target, 6)} for index in indices}
    return craft.kpack({f"{NAME}.1#0": {target: retarget("gfx908")}, **bundles}, scheme)


@pytest.fixture
def install(tmp_path):
    """Writes a library of two bundles, and an archive for each target. Returns the library."""

    def install(archives):
        top = tmp_path / "odd [name]"
        for folder in "lib", ".kpack":
            (top / folder).mkdir(parents=True, exist_ok=True)
        for target, data in archives.items():
            (top / f".kpack/x_{target}.kpack").write_bytes(data)
        library = top / "lib/libx.so"
        library.write_bytes(craft.kpack_host(NAME, 2, "../.kpack/x_@GFXARCH@.kpack"))
        return library

    return install


@pytest.fixture
def expect(served):
    def expect(machine, path, verdict, words, release="7.10", **how):
        args = "check", "--json", "--rocm", release, path
        result = served(machine).cli(*args, status=None, **how)
        (gpu,) = json.loads(result.stdout)["files"][0]["hosts"][0]["gpus"]
        assert gpu["verdict"] == verdict and words in gpu["reason"], gpu
        return gpu

    return expect


def listed(path, *options):
    (file,) = json.loads(cli("inspect", "--json", *options, path).stdout)["files"]
    return file["code_objects"]


@pytest.mark.parametrize("scheme", ["none", "zstd-per-kernel"])
def test_inspect_an_archive(scheme):
    found = listed(save(archive("gfx90a", (10, 2), scheme)), "--kernels")
    assert [(o["member"], o["target_id"], o.get("label")) for o in found] == [
        (f"{NAME}#2", "gfx90a", None),
        (f"{NAME}#10", "gfx90a", None),
        (f"{NAME}.1#0", "gfx908", "gfx90a"),
    ]
    assert {(o["container"], o.get("compression"), o["kernels"][0]["name"]) for o in found} == {
        ("kpack", None if scheme == "none" else "zstd", "add_one")
    }


def test_inspect_follows_a_library_to_its_archives(install, tmp_path):
    library = install({target: archive(target) for target in ("gfx90a", "gfx1030")})
    (tmp_path / "link.so").symlink_to(library)
    assert [(o["bundle"], o["target_id"]) for o in listed(tmp_path / "link.so")] == [
        (bundle, target) for bundle in (0, 1) for target in ("gfx1030", "gfx90a")
    ]


def test_inspect_without_the_archives(install):
    assert "../.kpack/x_@GFXARCH@.kpack" in cli("inspect", install({}), status=3).stderr
    cut = install({"gfx90a": archive("gfx90a")[:-1]})
    assert "x_gfx90a.kpack: the table" in cli("inspect", cut, status=3).stderr


def with_table(**members):
    table = {"compression_scheme": "none", "blobs": [{"offset": 0, "size": 4}], "toc": {}}
    return b"KPAK\1\0\0\0\x10" + bytes(7) + craft.msgpack(table | members)


BOMB = {"toc": {"a#0": {"gfx90a": {"ordinal": 0, "original_size": 1 << 40}}}}
DAMAGED = {
    "table of the kpack archive is malformed": with_table(toc={"a#0": {"gfx90a": {"ordinal": 1}}}),
    "data of a kpack archive runs past": with_table(blobs=[{"offset": 1 << 63, "size": 1 << 63}]),
    "table of a kpack archive runs past": patch(with_table(), 8, "<Q", 1 << 63),
    "frame of a kpack archive runs past": patch(archive("gfx90a"), 64, "<I", 2**32 - 1),
    "cannot decompress": patch(archive("gfx90a"), 72, "<I", 0),
    "the limit for a file": b"KPAK\1\0\0\0\x18"
    + bytes(7)
    + b"\1\0\0\0\0\0\0\0"
    + craft.msgpack(
        BOMB | {"compression_scheme": "zstd-per-kernel", "zstd_offset": 16, "zstd_size": 8}
    ),
    "list of kpack archives is malformed": craft.kpack_host(NAME, 1),
    "but no bundle in them": craft.kpack_host(NAME, 0, "a"),
}


@pytest.mark.parametrize("words", DAMAGED)
def test_damage_is_named(words):
    assert words in cli("inspect", save(DAMAGED[words]), status=3).stderr


def test_check_needs_an_archive_for_the_gpu(install, expect):
    library = install({"gfx90a": archive("gfx90a")})
    assert expect(GFX90A, library, "yes", "")["bundles"] == 2
    expect("gfx1030", library, "no", "no kpack archive for gfx1030 at ../.kpack/x_gfx1030.kpack")
    expect(GFX90A, library, "no", "cannot read kpack", release="7.2")


def test_hip_gives_all_gpus_the_code_of_the_first(install, served):
    library = install({target: archive(target) for target in ("gfx90a", "gfx1030")})
    node, args = served(f"{GFX90A},gfx1030"), ("check", "--rocm", "7.10", library)
    gpus = node.cli_json(*args, status=3)["files"][0]["hosts"][0]["gpus"]
    assert [gpu["verdict"] for gpu in gpus] == ["yes", "unknown"]
    node.cli(*args, env={"ROCR_VISIBLE_DEVICES": "1"})


def test_the_most_exact_target_is_taken(install, expect):
    for target in "gfx9-4-generic", "gfx942", "gfx942:xnack-", "gfx942:sramecc+":
        library = install({target: archive(target), "gfx942:xnack+": archive("gfx942:xnack+")})
        assert expect("gfx942:sramecc+", library, "yes", "")["target_id"] == target


def test_every_bundle_is_needed(install, expect):
    library = install({"gfx90a:xnack-": archive("gfx90a:xnack-", [0])})
    expect(GFX90A, library, "no", "1 of 2 bundles")
    expect(GFX90A, install({"gfx90a": archive("gfx90a")}), "unknown", "look no further")


def test_the_code_itself_is_judged(install, expect):
    library = install({"gfx90a": archive("gfx90a", code=retarget("gfx908"))})
    expect(GFX90A, library, "no", "the loader refuses it as gfx908")
    expect(GFX90A, install({"gfx90a": archive("gfx90a")[:-1]}), "unknown", "cannot be read")


def test_the_loaders_variables(install, expect):
    library, elsewhere = install({"gfx90a": archive("gfx90a")}), str(save(archive("gfx1030")))
    expect("gfx1030", library, "yes", "", env={"ROCM_KPACK_PATH_PREFIX": f"/none:{elsewhere}"})
    expect(GFX90A, library, "yes", "", env={"ROCM_KPACK_PATH_PREFIX": elsewhere})
    expect(GFX90A, library, "no", "ROCM_KPACK_PATH", env={"ROCM_KPACK_PATH": elsewhere})
    expect(GFX90A, library, "no", "ROCM_KPACK_DISABLE", env={"ROCM_KPACK_DISABLE": "1"})
    expect(GFX90A, library, "yes", "", env={"ROCM_KPACK_DISABLE": "0"})


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the larger set of samples is not here")
def test_files_from_the_real_packer(expect):
    library = SAMPLES.parent / "kpack/lib/hip-two-units.so"
    before = [o for o in listed(SAMPLES / library.name, "--args") if o["target_id"] == "gfx90a"]
    assert [o["kernels"] for o in listed(library, "--args")] == [o["kernels"] for o in before]
    expect(GFX90A, library, "yes", "")
