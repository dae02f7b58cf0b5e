"""What inspect finds."""

import csv
import io
import json
import shutil

import pytest

from codeobj import craft
from codeobj.craft import FIXTURES, HIP, SAMPLES, fixture, patch, save
from harness.process import cli, run

KERNELS = ["add_one", "reverse64", "peek_implicit"]
MIB = 1 << 20


def inspect(path, *options, **how):
    return json.loads(cli("inspect", "--json", *options, path, **how).stdout)["files"][0]


def objects(path, *options, **how):
    return inspect(path, *options, **how)["code_objects"]


def kernels(path):
    return {kernel["name"]: kernel for kernel in objects(path, "--args")[0]["kernels"]}


def brief(found):
    return [(o["bundle"], o["target_id"], o.get("version", o.get("format"))) for o in found]


BOTH = [(0, "gfx1030", 5), (0, "gfx90a", 5)]
CONTENTS = {
    "v2-gfx900.hsaco": [(0, "gfx900:xnack-", 2)],
    "v3-gfx906.hsaco": [(0, "gfx906:sramecc+:xnack+", 3)],
    "v4-gfx90a.hsaco": [(0, "gfx90a:xnack+", 4)],
    "v6-gfx11-generic.hsaco": [(0, "gfx11-generic", 6)],
    "device.bc": [(0, "gfx90a:xnack+", "bitcode")],
    "pal-legacy.elf": [(0, "gfx1030", "pal")],
    "partial.so": BOTH + [(1, "gfx90a", 5)],
    "static.a": BOTH + [(1, "gfx90a", 5)],
    "mixed.so": BOTH + [(1, "gfx1030", 5), (1, "gfx90a", 5)],
    "rdc.o": [(0, "gfx1030", "bitcode"), (0, "gfx90a", "bitcode")],
    "offloading.o": [(0, "gfx1030", 5), (0, "gfx90a:xnack+", "bitcode")],
    "ccob3-spirv.hipfb": [(0, "amdgcnspirv", "spirv"), (0, "gfx942", 6)],
    "embedded.so": [(0, "gfx1030", 5)],
    "host.so": [],
    "debug-only.so": [],
}


@pytest.mark.parametrize("name", CONTENTS)
def test_contents(name):
    assert sorted(brief(objects(FIXTURES / name))) == CONTENTS[name]


def test_offset_and_size_cut_out_the_code_object():
    (found,) = objects(FIXTURES / "embedded.so")
    assert fixture("embedded.so")[found["offset"] :][: found["size_bytes"]] == fixture(
        "v5-gfx1030.hsaco"
    )


def test_archive_members_are_named():
    members = [o["member"] for o in objects(FIXTURES / "static.a")]
    assert members == ["packed.tmp", "packed.tmp", "member-with-a-long-name.tmp"]
    body = b"bsd name.o" + fixture("unlinked.o")
    header = f"{'#1/10':48}{len(body):<10}`\n".encode()
    assert objects(save(b"!<arch>\n" + header + body))[0]["member"] == "bsd name.o"


