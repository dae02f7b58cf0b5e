"""check on environments: folders, wheels and tarballs, with the ROCm and the kernels in them."""

import gzip
import os
from pathlib import Path
import pty
import shutil
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from codeobj import craft, programs
from codeobj.checking import GFX90A, check
from codeobj.programs import KNOWN, link, pack, rocm, rpath, tarball, tensile, write
from harness.lab import RUNTIMES
from harness.process import run
from sim.node import built

RECENT = "--rocm", "6.3"


@pytest.fixture
def node(served):
    return served("gfx1030")


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Change nothing in it."""
    top = tmp_path_factory.mktemp("venv")
    programs.pytorch(top / "lib/python3.12/site-packages", "gfx90a", "gfx1030", "gfx1100")
    (top / "lib64").symlink_to("lib")
    write(top / "bin/activate", "#!/bin/sh\n")
    write(top / "lib/libc.so", "/* GNU ld script */\nGROUP ( libc.so.6 )\n")
    write(top / "lib/launcher.exe", "MZ")
    write(top / "lib/data.csv.gz", gzip.compress(b"1,2"))
    write(top / "lib/unlinked.o", craft.fixture("unlinked.o"))
    write(top / "lib/ocml.bc", craft.fixture("device.bc"))
    link(top / "lib/libcuda-kernels.so", sections={".nv_fatbin": b"\x50\xed\x55\xba"})
    return top


@pytest.fixture(scope="module", params=["folder", "torch.whl", "env.tar.gz", "env.tar"])
def environment(request, venv, tmp_path_factory):
    if request.param == "folder":
        return venv
    inner = venv / "lib/python3.12/site-packages" if request.param == "torch.whl" else venv
    return pack(inner, tmp_path_factory.mktemp("packed") / request.param)


def test_an_ordinary_pytorch_is_a_yes(served, environment):
    found = check(served(GFX90A), environment, "yes", "libtorch_hip.so")
    assert [Path(p).name for p in found.paths("code")] == ["librocblas.so", "libtorch_hip.so"]
    assert len(found.paths("kernel_folder")) == 3 and not found.paths("unreadable", "missing")
    assert found.gpu["notes"] == [
        "libtorch_hip.so: 1 of 3 bundles leave out gfx90a; it does so on purpose, for operators "
        "of other GPUs"
    ]
    runtime = found.host["runtime"]
    assert (runtime["source"], runtime["rocm_release"]) == ("bundled", "6.3")
    assert runtime["path"].endswith("torch/lib")


def test_what_is_optional_is_a_note(node, environment):
    notes = " ".join(check(node, environment, "yes").gpu["notes"])
    assert "hipBLASLt: " in notes and "AOTriton: " in notes and "do without it" in notes


def test_the_cure_for_a_wheel_is_not_to_rebuild(served, environment):
    gpu = check(served("gfx1032"), environment, "no", "no index for gfx1032").gpu
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in gpu["cure"] and "rebuild" not in gpu["reason"]
    assert gpu["cure"].endswith("; or install another build, one for gfx1032")
    check(served("gfx1032"), environment, "yes", env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    gpu = check(served("gfx908"), environment, "no", "libtorch_hip.so: there is no code").gpu
    assert gpu["cure"] == "install another build, one for gfx908"


def test_an_override_must_suit_every_part(served, tmp_path):
    link(tmp_path / "liba.so", ["gfx1030"])
    check(served("gfx1032"), tmp_path, "no", "HSA_OVERRIDE_GFX_VERSION=10.3.0")
    link(tmp_path / "libb.so", ["gfx1032"])
    gpu = check(served("gfx1032"), tmp_path, "no").gpu
    assert gpu["cure"] == "rebuild with --offload-arch=gfx1032"


def test_xnack_must_suit_every_part(served, tmp_path):
    link(tmp_path / "liba.so", ["gfx90a:xnack+"])
    check(served(GFX90A), tmp_path, "no", "HSA_XNACK=1")
    link(tmp_path / "libb.so", ["gfx90a:xnack-"])
    assert "HSA_XNACK" not in check(served(GFX90A), tmp_path, "no").gpu["cure"]


def test_an_override_from_another_generation_is_the_cause(served, venv):
    env = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    check(served("gfx1100"), venv, "no", "unset it", env=env)
    check(served("gfx1103"), venv, "unknown", env={"HSA_OVERRIDE_GFX_VERSION": "11.0.0"})


def test_only_known_libraries_may_leave_targets_out(node, tmp_path):
    bundles = ["gfx1030"], ["gfx1030"], ["gfx942"]
    check(node, link(tmp_path / "libmine.so", *bundles), "no", "partial: 2 of 3", *RECENT)
    torch = link(tmp_path / "libtorch_hip.so", *bundles)
    check(node, torch, "yes", "on purpose", *RECENT)
    check(node, link(torch, *bundles, *[["gfx942"]] * 2), "no", "partial", *RECENT)


@pytest.mark.parametrize("name", ["libtorch_hip.so", "libMIOpen.so.1", "librccl.so.1"])
def test_an_old_hip_can_do_without_no_bundle(node, tmp_path, name):
    link(tmp_path / "libk.so", ["gfx1030"])
    link(tmp_path / name, ["gfx1030"], ["gfx908"])
    check(node, tmp_path, "yes", "", "--rocm", "5.7")
    check(node, tmp_path, "no", f"{name}: partial", "--rocm", "5.6")


@pytest.mark.parametrize(
    "version, cuda, words",
    [("2.5.1+cpu", None, "for the CPU only"), ("2.5.1+cu124", "12.4", "for CUDA 12.4")],
)
def test_a_pytorch_that_is_not_for_rocm(node, tmp_path, version, cuda, words):
    programs.torch_version(tmp_path / "env", version, None, cuda)
    for path in tmp_path / "env", pack(tmp_path / "env", tmp_path / "torch.whl"):
        found = check(node, path, "no", f"PyTorch: {version} is a build {words}")
        assert "ROCm build" in found.gpu["cure"]


def test_the_rocm_that_it_brings_decides(served, tmp_path):
    """The node's own runtime does not know this GPU."""
    node, older = served("gfx1201"), [p for p in KNOWN if p != "gfx1201"]
    hip = rocm(tmp_path, "libamdhip64.so.6.4.43484")
    app = link(tmp_path / "app", ["gfx1201"], needs=[hip], flags=rpath("$ORIGIN"))
    for path in app, tmp_path:
        assert check(node, path, "yes").host["runtime"]["rocm_release"] == "6.4"
    check(node, app, "no", "ROCm 6.2 or later", "--rocm", "6.0")
    for lacking in {"hsa": older}, {"hip": older}:
        rocm(tmp_path, hip.name, **lacking)
        check(node, app, "no", "does not know gfx1201")


