"""check follows a program's libraries as the dynamic loader does. ldd is the judge of that."""

import json
import os
from pathlib import Path
import random
import re
import shutil

import pytest

from codeobj import craft
from codeobj.checking import GFX90A, check
from codeobj.programs import link, rocm, rpath, runpath, write
from harness.process import run


@pytest.fixture
def node(served):
    return served("gfx1030")


def same_as_ldd(node, program, cwd=None, **env):
    """Returns the libraries that were found, and the names of those that were not."""
    env = {"LD_PRELOAD": "", "LD_LIBRARY_PATH": ""} | {k: str(v) for k, v in env.items()}
    listing = run("ldd", program, env=os.environ | env, cwd=cwd).stdout
    paths = re.findall(r"^\t(?:\S+ => )?(\S+) \(0x", listing, re.M)
    found = {str((Path(cwd or "/") / p).resolve()) for p in paths if "linux-vdso" not in p}
    missing = set(re.findall(r"(\S+) => not found", listing))
    answer = node.cli_json("check", "--rocm", "6.3", program, env=env, cwd=cwd, status=None)
    parts = answer["files"][0]["parts"][1:]
    ours = {p["path"] for p in parts if p["kind"] != "missing"}
    # ldd lists the interpreter only if a library needs it.
    assert {p for p in ours ^ found if "/ld-linux" not in p} == set()
    assert {p["path"] for p in parts if p["kind"] == "missing"} == missing
    assert not missing or answer["verdict"] != "yes"
    return found, missing


@pytest.mark.parametrize("program", ["curl", "cc", "tar"])
def test_system_programs(node, program):
    found, missing = same_as_ldd(node, Path(shutil.which(program)).resolve())
    assert found and not missing


@pytest.mark.parametrize("seed", range(12))
def test_random_search_paths(node, tmp_path, seed):
    """Five libraries, each in some of four folders, with every kind of search path."""
    rng = random.Random(seed)
    folders = "abcd"
    stubs = [link(tmp_path / f"stubs/lib{n}.so") for n in range(5)]

    def search_path():
        forms = "$ORIGIN/../{}", "${{ORIGIN}}/../{}/", f"{tmp_path}/{{}}", "{}"
        chosen = [rng.choice(forms).format(f) for f in rng.sample(folders, rng.randint(1, 3))]
        return rng.choice([rpath, rpath, runpath, lambda _: []])(":".join(chosen))

    for n, stub in enumerate(stubs):
        for folder in rng.sample(folders, 2):
            needs = rng.sample(stubs[n + 1 :], min(4 - n, rng.randint(0, 2)))
            link(tmp_path / folder / stub.name, ["gfx1030"], needs=needs, flags=search_path())
    app = link(tmp_path / "bin/app", needs=rng.sample(stubs[:3], 2), flags=search_path())
    for path in "", f"{tmp_path}/a;{tmp_path}/c", "d:$ORIGIN/../b":
        listing = run("ldd", app, env={"LD_LIBRARY_PATH": path, "PATH": os.defpath}, cwd=tmp_path)
        names = re.findall(r"(\S+) => ", listing.stdout)
        # ldd goes on past a missing library and may find it later. A real start would not.
        if len(names) == len(set(names)):
            same_as_ldd(node, app, cwd=tmp_path, LD_LIBRARY_PATH=path)


def test_rpath_is_inherited_and_runpath_is_not(node, tmp_path):
    inner = link(tmp_path / "lib/libinner.so", ["gfx1030"])
    outer = link(tmp_path / "lib/libouter.so", needs=[inner])
    old = link(tmp_path / "old", needs=[outer], flags=rpath("$ORIGIN/lib"))
    new = link(tmp_path / "new", needs=[outer], flags=runpath("$ORIGIN/lib"))
    assert not same_as_ldd(node, old)[1] and same_as_ldd(node, new)[1] == {"libinner.so"}
    check(node, old, "yes", "libinner.so: built for this processor")
    found = check(node, new, "unknown", "libinner.so: not found; needed by libouter.so")
    assert "LD_LIBRARY_PATH" in found.gpu["cure"]