@pytest.mark.parametrize("method", ["zstd", "zlib"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compressed_bundles_lead_to_the_next(version, method):
    packed = craft.compressed(craft.bundle_for("gfx908", "gfx1030", version=5), version, method)
    path = save(craft.host({".hip_fatbin": packed + packed + bytes(5000) + packed}))
    found = objects(path, "--kernels")
    assert brief(found) == [(n, t, 5) for n in range(3) for t in ("gfx908", "gfx1030")]
    assert all([k["name"] for k in o["kernels"]] == KERNELS for o in found)


def test_labels_of_a_large_bundle_need_only_its_front():
    filler = bytes(range(256)) * (20 * MIB // 256)
    entries = [(HIP + t, craft.retarget(t, 5) + filler) for t in ("gfx908", "gfx1030")]
    packed = craft.compressed(craft.bundle(entries), method="zlib")
    assert brief(objects(save(packed), "--unpack")) == [(0, "gfx908", 5), (0, "gfx1030", 5)]
    damaged = save(packed[:-1000] + bytes(1000))
    assert brief(objects(damaged)) == [(0, "gfx908", None), (0, "gfx1030", None)]
    assert "--unpack" in cli("inspect", damaged).stdout
    assert "corrupt" in inspect(damaged, "--unpack", status=3)["error"]


@pytest.mark.parametrize("version", [1, 2])
def test_offload_binary_with_another_vendors_image(version):
    images = [
        ("nvptx64-nvidia-cuda", "sm_80", b".version 8.0"),
        ("amdgcn-amd-amdhsa", "gfx908", craft.retarget("gfx908")),
    ]
    groups = [images] if version == 2 else [[image] for image in images]
    data = b"".join(craft.padded(craft.offload_binary(group, version), 8) for group in groups)
    assert [(o["entry_id"], o["format"], o.get("target_id")) for o in objects(save(data))] == [
        ("openmp nvptx64-nvidia-cuda sm_80", "other", None),
        ("openmp amdgcn-amd-amdhsa gfx908", "hsa", "gfx908"),
    ]


def test_code_that_contradicts_its_label():
    (found,) = objects(save(craft.bundle([(HIP + "gfx1100", craft.retarget("gfx1030"))])))
    assert (found["label"], found["target_id"]) == ("gfx1100", "gfx1030")


def test_unknown_processor():
    path = save(patch(fixture("v5-gfx1030.hsaco"), 48, "B", 0xF3))
    assert objects(path)[0]["target_id"] == "unknown(0xf3)"


def test_kernel():
    assert kernels(FIXTURES / "v5-gfx1030.hsaco")["reverse64"] == {
        "name": "reverse64",
        "vgprs": 3,
        "sgprs": 6,
        "vgpr_spills": 0,
        "sgpr_spills": 0,
        "lds_bytes": 256,
        "scratch_bytes": 0,
        "dynamic_stack": False,
        "kernarg_bytes": 12,
        "kernarg_align": 8,
        "wavefront_size": 32,
        "max_workgroup_size": 64,
        "required_workgroup_size": [64, 1, 1],
        "args": [
            dict(
                offset=0, size=8, kind="global_buffer", address_space="global", type_name="float*"
            ),
            dict(offset=8, size=4, kind="by_value", type_name="float"),
        ],
    }


@pytest.mark.parametrize("name", KERNELS)
def test_yaml_gives_the_shape_of_messagepack(name):
    old, new = (kernels(FIXTURES / f)[name] for f in ("v2-gfx900.hsaco", "v3-gfx906.hsaco"))
    assert old.keys() - {"dynamic_stack"} == new.keys()
    for key in new.keys() - {"vgprs", "sgprs"}:
        assert old[key] == new[key], key


@pytest.mark.parametrize(
    "name, size", [("v2-gfx900.hsaco", 56), ("v4-gfx90a.hsaco", 56), ("v5-gfx1030.hsaco", 256)]
)
def test_implicit_block_is_where_the_compiler_puts_it(name, size):
    file = inspect(FIXTURES / name, "--args")
    (block,), (found,) = file["implicit_args"], file["code_objects"]
    kernel = found["kernels"][KERNELS.index("peek_implicit")]
    assert block["size_bytes"] == found["implicit_args_bytes"] == size
    assert kernel["kernarg_bytes"] == 16 + size
    used = [(a["kind"], a["offset"] - 16, a["size"]) for a in kernel["args"][2:]]
    used = {argument for argument in used if argument[0] != "hidden_none"}
    assert len(used) > 3 and used <= {(a["kind"], a["offset"], a["size"]) for a in block["args"]}


def test_kernels_without_metadata_come_from_descriptors():
    expected = dict(lds_bytes=512, scratch_bytes=16, kernarg_bytes=24, wavefront_size=32)
    assert kernels(FIXTURES / "no-metadata.hsaco")["bare"].items() >= expected.items()
    data = fixture("v2-gfx900.hsaco")
    stripped = kernels(save(data.replace(b"\x0a\0\0\0AMD\0", b"\x63\0\0\0AMD\0")))
    for name, kernel in kernels(FIXTURES / "v2-gfx900.hsaco").items():
        assert len(stripped[name]) == 7 and stripped[name].items() <= kernel.items()


def test_notes_are_merged():
    (found,) = objects(FIXTURES / "two-notes.co", "--kernels", "--metadata")
    names = KERNELS + ["second_unit"]
    assert [kernel["name"] for kernel in found["kernels"]] == names
    assert [kernel[".name"] for kernel in found["metadata"]["amdhsa.kernels"]] == names
    assert found["metadata"]["amdhsa.version"] == [1, 2]


def test_metadata_keeps_every_key_and_type():
    same = {"new": {"list": [None, True, -5, 1.5, 2**53, {}, []]}, 'a "key"': "ü\n"}
    odd = {7: b"\1\xff", "big": 2**64 - 1, "nan": float("nan"), "bytes": "\udcff"}
    path = save(craft.code_object(craft.note(craft.msgpack(same | odd))))
    shown = {"7": "01ff", "big": str(2**64 - 1), "nan": "nan", "bytes": "\ufffd"}
    assert objects(path, "--metadata")[0]["metadata"] == same | shown


def test_yaml_and_pal_metadata():
    v2, old, new = (
        objects(FIXTURES / name, "--metadata")[0]["metadata"]
        for name in ("v2-gfx900.hsaco", "pal-legacy.elf", "pal-msgpack.elf")
    )
    assert v2["Version"] == [1, 0]
    assert v2["Kernels"][1]["Attrs"] == {"ReqdWorkGroupSize": [64, 1, 1]}
    assert {"key": 0x10000027, "name": "CS_NUM_USED_VGPRS", "value": 1} in old["amdpal.legacy"]
    (pipeline,) = new["amdpal.pipelines"]
    assert pipeline[".hardware_stages"][".cs"][".entry_point"] == "pal_main"
    assert str(0x2E12) in pipeline[".registers"]


@pytest.mark.parametrize("options", [[], ["--args"]])
def test_text_fits_a_terminal(options):
    lines = cli("inspect", *options, *CONTENTS, cwd=FIXTURES).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any("3 code objects in 2 bundles, for gfx1030, gfx90a." in line for line in lines)


def test_csv():
    def rows(*options):
        text = cli("inspect", "--csv", *options, "partial.so", "rdc.o", cwd=FIXTURES).stdout
        return list(csv.DictReader(io.StringIO(text)))

    assert [row["format"] for row in rows()] == ["hsa"] * 3 + ["bitcode"] * 2
    assert [row["wavefront_size"] for row in rows("--kernels")] == ["32", "64", "64", "64"]
    assert [row["arg_offset"] for row in rows("--args")] == ["0", "8"] * 4


def test_names_stay_text():
    name = '=1+1,"\x1b[2J\n'
    path = save(craft.with_kernels({".name": name, ".args": [{".type_name": name}]}))
    assert list(kernels(path)) == [name]
    assert "\x1b" not in cli("inspect", "--args", path).stdout
    (row,) = csv.DictReader(io.StringIO(cli("inspect", "--args", "--csv", path).stdout))
    assert row["name"] == row["arg_type_name"] == "'=1+1,\"\\x1b[2J\\x0a"


def test_usage():
    assert "at least one file" in cli("inspect", status=2).stderr
    assert "JSON" in cli("inspect", "--csv", "--metadata", "x", status=2).stderr


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the larger set of samples is not here")
def test_samples_agree_with_llvm():
    with open(SAMPLES / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    names = sorted({row["file"] for row in rows})
    result = cli("inspect", "--json", "--kernels", *names, cwd=SAMPLES, status=3)
    files = json.loads(result.stdout)["files"]
    assert len(files) == 67 and [f["path"] for f in files if "error" in f] == ["kpack-stub.so"]
    found = [describe(file["path"], o) for file in files for o in file["code_objects"]]
    assert sorted(found) == sorted(expect(row) for row in rows if row["container"] != "none")


def describe(name, found):
    payload, flags = found["format"], "-"
    if "elf_flags" in found:
        payload = f"elf-{payload.replace('mesa', 'mesa3d')}-{'dyn' if found['linked'] else 'rel'}"
        flags = hex(found["elf_flags"])
    names = sorted(kernel["name"] for kernel in found["kernels"])
    place = name, str(found["bundle"]), found.get("entry_id", "-")
    return *place, payload, str(found.get("version", "-")), flags, found["target_id"], names


def expect(row):
    flags, processor, *features = (row["e_flags"] + ", ").split(", ")
    version, payload = row["code_object_version"], row["payload"].replace("other", "spirv")
    if version in ("2", "3"):
        has = {"gfx803": [], "gfx900": ["xnack"]}.get(processor, ["xnack", "sramecc"])
        features = [name + ("+" if name in features else "-") for name in has]
    target = ":".join([processor, *sorted(f for f in features if f.endswith(("+", "-")))])
    target = {"bitcode": row["inner_target"], "spirv": "amdgcnspirv"}.get(payload, target)
    names = [] if payload == "bitcode" or row["kernels"] == "-" else row["kernels"].split(",")
    return row["file"], row["unit"], row["entry_id"], payload, version, flags, target, sorted(names)


@pytest.mark.skipif(not shutil.which("llvm-readelf-19"), reason="needs llvm-readelf-19")
@pytest.mark.parametrize("name", ["v2-gfx900.hsaco", "v3-gfx906.hsaco", "v6-gfx11-generic.hsaco"])
def test_metadata_equals_llvm_readelf(name):
    yaml = pytest.importorskip("yaml")
    notes = run("llvm-readelf-19", "--notes", FIXTURES / name).stdout
    expected = yaml.safe_load(notes[notes.index("---\n") : notes.index("\n...")])
    assert objects(FIXTURES / name, "--metadata")[0]["metadata"] == expected