def test_each_part_has_its_own_rocm(served, tmp_path):
    for name, version in ("new", "6.4.1"), ("old", "5.7.1"):
        hip = rocm(tmp_path / name, f"libamdhip64.so.{version}")
        code = {".hip_fatbin": craft.bundle_for("gfx1030", version=6)}
        link(tmp_path / name / f"lib{name}.so", needs=[hip], flags=rpath("$ORIGIN"), sections=code)
    found = check(served("gfx1030"), tmp_path, "no", "code object v6")
    assert [cause.split(":")[0] for cause in found.gpu["causes"]] == ["libold.so"]
    assert [other["rocm_release"] for other in found.host["other_runtimes"]] == ["5.7"]


@pytest.mark.skipif("GPUINFO_TEST_ROCR" not in os.environ, reason="needs the second runtime")
def test_a_real_runtime_is_read_as_it_answers(served, tmp_path):
    """Its file gives the release and the processors that it reports when it is run."""
    machine, lib = "gfx906,gfx950,gfx1032,gfx1201", Path(os.environ["GPUINFO_TEST_ROCR"]) / "lib"
    reported = served(machine, list(RUNTIMES)[-1]).cli_json("query")
    copy = write(tmp_path / "libhsa-runtime64.so.1", (lib / "libhsa-runtime64.so.1").read_bytes())
    link(tmp_path / "libk.so", ["gfx906", "gfx1032", "gfx1201"], needs=[copy])
    answer = served(machine).cli_json(
        "check", tmp_path, status=1, env={"LD_LIBRARY_PATH": str(lib)}
    )
    (host,) = answer["files"][0]["hosts"]
    assert host["runtime"]["rocm_release"] == reported["runtime"]["rocm_release"]
    unknown = {gpu["index"] for gpu in host["gpus"] if "does not know" in gpu["reason"]}
    assert unknown == {gpu["index"] for gpu in reported["gpus"] if not gpu["usable"]} == {1}


