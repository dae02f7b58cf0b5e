"""The stand-ins for ROCm's tools, beside the tools themselves."""

import json
import re
import shutil
import socket
import threading

import pytest

from harness.bare import Bare
from harness.process import SOURCE, run
from harness.rocminfo import parse
from sim.node import RUNTIME_FAILS, built, no_permission, outside_cgroup
from sim.standin import StandIn

LISTS = "amdgpu-arch", "offload-arch", "rocm_agent_enumerator"
TOOLS = *LISTS, "rocminfo"
# The lines that rocminfo has gained since Debian 12's.
NEWER_LINES = re.compile(
    r" *(Runtime Ext Version|Mwaitx|XNACK enabled|DMAbuf Support|VMM Support|Coherent Host Access"
    r"|Memory Properties|Packet Processor uCode|SDMA engine uCode|IOMMU Support|ASIC Revision"
    r"|Alloc Recommended Granule):|.*ROCk module"
)


def stand_in(name, env, *args, **options):
    return run(built(f"compat/{name}"), *args, env=env, **options)


def lines(name, env, *args):
    result = stand_in(name, env, *args)
    assert result.stderr == ""
    return result.stdout.splitlines()


def gpus_of(text):
    return [agent for agent in parse(text)[1] if agent["Device Type"] == "GPU"]


def common_lines(text):
    """Debian 12's rocminfo has no name for the newest flag of a pool either."""
    text = text.replace("EXTENDED FINE GRAINED", "")
    return [line.rstrip() for line in text.splitlines() if not NEWER_LINES.match(line)]


def assert_same_rocminfo(env):
    assert common_lines(stand_in("rocminfo", env).stdout) == common_lines(
        run("rocminfo", env=env).stdout
    )


@pytest.mark.parametrize("machine", ["mi210-x8", "mixed", "gfx90a-cpx", "apu"])
def test_rocminfo_of_each_machine(served, runtime, machine):
    assert_same_rocminfo(served(machine, runtime).env())


@pytest.mark.parametrize(
    "setting",
    [
        "ROCR_VISIBLE_DEVICES=5,1",
        "ROCR_VISIBLE_DEVICES=",
        "HIP_VISIBLE_DEVICES=1",
        "CUDA_VISIBLE_DEVICES=",
        "HSA_XNACK=1",
        "HSA_OVERRIDE_GFX_VERSION=9.0.8",
        "HSA_OVERRIDE_GFX_VERSION=10.3.0",
    ],
)
def test_rocminfo_heeds_the_environment(served, runtime, setting):
    name, value = setting.split("=")
    assert_same_rocminfo(served("mi210-x8", runtime).env(**{name: value}))


def test_rocminfo_in_a_device_cgroup(served, runtime):
    daemon = served("mi210-x8", runtime)
    faults = outside_cgroup(*daemon.node.gpus[:3], daemon.node.gpus[5])
    assert_same_rocminfo(daemon.env(faults))
    assert_same_rocminfo(daemon.env(faults, ROCR_VISIBLE_DEVICES="2"))


def test_without_a_daemon(lab, runtime):
    bare = Bare(lab.boot("mi210-x8", runtime))
    faults = outside_cgroup(*bare.node.gpus[:3], bare.node.gpus[5])
    for env, count in (bare.env(), 8), (bare.env(faults, ROCR_VISIBLE_DEVICES="2,0"), 2):
        assert_same_rocminfo(env)
        assert len(gpus_of("\n".join(lines("rocminfo", env)))) == count
        for tool in LISTS:
            assert lines(tool, env) == ["gfx90a"] * count


def test_the_runtimes_own_warnings_stay_off_stderr(lab):
    env = Bare(lab.boot("mixed")).env()
    assert run("rocminfo", env=env).stderr
    assert lines("amdgpu-arch", env) == ["gfx906", "gfx1032"]


def answer_once(listener, result):
    connection, _ = listener.accept()
    with connection, connection.makefile() as requests:
        reply = {"jsonrpc": "2.0", "id": json.loads(requests.readline())["id"], "result": result}
        connection.sendall(json.dumps(reply, separators=(",", ":")).encode() + b"\n")