def test_the_environment_chooses_the_library(node, tmp_path):
    good = link(tmp_path / "good/libk.so", ["gfx1030"])
    link(tmp_path / "bad/libk.so", ["gfx908"])
    app = link(tmp_path / "app", needs=[good], flags=runpath("$ORIGIN/good"))
    env = {"LD_LIBRARY_PATH": str(tmp_path / "bad")}
    check(node, app, "no", "libk.so: there is no code for gfx1030; rebuild with", env=env)
    check(node, app, "yes", "", "--ignore-env", env=env)


def test_other_kinds_of_cpu_are_passed_over(node, tmp_path):
    library = link(tmp_path / "c/libk.so", ["gfx1030"])
    data = library.read_bytes()
    write(tmp_path / "a/libk.so", data[:4] + b"\1" + data[5:])
    write(tmp_path / "b/libk.so", data[:18] + b"\xb7" + data[19:])
    app = link(tmp_path / "app", needs=[library], flags=rpath("$ORIGIN/a:$ORIGIN/b:$ORIGIN/c"))
    assert str(library) in same_as_ldd(node, app)[0]
    write(tmp_path / "a/libk.so", "INPUT(libk.so.1)\n")
    check(node, app, "unknown", "it is not a library")


def test_origin_of_a_link(node, tmp_path):
    """It is the real folder of a program, but for a library the folder of the link."""
    inner = link(tmp_path / "app/lib/libinner.so", ["gfx1030"])
    outer = link(tmp_path / "store/libouter.so", needs=[inner], flags=runpath("$ORIGIN"))
    (tmp_path / "app/lib/libouter.so").symlink_to(outer)
    app = link(tmp_path / "app/run", needs=[outer], flags=runpath("$ORIGIN/lib"))
    assert not same_as_ldd(node, app)[1]
    (tmp_path / "run").symlink_to(app)
    check(node, tmp_path / "run", "yes")


def test_cycle(node, tmp_path):
    first = link(tmp_path / "liba.so")
    second = link(tmp_path / "libb.so", ["gfx1030"], needs=[first], flags=rpath("$ORIGIN"))
    link(first, needs=[second], flags=rpath("$ORIGIN"))
    assert same_as_ldd(node, first)[0] == {str(second)}
    check(node, first, "yes")


def test_a_known_no_outranks_a_missing_library(node, tmp_path):
    gone = link(tmp_path / "libgone.so")
    fits, misses = (link(tmp_path / t, [t], needs=[gone]) for t in ("gfx1030", "gfx908"))
    gone.unlink()
    check(node, fits, "unknown", "libgone.so: not found")
    assert len(check(node, misses, "no", "no code for gfx1030").gpu["causes"]) == 2


def test_the_runtimes_own_kernels_are_not_the_programs(node, tmp_path):
    """This is the real HSA runtime, whose kernels are for every GPU that it knows."""
    app = link(tmp_path / "app", flags=["-lhsa-runtime64"])
    found = check(node, app, "unknown", "no GPU code for ROCm in it or in the libraries")
    (runtime,) = (path for path in found.paths("no_code") if "libhsa-runtime64" in path)
    assert "rebuild" not in check(node, runtime, "unknown", "no GPU code").gpu["reason"]


def test_the_systems_rocm_is_not_that_of_other_hosts(served, tmp_path):
    app = link(tmp_path / "app", ["gfx90a"], flags=["-lhsa-runtime64"])
    node = served(GFX90A)
    assert check(node, app, "yes").host["runtime"]["path"].startswith("/usr/lib")
    saved = write(tmp_path / "node.json", node.cli("query", "--json").stdout)
    assert check(node, app, "yes", "", "--from", saved).host["runtime"]["source"] == "node"