@pytest.fixture
def rocblas(tmp_path):
    return link(tmp_path / "lib/librocblas.so.4", KNOWN)


@pytest.mark.parametrize(
    "folder", ["rocblas/library", "rocblas/4.4.1/library", "library", "rocblas/library/gfx1030"]
)
def test_where_rocblas_looks(node, rocblas, folder):
    check(node, rocblas, "no", "there is no folder")
    tensile(rocblas.parent / "rocblas/5/library", "gfx908")
    tensile(rocblas.parent / folder, "gfx1030")
    for path in rocblas, rocblas.parent:
        check(node, path, "yes", "rocBLAS")


def test_rocblas_takes_its_folder_from_the_environment(node, rocblas, tmp_path):
    tensile(rocblas.parent / "rocblas/library", "gfx908")
    env = {"ROCBLAS_TENSILE_LIBPATH": str(tensile(tmp_path / "kernels", "gfx1030"))}
    check(node, rocblas, "no", "no index for gfx1030, so the first matrix product fails")
    check(node, rocblas, "yes", env=env)


@pytest.mark.parametrize("lost", ["*SS_gfx1030.co", "*SS_gfx1030.dat", "*fallback_gfx1030.hsaco"])
def test_an_index_needs_its_pieces(node, rocblas, lost):
    (file,) = tensile(rocblas.parent / "rocblas/library", "gfx1030", "gfx908").glob(lost)
    file.unlink()
    check(node, rocblas, "no", "lacks the files of TensileLibrary_Type_")


def test_a_compressed_index(node, rocblas):
    folder = tensile(rocblas.parent / "rocblas/library", "gfx1030")
    for table in list(folder.glob("*.dat")):
        write(table.with_suffix(".dat.zlib"), zlib.compress(table.read_bytes() + bytes(2 << 20)))
        table.unlink()
    check(node, rocblas, "yes")
    next(folder.glob("*.co")).unlink()
    check(node, rocblas, "no", "lacks the files of TensileLibrary_Type_SS")
    index = folder / "TensileLibrary_lazy_gfx1030.dat.zlib"
    write(index, index.read_bytes()[:-9])
    check(node, rocblas, "unknown", "not a Tensile index")


def test_hipblaslt_takes_a_named_folder_as_it_is(node, tmp_path):
    library = link(tmp_path / "libhipblaslt.so.1")
    folder = tensile(tmp_path / "hipblaslt/library/gfx1030", "gfx1030")
    check(node, library, "yes")
    for named, verdict in (folder, "yes"), (folder.parent, "no"):
        check(node, library, verdict, env={"HIPBLASLT_TENSILE_LIBPATH": str(named)})


def test_tensiles_code_is_judged(served, rocblas):
    folder, node = tensile(rocblas.parent / "rocblas/library", "gfx90a"), served(GFX90A)
    next(folder.glob("*xnack+.hsaco")).unlink()
    check(node, rocblas, "yes")
    check(node, rocblas, "no", "HSA_XNACK=0", "--xnack", "1")
    code = next(folder.glob("*.co"))
    write(code, craft.retarget("gfx90a", 6))
    check(node, rocblas, "no", "code object v6", "--rocm", "6.2")
    write(code, code.read_bytes()[:-100])
    check(node, rocblas, "unknown", "corrupt")
    write(code, craft.retarget("gfx90a", 4, craft.fixture("no-metadata.hsaco")))
    check(node, rocblas, "no", "no metadata")
    entry = craft.HIP + "gfx90a", craft.retarget("gfx90a") + bytes(4 << 20)
    write(code, craft.compressed(craft.bundle([entry]))[:-20] + bytes(20))
    check(node, rocblas, "unknown", "corrupt", "--rocm", "6.3")