def test_rocminfo_has_the_bytes_of_rocm_7_2(lab):
    """The file has the inventory and rocminfo's output, from ROCm 7.2.4 on this simulated node."""
    recorded = json.loads((SOURCE / "tests/saved/rocminfo-7.2.json").read_text())
    path = str(lab.folder() / "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        answer = listener, recorded["inventory"]
        threading.Thread(target=answer_once, args=answer, daemon=True).start()
        env = lab.boot(recorded["machine"]).env(GPUINFO_SOCKET=path)
        assert lines("rocminfo", env) == recorded["rocminfo"]


def test_enumerator_beside_the_original(served, runtime):
    """Since ROCm 7 it no longer starts its list with gfx000, which its callers drop."""
    env = served("mi210-x8", runtime).env()
    for args in [], ["-t", "GPU"], ["-name"]:
        theirs = run("rocm_agent_enumerator", *args, env=env).stdout.split()
        ours = lines("rocm_agent_enumerator", env, *args)
        assert len(ours) == 8 and ours == [name for name in theirs if name != "gfx000"]


@pytest.mark.parametrize("tool", LISTS)
def test_lists_are_the_callers_view(served, tool):
    daemon = served("gfx906,gfx908,gfx90a,gfx1030")
    assert lines(tool, daemon.env()) == ["gfx906", "gfx908", "gfx90a", "gfx1030"]
    masks = {"ROCR_VISIBLE_DEVICES": "3,2,0", "HIP_VISIBLE_DEVICES": "2,0"}
    assert lines(tool, daemon.env(**masks)) == ["gfx906", "gfx1030"]
    assert lines(tool, daemon.env(outside_cgroup(*daemon.node.gpus[1:]))) == ["gfx906"]
    assert lines(tool, daemon.env(HSA_OVERRIDE_GFX_VERSION="9.0.0")) == ["gfx900"] * 4


def test_generic_isas_follow_the_environment(lab):
    daemon = lab.start(lab.boot("gfx942:sramecc+", standin=StandIn(minor_version=18)))

    def names(**variables):
        return " ".join(lines("rocm_agent_enumerator", daemon.env(**variables), "-name"))

    assert names() == "gfx942:sramecc+:xnack- gfx9-4-generic:sramecc+:xnack-"
    assert names(HSA_XNACK="1") == "gfx942:sramecc+:xnack+ gfx9-4-generic:sramecc+:xnack+"


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n\n"])
def test_target_list(served, tmp_path, ending):
    path = tmp_path / "target.lst"
    path.write_text(ending.join(["gfx942:xnack-", "#gfx906", "gfx11-generic", "gfx90A"]))
    no_daemon = served("mi210").env(ROCM_TARGET_LST=str(path), GPUINFO_SOCKET=str(tmp_path / "x"))
    assert lines("rocm_agent_enumerator", no_daemon) == ["gfx942", "gfx11-generic", "gfx90a"]
    path.write_text("#gfx906" + ending)
    assert lines("rocm_agent_enumerator", served("mi210").env(ROCM_TARGET_LST=str(path))) == [
        "gfx90a"
    ]


@pytest.mark.parametrize("tool", ["amdgpu-arch", "offload-arch"])
def test_options_of_llvm(served, tool):
    env = served("mi210").env()
    for args in ["--only=amdgpu"], ["-only", "all"], ["--verbose"]:
        assert lines(tool, env, *args) == ["gfx90a"]
    for args in ["-h"], ["--help"], ["--version"]:
        assert "gpuinfo" in stand_in(tool, env, *args).stdout
    for wrong in "--only=nvptx", "--nonsense", "nonsense":
        result = stand_in(tool, env, wrong, status=1)
        assert result.stdout == "" and wrong.split("=")[-1] in result.stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_no_gpu(served, tool):
    """Only the enumerator's callers take an empty list for an answer."""
    status = 0 if tool == "rocm_agent_enumerator" else 1
    node = served("mi210-x8")
    for env, cause in [
        (served("no-gpu").env(), "driver is not loaded"),
        (node.env(no_permission("/dev/kfd")), "/dev/kfd"),
        (node.env(no_permission("/dev/dri/renderD130")), "renderD130"),
        (node.env(HSA_OVERRIDE_GFX_VERSION="gfx1030"), "takes the form"),
    ]:
        result = stand_in(tool, env, status=status)
        assert result.stdout == "" and cause in result.stderr


def test_gpus_that_are_not_known_are_a_failure(lab):
    daemon = lab.start("mi210", faults=[RUNTIME_FAILS])
    for tool, *args in [*([tool] for tool in TOOLS), ["rocm_agent_enumerator", "-name"]]:
        result = stand_in(tool, daemon.env(), *args, status=1)
        assert result.stdout == "" and "hsa_init failed" in result.stderr


def test_host_without_rocm_has_what_callers_parse(lab):
    daemon = lab.start("mi300x-spx", HSA_RUNTIME_LIB="/no/such/library.so")
    gpus = gpus_of("\n".join(lines("rocminfo", daemon.env())))
    assert [(gpu["Name"], gpu["Compute Unit"], gpu["Wavefront Size"]) for gpu in gpus] == [
        ("gfx942", "304", "64(0x40)")
    ] * 8
    assert "Shader Engines" not in gpus[0], "what is not known is not called 0"
    assert lines("rocm_agent_enumerator", daemon.env(), "-name")[0] == "gfx942:sramecc+:xnack-"


def test_a_product_name_stays_text(lab):
    node = lab.boot("mi210")
    node.set_product_name(0, b"Card\x1b[2J\nAgent 9")
    output = lines("rocminfo", lab.start(node).env())
    assert "\x1b" not in "".join(output[1:]) and not any(s.startswith("Agent 9") for s in output)


@pytest.mark.skipif(not shutil.which("clang-19"), reason="needs clang-19")
def test_clang_finds_the_native_targets(served):
    env = served("gfx906,gfx1030,gfx90a").env(ROCR_VISIBLE_DEVICES="1,2")
    command = "clang-19 -### -xhip -nogpulib -nogpuinc --offload-arch=native -c /dev/null".split()
    plan = run(*command, "-B", built("compat"), env=env).stderr
    assert set(re.findall(r'"-target-cpu" "(gfx\w+)"', plan)) == {"gfx1030", "gfx90a"}