def test_another_host_may_lack_the_hip_that_it_is_linked_to(node, tmp_path):
    """This machine has the HIP of ROCm 5."""
    app = link(tmp_path / "app", ["gfx1030"], flags=["-l:libamdhip64.so.5"])
    inventory, saved = node.cli_json("query"), tmp_path / "node.json"
    check(node, app, "yes", "", "--from", write(saved, json.dumps(inventory)))
    inventory["runtime"]["rocm_release"] = "6.4"
    write(saved, json.dumps(inventory))
    check(node, app, "unknown", "it needs libamdhip64.so.5, which is not", "--from", saved)
    check(node, app, "yes", "", "--from", saved, "--rocm", "5.7")


def test_a_missing_hip_is_not_the_nodes(served, tmp_path):
    hip = rocm(tmp_path / "gone", "libamdhip64.so.7")
    app = link(tmp_path / "app", ["gfx1201"], needs=[hip])
    found = check(served("gfx1201"), app, "unknown", "libamdhip64.so.7: not found")
    assert found.host["runtime"]["rocm_release"] == "7.2"


@pytest.fixture
def image(tmp_path):
    """Its program finds one library by an absolute RUNPATH and link, and one by its cache."""
    root = tmp_path / "root"
    write(root / "etc/os-release", "ID=test\n")
    write(root / "etc/ld.so.conf", "/opt/cached\n")
    cached = link(root / "opt/cached/libcached.so.1", ["gfx1030"])
    linked = link(root / "opt/v1/lib/liblinked.so", ["gfx1030", "gfx908"])
    (root / "opt/current").symlink_to("/opt/v1")
    link(root / "lib/ld.so")
    flags = [*runpath("/opt/current/lib"), "-Wl,--dynamic-linker,/lib/ld.so"]
    link(root / "opt/v1/bin/app", needs=[cached, linked], flags=flags)
    return root


@pytest.mark.skipif(os.geteuid() != 0, reason="ldconfig -r needs root")
@pytest.mark.parametrize("cache_format", ["new", "compat"])
def test_an_image_has_its_own_root(node, image, cache_format):
    app = image / "opt/current/bin/app"
    check(node, app, "unknown", "libcached.so.1: not found")
    run("ldconfig", "-r", image, "-c", cache_format)
    found = check(node, app, "yes")
    assert [Path(p).relative_to(image).parts[1] for p in found.paths("code")] == ["cached", "v1"]


def test_an_image_does_not_borrow_the_machines_libraries(node, image):
    check(node, image, "yes")
    link(image / "opt/v1/lib/libmore.so", ["gfx1030"], flags=["-lm"])
    assert check(node, image, "unknown").paths("missing") == ["libm.so.6"]


def test_a_program_that_has_no_name(node, tmp_path):
    gone = link(tmp_path / "libgone.so")
    app = link(tmp_path / "app", ["gfx1030"], needs=[gone])
    with open(app, "rb") as file:
        app.unlink()
        check(node, "/dev/stdin", "unknown", "libgone.so: not found", stdin=file)


@pytest.mark.parametrize(
    "folders, words", [(400_000, "limit of 2000000 places"), (600_000, "limit of 1 MiB")]
)
def test_limits_of_the_search(node, tmp_path, folders, words):
    gone = [link(tmp_path / f"lib{n}.so") for n in range(6)]
    option = write(tmp_path / "option", "-rpath " + "/:" * folders + "/")
    app = link(tmp_path / "app", needs=gone, flags=[f"-Wl,@{option}"])
    assert words in node.cli("check", "--json", app, status=3).stdout


def starts(program):
    """Whether the real loader finds every library and symbol version."""
    listing = run("ldd", program, status=None)
    return "not found" not in listing.stdout + listing.stderr


@pytest.mark.parametrize("folder", ["glibc-hwcaps/x86-64-v2", "tls/x86_64"])
def test_a_variant_for_a_newer_cpu_counts_too(node, tmp_path, folder):
    library = link(tmp_path / "lib/libk.so", ["gfx1030"])
    app = link(tmp_path / "app", needs=[library], flags=runpath("$ORIGIN/lib"))
    variant = link(library.parent / folder / library.name, ["gfx1030"])
    assert check(node, app, "yes").paths("code") == [str(variant), str(library)]
    link(variant, ["gfx908"])
    check(node, app, "no", "no code for gfx1030")