def test_an_optional_library_counts_for_a_program_that_links_it(node, tmp_path):
    blas_lt = link(tmp_path / "lib/libhipblaslt.so.1")
    tensile(tmp_path / "lib/hipblaslt/library", "gfx90a")
    app = link(tmp_path / "app", ["gfx1030"], needs=[blas_lt], flags=rpath("$ORIGIN/lib"))
    for path in app, blas_lt, blas_lt.parent, tmp_path:
        check(node, path, "no", "hipBLASLt: ")
    torch = link(tmp_path / "libtorch_hip.so", KNOWN, needs=[blas_lt], flags=rpath("$ORIGIN/lib"))
    check(node, torch, "yes")
    link(app, needs=[torch, blas_lt], flags=rpath("$ORIGIN:$ORIGIN/lib"))
    check(node, tmp_path, "yes")


@pytest.mark.parametrize(
    "folder, note",
    [
        ("aiter_meta/hsa/gfx1030", None),
        ("aiter_meta/hsa/gfx942", "AITER: aiter_meta/hsa has no kernels for gfx1030"),
        ("aotriton.images/amd-gfx103x", "AOTriton: it has kernels for gfx103x, which may not"),
    ],
)
def test_folders_for_each_target(node, tmp_path, folder, note):
    link(tmp_path / "libk.so", ["gfx1030"])
    write(tmp_path / folder / "kernel.co", craft.retarget("gfx1030", 4))
    notes = check(node, tmp_path, "yes").gpu.get("notes")
    assert notes[0].startswith(note) if note else not notes


def test_the_code_in_a_folder_for_the_gpu_is_judged(node, tmp_path):
    folder = tmp_path / "env/aiter_meta/hsa/gfx1030/fmha"
    folder.mkdir(parents=True)
    check(node, tmp_path / "env", "no", "has no kernels for gfx1030")
    for version, verdict, words in (4, "yes", ""), (6, "no", "in a.co, "):
        write(folder / "a.co", craft.retarget("gfx1030", version))
        for path in tmp_path / "env", pack(tmp_path / "env", tmp_path / "aiter.tar"):
            check(node, path, verdict, words)


def test_what_is_compiled_at_run_time(node, tmp_path):
    check(node, link(tmp_path / "librocfft.so.0"), "yes", "compiles its kernels")
    check(
        node,
        link(tmp_path / "libMIOpen.so.1", ["gfx90a"]),
        "yes",
        "compiles what it lacks",
        *RECENT,
    )
    check(
        node,
        tmp_path / "librocfft.so.0",
        "no",
        "does not know",
        "--rocm",
        "4.1",
        "--override",
        "10.3.6",
    )


def test_files_for_each_target_are_alternatives(served, tmp_path):
    for target in "gfx908", "gfx90a:xnack+", "gfx90a:xnack-", "gfx1030":
        write(tmp_path / f"add-{target.replace(':', '-')}.hsaco", craft.retarget(target, 4))
    assert check(served(GFX90A), tmp_path, "yes").paths("code") == ["add-*.hsaco"]
    check(served("gfx1032"), tmp_path, "no", "HSA_OVERRIDE_GFX_VERSION=10.3.0")
    write(tmp_path / "scale-gfx908.hsaco", craft.retarget("gfx908", 4))
    check(served(GFX90A), tmp_path, "no", "scale-gfx908.hsaco: there is no code for gfx90a")


def test_kpack_archives_are_found_from_their_library(served, tmp_path):
    top, newest = tmp_path / "_rocm_sdk_libraries", ("--rocm", "7.10")
    library = write(top / "lib/libk.so", craft.kpack_host("k", 1, "../.kpack/k_@GFXARCH@.kpack"))
    for target in "gfx908", "gfx1030":
        packed = craft.kpack({"k#0": {target: craft.retarget(target)}})
        archive = write(top / f".kpack/k_{target}.kpack", packed)
    for path in library, top, pack(top, tmp_path / "k.whl"):
        assert len(check(served("gfx1030"), path, "yes", "", *newest).paths("code")) == 1
        check(served(GFX90A), path, "no", "pip install 'rocm[device-gfx90a]'", *newest)
    check(served("gfx1030"), archive.parent, "yes", "k_*.kpack", *newest)
    write(archive, archive.read_bytes()[:-9])
    check(served("gfx1030"), top, "unknown", "cannot be read", *newest)


