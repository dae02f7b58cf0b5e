"""Which runtime the probe loads, and which variables it leaves to it."""

import json
import os
from pathlib import Path
import shutil
import signal

import pytest

from harness.bare import Bare
from harness.health import becomes, restart, start_healthy
from harness.process import run, wait_until
from sim import machines
from sim.node import built
from sim.standin import StandIn

DXG_DETECTION = "HSA_ENABLE_DXG_DETECTION"
NEEDED_TO_START = {
    DXG_DETECTION: "1",
    "HSA_DISABLE_IMAGE": "1",
    "HSA_DISABLE_PC_SAMPLING": "1",
    "HSA_ENABLE_INTERRUPT": "0",
    "HSA_USE_SVM": "0",
    "HSA_USERPTR_FOR_PAGED_MEM": "0",
}


def probe(node, **variables):
    return json.loads(run(built("gpuinfod"), "--probe", env=node.env(**variables)).stdout)


def install(node, prefix):
    """Puts the stand-in runtime under a prefix on the node, and returns its path."""
    folder = node.root / prefix.lstrip("/") / "lib"
    folder.mkdir(parents=True)
    shutil.copy(built("tests/sim/standin-hsa.so"), folder / "new")
    return str((folder / "new").rename(folder / "libhsa-runtime64.so.1"))


def test_the_newest_release_is_loaded(lab):
    node = lab.boot("mi210", standin=StandIn())

    def loaded(**variables):
        return probe(node, HSA_RUNTIME_LIB="", **variables)["runtime"]["path"]

    for prefix in "/opt/rocm-test", "/opt/rocm-9.9.old", "/opt/rocm/core-dev":
        install(node, prefix)
    assert "/opt/" not in loaded()
    for prefix in "rocm-6.4.3", "rocm/core-7.2", "rocm-7.9.1", "rocm/core-7.10", "rocm-10.0":
        newest = install(node, f"/opt/{prefix}")
        assert loaded() == newest
    install(node, "/opt/rocm-7.11")
    assert loaded() == newest
    assert "rocm-6.4.3" in loaded(ROCM_PATH=f"{node.root}/opt/rocm-6.4.3")


def test_a_new_release_is_noticed(lab):
    node = lab.boot("mi210", standin=StandIn())
    old = install(node, "/opt/rocm-6.4")
    daemon = start_healthy(lab, node, HSA_RUNTIME_LIB="")
    assert daemon.call("query")["runtime"]["path"] == old
    new = install(node, "/opt/rocm-7.2")
    wait_until(lambda: daemon.call("query")["runtime"]["path"] == new)


def test_release_that_lacks_a_library_is_not_passed_over(lab):
    node = lab.boot("mi210", standin=StandIn())
    install(node, "/opt/rocm-6.4")
    path = Path(install(node, "/sw/rocm"))
    daemon = start_healthy(lab, node, HSA_RUNTIME_LIB="", ROCM_PATH=str(path.parents[1]))
    broken = path.with_name("broken")
    broken.write_bytes(path.read_bytes().replace(b"libjansson.so", b"libmissing.so"))
    broken.rename(path)
    [problem] = becomes(daemon, 1, "error runtime_not_found")
    assert str(path) in problem["message"] and "libmissing.so" in problem["message"]
    path.unlink()
    becomes(daemon, 0)


@pytest.mark.parametrize(
    "text, kept, spirv",
    [("other", 1, True), ("COMGR_DISABLE_SPIRV", 1, False), ("other", 0.5, None), ("", 0, None)],
)
def test_comgr_beside_the_runtime_says_whether_it_has_spirv(lab, text, kept, spirv):
    node = lab.boot("mi210", standin=StandIn(minor_version=15))
    runtime = Path(install(node, "/sw/rocm"))
    comgr = runtime.with_name("libamd_comgr.so.3")
    run("cc", "-shared", "-xc", "-", "-o", comgr, input=f'const char text[] = "{text}";')
    os.truncate(comgr, int(comgr.stat().st_size * kept))
    assert probe(node, HSA_RUNTIME_LIB=str(runtime))["runtime"].get("spirv") is spirv


@pytest.mark.parametrize("name", [*NEEDED_TO_START, "HSA_TOOLS_LIB", "HSA_ENABLE_DTIF"])
def test_only_what_a_runtime_needs_to_start_is_kept(lab, name):
    node = lab.boot("mi210", standin=StandIn(needs_variable=name))
    assert probe(node, **{name: "1"})["gpus"][0]["usable"] == (name in NEEDED_TO_START)


def test_what_is_kept_changes_no_answer(lab, runtime):
    node = lab.boot("mi210", runtime)
    plain, changed = probe(node), probe(node, **NEEDED_TO_START)
    assert plain["gpus"][0]["usable"] and changed | {"instance": plain["instance"]} == plain


def test_wsl2(lab):
    standin = StandIn(machine=machines.machine("gfx1100"), needs_variable=DXG_DETECTION)
    bare = Bare(lab.boot("no-gpu", standin=standin))
    (bare.node.root / "dev").mkdir(exist_ok=True)
    (bare.node.root / "dev/dxg").touch()
    assert bare.cli("arch", env={DXG_DETECTION: "1"}).stdout == "gfx1100\n"
    assert len(bare.cli_json("status", env={DXG_DETECTION: "1"})["gpus"]) == 1
    for env in {}, {"HSA_RUNTIME_LIB": "/nonexistent"}:
        advice = bare.cli("query", env=env).stderr
        assert f"{DXG_DETECTION}=1" in advice and "modprobe" not in advice


def test_runtime_that_begins_to_fail_under_wsl2(lab):
    node = lab.boot("no-gpu", standin=StandIn(machine=machines.machine("gfx1100")))
    (node.root / "dev").mkdir(exist_ok=True)
    (node.root / "dev/dxg").touch()
    daemon = start_healthy(lab, node)
    node.standin.failing = ["hsa_init"]
    node.sync()
    daemon.process.send_signal(signal.SIGHUP)
    expected = "error hsa_init_failed", "warning no_gpu"
    becomes(daemon, 1, *expected)
    becomes(restart(lab, daemon), 1, *expected)