@pytest.mark.parametrize(
    "path, folder",
    [("$ORIGIN_x", "_x"), ("${ORIGIN}_x", "_x")]
    + [("$ORIGIN/$LIB", lib) for lib in ("/lib", "/lib64", "/lib/x86_64-linux-gnu")],
)
def test_variables_in_a_search_path(node, tmp_path, path, folder):
    library = link(tmp_path / f"bin{folder}/libk.so", ["gfx1030"])
    same_as_ldd(node, link(tmp_path / "bin/app", needs=[library], flags=runpath(path)))


def test_the_library_behind_a_filter(node, tmp_path):
    real = link(tmp_path / "libreal.so", ["gfx908"])
    front = link(tmp_path / "libfront.so", flags=["-Wl,-F,libreal.so", *runpath("$ORIGIN")])
    app = link(tmp_path / "app", ["gfx1030"], needs=[front], flags=runpath("$ORIGIN"))
    assert str(real) in same_as_ldd(node, app)[0]
    check(node, app, "no", "libreal.so")


def test_a_library_that_lacks_a_symbol_version(node, tmp_path):
    def library(script):
        flags = [f"-Wl,--version-script,{write(tmp_path / 'map', script)}"] if script else []
        source = "void f(void) {}"
        run("cc", "-shared", "-xc", "-", *flags, "-o", tmp_path / "libv.so", input=source)

    library("hip_6.2 {}; hip_6.4 { f; };")
    main = write(tmp_path / "main.c", "void f(void); int main(void) { f(); }")
    code, app = link(tmp_path / "libk.so", ["gfx1030"]), tmp_path / "app"
    libraries = "-Wl,--no-as-needed", code, f"-L{tmp_path}", "-lv", *runpath("$ORIGIN")
    run("cc", main, *libraries, "-o", app)
    for script, fits in ("hip_6.4 { f; };", True), ("hip_6.2 { f; };", False), ("", True):
        library(script)
        assert starts(app) == fits
        words = "" if fits else "libv.so: version hip_6.4 not found in it; needed by app"
        for path in app, tmp_path:
            check(node, path, "yes" if fits else "unknown", words)


def test_the_systems_own_preloads(node, image):
    app = image / "opt/v1/bin/app"
    link(image / "lib/libcached.so.1")
    link(image / "lib/libpre.so", ["gfx908"])
    write(image / "etc/ld.so.preload", "/lib/libgone.so # libpre.so\n")
    check(node, app, "yes")
    write(image / "etc/ld.so.preload", "# a comment\n/lib/libgone.so\tlibpre.so\n")
    check(node, app, "no", "libpre.so")


@pytest.mark.skipif(os.geteuid() != 0, reason="ldconfig -r needs root")
def test_what_the_cache_gives(node, image):
    app, first = image / "opt/v1/bin/app", image / "opt/cached/libcached.so.1"
    write(image / "etc/ld.so.conf", "/opt/cached\n/opt/second\n")
    link(image / "opt/second" / first.name, ["gfx1030"])
    variant = link(first.parent / "glibc-hwcaps/x86-64-v3" / first.name, ["gfx908"])
    run("ldconfig", "-r", image)
    check(node, app, "no", "libcached.so.1: there is no code")
    variant.unlink()
    check(node, app, "yes")
    first.unlink()
    check(node, app, "unknown", "libcached.so.1: not found")


def test_a_program_in_an_image_gets_the_images_rocm(node, image):
    """It does so although another one lies nearer."""
    for folder, version in ("lib", "6.2.1"), ("opt/v1/lib", "6.4.1"):
        rocm(image / folder, f"libamdhip64.so.{version}")
        (image / folder / "libamdhip64.so.6").symlink_to(f"libamdhip64.so.{version}")
    stub = link(image.parent / "libamdhip64.so.6")
    code = {".hip_fatbin": craft.bundle_for("gfx1030", version=6)}
    flags = ["-Wl,--dynamic-linker,/lib/ld.so"]
    link(image / "opt/v1/bin/new", needs=[stub], flags=flags, sections=code)
    check(node, image, "no", "(ROCm 6.2) does not load code object v6")