def test_an_environment_finds_its_own_libraries(node, tmp_path):
    """Python has loaded libtorch_hip by the time that it loads the other two."""
    torch = link(tmp_path / "env/torch/lib/libtorch_hip.so", ["gfx1030"])
    codec = link(tmp_path / "libavcodec.so.1000")
    link(tmp_path / "env/vision/_C.so", ["gfx1030"], needs=[torch])
    link(tmp_path / "env/audio/ffmpeg.so", needs=[torch, codec])
    (note,) = check(node, tmp_path / "env", "yes").gpu["notes"]
    assert note.startswith("libavcodec.so.1000: not found")
    torch.unlink()
    check(node, tmp_path / "env", "unknown", "libtorch_hip.so: not found")


def test_a_program_whose_gpu_library_may_be_missing(node, tmp_path):
    link(tmp_path / "bin/app", needs=[link(tmp_path / "libgone.so")])
    check(node, tmp_path / "bin", "unknown", "libgone.so: not found; needed by app")
    link(tmp_path / "bin/other", ["gfx1030"])
    assert "libgone.so: not found" in check(node, tmp_path / "bin", "yes").gpu["notes"][0]
    link(tmp_path / "bin/app", ["gfx1030"], needs=[tmp_path / "libgone.so"])
    check(node, tmp_path / "bin", "unknown", "libgone.so: not found")


def test_libraries_outside_the_folder_count(node, tmp_path):
    outside = link(tmp_path / "system/libk.so", ["gfx908"])
    link(tmp_path / "build/libmine.so", ["gfx1030"])
    link(tmp_path / "build/app", needs=[outside], flags=rpath(outside.parent))
    check(node, tmp_path / "build", "no", "libk.so: there is no code")
    (tmp_path / "build/app").unlink()
    link(tmp_path / "build/_module.so", needs=[outside], flags=rpath(outside.parent))
    check(node, tmp_path / "build", "no", "libk.so: there is no code")


def test_a_program_cannot_borrow_anothers_search_path(node, tmp_path):
    outside = link(tmp_path / "system/libk.so", ["gfx1030"])
    link(tmp_path / "bin/a", needs=[outside], flags=rpath(outside.parent))
    link(tmp_path / "bin/b", ["gfx1030"], needs=[outside])
    check(node, tmp_path / "bin", "unknown", "libk.so: not found; needed by b")


def test_a_library_that_is_linked_by_name_has_no_alternative(node, tmp_path):
    for target in "gfx908", "gfx1030":
        library = link(tmp_path / target / "libk.so", [target])
        link(tmp_path / target / "app", [target], needs=[library], flags=rpath("$ORIGIN"))
    check(node, tmp_path, "yes")
    link(tmp_path / "main", needs=[library], flags=rpath("$ORIGIN/gfx908"))
    check(node, tmp_path, "no", "libk.so: there is no code")


def test_each_file_is_one_part_however_it_is_linked(node, tmp_path):
    top, outside = tmp_path / "top", link(tmp_path / "outside/libout.so", ["gfx1030"])
    library = link(top / "a/libk.so.1", ["gfx1030"])
    os.link(library, top / "a/libk.so.2")
    links = {"libk.so": "a/libk.so.1", "b": "a", "a/up": "..", "root": "/", "gone": "nothing"}
    links |= {"x": "y", "y": "x", "out1": outside, "out2": outside.parent}
    for name, target in links.items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "fifo")
    assert check(node, top, "yes").paths("code") == [str(outside), "a/libk.so.1"]
    assert len(check(node, pack(top, tmp_path / "t.tar"), "yes").paths("code")) == 1
    check(node, top / "x", "unknown", "Too many levels of symbolic links")


def test_what_cannot_be_read_is_never_a_yes(node, tmp_path):
    link(tmp_path / "libk.so", ["gfx1030"])
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    (tmp_path / "folder").mkdir()
    for closed in tmp_path / "folder", write(tmp_path / "file", "text"):
        closed.chmod(0)
        command = *powerless, built("gpuinfo-cli"), "check", tmp_path
        assert f"{closed.name}: Permission denied" in run(*command, env=node.env(), status=3).stdout
        closed.chmod(0o700)
    write(tmp_path / "libcut.so", craft.fixture("partial.so")[:-1])
    check(node, tmp_path, "unknown", "libcut.so: truncated or corrupt")


@pytest.mark.parametrize(
    "name, data, words",
    [
        ("a.deb", b"!<arch>\ndebian-binary   ", "dpkg -x"),
        ("a.rpm", b"\xed\xab\xee\xdb", "rpm2cpio"),
        ("a.sif", b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC", "Apptainer"),
    ],
)
def test_a_container_is_never_without_gpu_code(node, tmp_path, name, data, words):
    for path in write(tmp_path / name, data), tmp_path:
        check(node, path, "unknown", words, "--skip-empty")
    link(tmp_path / "libk.so", ["gfx1030"])
    check(node, tmp_path, "unknown", words)


def test_an_archive_in_an_archive(node, venv, tmp_path):
    layer = pack(venv, tmp_path / "layer.tar").read_bytes()
    outer = tarball(tmp_path / "image.tar", ("blobs/sha256/0123", layer))
    check(node, outer, "unknown", "1 archive inside it may have", "--skip-empty")


def test_a_folder_without_gpu_code(node, tmp_path):
    write(tmp_path / "notes.txt", "text")
    assert not check(node, tmp_path, "unknown", "no GPU code").file["parts"]


LINK = {"type": tarfile.SYMTYPE, "linkname": "/tmp"}


@pytest.mark.parametrize(
    "members", [[("../libk.so", b"")], [("/libk.so", b"")], [("a", LINK), ("a/libk.so", b"")]]
)
def test_a_member_that_leaves_the_archive(node, tmp_path, members):
    good = "k.hsaco", craft.retarget("gfx1030", 4)
    check(node, tarball(tmp_path / "a.tar", good, *members), "unknown", "outside of it")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tar"]


def test_a_later_member_replaces_an_earlier_one(node, tmp_path):
    members = [("ké.hsaco", craft.retarget(target, 4)) for target in ("gfx1030", "gfx908")]
    check(node, tarball(tmp_path / "a.tar", *members), "no", "ké.hsaco")


def test_damaged_archives(node, venv, tmp_path):
    for name in "a.whl", "a.tar.gz", "a.tar":
        data = pack(venv, tmp_path / name).read_bytes()
        check(node, write(tmp_path / name, data[: len(data) // 2 + 1]), "unknown", "archive")
    check(node, write(tmp_path / "text.gz", gzip.compress(b"text")), "unknown", "zip or tar")


def test_compression_bombs(node, tmp_path):
    header = tarfile.TarInfo("zeros")
    header.size = 2**40
    bomb = write(tmp_path / "a.tar.gz", gzip.compress(header.tobuf() + bytes(2**20)))
    check(node, bomb, "unknown", "more than the limit of 256 MiB plus 100 times its size")
    for declared, words in (2**31 - 1, "more than the limit"), (1000, "size that it declares"):
        with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("libk.so", craft.fixture("partial.so") + bytes(2**20))
            wheel.filelist[0].file_size = declared
        write(
            tmp_path / "a.whl", craft.patch((tmp_path / "a.whl").read_bytes(), 22, "<I", declared)
        )
        check(node, tmp_path / "a.whl", "unknown", words)


def test_text_stays_on_one_screen(node, tmp_path):
    library = link(tmp_path / "lib0.so", ["gfx908"])
    for n in range(1, 40):
        shutil.copy(library, tmp_path / f"lib{n}.so")
        write(tmp_path / f"cut{n}\x1b[2J.so", library.read_bytes()[: 100 + n])
    short = node.cli("check", tmp_path, status=1).stdout
    assert "lib0.so, lib1.so, lib10.so and 37 more: there is no code" in short
    assert "and 35 more, which --long lists" in short and len(short.splitlines()) <= 24
    long = node.cli("check", "--long", tmp_path, status=1).stdout
    assert long.startswith(short) and all(f"  lib{n}.so\n" in long for n in range(40))
    assert "\x1b" not in long


def test_progress_on_a_terminal(node, tmp_path):
    """A terabyte of padding after a bundle takes any machine more than a second to pass."""
    library = link(tmp_path / "libk.so", ["gfx1030"])
    assert not node.cli("check", library).stderr
    zeros = write(tmp_path / "zeros.hipfb", craft.bundle_for("gfx1030", version=4))
    os.truncate(zeros, 2**40)
    ours, theirs = pty.openpty()
    command = built("gpuinfo-cli"), "check", zeros
    with subprocess.Popen(command, env=node.env(), stderr=theirs) as process:
        os.close(theirs)
        try:
            assert b"Checking: 1 files" in os.read(ours, 1000)
        finally:
            process.kill()
            os.close(ours)
