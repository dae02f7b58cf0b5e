"""Target matching. test_loader.py holds the same rules against the runtime's own loader."""

from dataclasses import replace
import json

import pytest

from harness.process import cli
from harness.rpc import RpcError
from sim.hardware import Machine
from sim.machines import MI210, cards
from sim.standin import StandIn

STATUS = {"yes": 0, "no": 1, "unknown": 3}


def match(daemon, *args, verdict, **options):
    (host,) = daemon.cli_json("match", *args, status=STATUS[verdict], **options)["hosts"]
    assert host["verdict"] == verdict
    return host["gpus"]


@pytest.mark.parametrize(
    "machine, args, verdict, chosen",
    [
        ("mi210", "gfx942 gfx90a:xnack+ gfx90a:sramecc+ gfx90a", "yes", "gfx90a:sramecc+"),
        ("mi210", "gfx90a gfx90a:sramecc+:xnack-", "yes", "gfx90a"),
        ("mi210", "gfx90a:sramecc-", "no", None),
        ("mi210", "amdgcn-amd-amdpal--gfx90a", "no", None),
        ("mi210", "--rocm 7 gfx9-generic gfx9-4-generic", "no", None),
        ("mi210", "--rocm 6.3 amdgcnspirv", "no", None),
        ("mi210", "--rocm 6.4 amdgcnspirv", "unknown", "amdgcnspirv"),
        ("mi210", "--rocm 4.2 gfx90a", "no", None),
        ("gfx1031", "gfx1030", "no", None),
        ("gfx1031", "gfx10-3-generic", "no", None),
        ("gfx1031", "--rocm 6.4 amdgcnspirv gfx10-3-generic", "yes", "gfx10-3-generic"),
        ("gfx1031", "--rocm 6.4 gfx10-3-generic gfx1031", "yes", "gfx1031"),
        ("gfx1031", "--override 10.3.0 gfx1030", "yes", "gfx1030"),
        ("gfx906:sramecc+", "--rocm 7 gfx9-generic", "unknown", "gfx9-generic"),
        ("gfx906:sramecc+", "--rocm 6.4 gfx9-generic", "yes", "gfx9-generic"),
        ("gfx906:sramecc+", "--rocm 7.2 gfx9-generic", "no", None),
        # The node's runtime knows none of these.
        ("gfx940:sramecc+", "--rocm 6.3 gfx940", "yes", "gfx940"),
        ("gfx940:sramecc+", "--rocm 6.4 gfx940", "no", None),
        ("gfx950:sramecc+", "--rocm 6.4 gfx950", "no", None),
        ("gfx1152", "--rocm 6.4 gfx11-generic", "no", None),
        ("gfx1152", "--rocm 7.2 gfx11-generic", "yes", "gfx11-generic"),
        ("gfx942:sramecc+", "--rocm 6.3 gfx942:sramecc+:xnack-", "yes", "gfx942:sramecc+:xnack-"),
        ("gfx1400", "--rocm 9 gfx1400", "unknown", "gfx1400"),
    ],
)
def test_stock_rule(served, machine, args, verdict, chosen):
    (gpu,) = match(served(machine), *args.split(), verdict=verdict)
    assert (gpu["verdict"], gpu.get("target_id")) == (verdict, chosen)
    assert "score" not in gpu


@pytest.mark.parametrize(
    "machine, targets, chosen, score",
    [
        ("gfx1031", "gfx1030 gfx1032", "gfx1030", 4),
        ("gfx1031", "gfx1030 gfx1031", "gfx1031", 16),
        ("gfx1012", "gfx1011 gfx1010:xnack-", "gfx1010:xnack-", 6),
        ("gfx906:sramecc+", "gfx900:xnack+ gfx90c", "gfx90c", 4),
        ("gfx906:sramecc+", "gfx900:xnack- gfx906", "gfx906", 8),
        ("mi210", "gfx90a gfx90a:sramecc+", "gfx90a:sramecc+", 9),
        ("mi210", "gfx90a:sramecc+ gfx90a:xnack-", "gfx90a:xnack-", 10),
        ("gfx900", "gfx906 gfx904", None, None),
        ("gfx1010", "gfx1012", None, None),
    ],
)
def test_relaxed_rule(served, machine, targets, chosen, score):
    verdict = "yes" if chosen else "no"
    (gpu,) = match(served(machine), "--policy", "relaxed", targets, verdict=verdict)
    assert (gpu.get("target_id"), gpu.get("score")) == (chosen, score)


@pytest.mark.parametrize(
    "machine, targets, env, said, unsaid",
    [
        ("mi210", "gfx942", {}, "--offload-arch=gfx90a", "HSA_"),
        ("mi210", "gfx90a:xnack+", {}, "runs with HSA_XNACK=1", "OVERRIDE"),
        ("mi210", "gfx90a:xnack-", {"HSA_XNACK": "1"}, "runs with HSA_XNACK=0", "OVERRIDE"),
        ("mi210", "gfx90a:sramecc-:xnack+", {}, "=gfx90a:sramecc+:xnack-", "HSA_XNACK"),
        ("gfx908:sramecc+", "gfx908:xnack+", {}, "--offload-arch=gfx908:xnack-", "HSA_XNACK"),
        ("gfx1031", "gfx1030", {}, "HSA_OVERRIDE_GFX_VERSION=10.3.0", "HSA_XNACK"),
        ("gfx1031", "gfx1036", {}, "--offload-arch=gfx1031", "OVERRIDE"),
        ("gfx1031", "gfx10-3-generic", {}, "needs ROCm 6.4", "OVERRIDE"),
        ("mi210", "gfx90a", {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, "is the cause", "rebuild"),
        ("gfx1103", "--rocm=6.3 gfx1100", {}, "GFX_VERSION=11.0.0 (unofficial", "VISIBLE"),
        ("gfx1100", "--rocm=6.3 gfx1151", {}, "--offload-arch=gfx1100", "OVERRIDE"),
        ("gfx1103", "--rocm=6.3 gfx1030", {}, "--offload-arch=gfx1103", "OVERRIDE"),
        ("gfx1153", "--rocm=6.4 gfx11-generic", {}, "needs ROCm 7.0 or later", "OVERRIDE"),
        ("gfx941:sramecc+", "--rocm=7.2 gfx941", {}, "needs ROCm 6.3 or earlier", "rebuild"),
    ],
)
def test_a_no_comes_with_its_cure(served, machine, targets, env, said, unsaid):
    (gpu,) = match(served(machine), *targets.split(), verdict="no", env=env)
    assert said in gpu["reason"] and unsaid not in gpu["reason"]


@pytest.mark.parametrize(
    "machine, override, target, verdict, words",
    [
        ("gfx1103", "10.3.0", "gfx1030", "no", "cannot run"),
        ("gfx1201", "10.3.0", "gfx10-3-generic", "no", "cannot run"),
        ("gfx1010", "10.3.0", "gfx1030", "no", "cannot run"),
        ("gfx90a:sramecc+", "9.0.8", "gfx908", "no", "cannot run"),
        ("gfx1103", "11.0.0", "gfx1100", "unknown", "unofficial"),
        ("gfx1103", "11.0.0", "gfx11-generic", "yes", "generic family"),
        ("gfx900", "9.0.6", "gfx906", "unknown", "instructions that a gfx900 lacks"),
        ("gfx90c", "9.0.0", "gfx900", "yes", "it is a gfx90c"),
    ],
)
def test_override_must_suit_the_real_gpu(served, machine, override, target, verdict, words):
    (gpu,) = match(served(machine), "--rocm=6.4", "--override", override, target, verdict=verdict)
    assert words in gpu["reason"]


def test_advice_to_override_spares_the_other_gpus(served):
    """The node's runtime does not know the gfx1201, which the override would wake."""
    daemon = served("gfx1201,gfx1032,gfx1030")
    advice = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "ROCR_VISIBLE_DEVICES": "1,2"}
    words = " and ".join(f"{name}={value}" for name, value in advice.items())
    assert words in match(daemon, "gfx1030", verdict="no")[0]["reason"]
    assert len(match(daemon, "gfx1030", verdict="yes", env=advice)) == 2
    gpus = match(daemon, "gfx1030", verdict="no", env={"ROCR_VISIBLE_DEVICES": "1,2"})
    assert "=10.3.0" in gpus[0]["reason"] and "VISIBLE" not in gpus[0]["reason"]
    (gpu,) = match(daemon, "gfx1030", verdict="no", env={"HIP_VISIBLE_DEVICES": "0"})
    assert "ROCR_VISIBLE_DEVICES=1 as the only mask" in gpu["reason"]


def test_no_xnack_on_a_virtual_function(lab):
    daemon = lab.start(lab.boot(Machine(cards(replace(MI210, device_id=0x7410), "03"))))
    assert "HSA_XNACK" not in match(daemon, "gfx90a:xnack+", verdict="no")[0]["reason"]
    match(daemon, "gfx90a:xnack+", verdict="no", env={"HSA_XNACK": "1"})


def test_follows_what_a_newer_runtime_reports(lab):
    daemon = lab.start(lab.boot("gfx942:sramecc+,gfx1400", standin=StandIn(minor_version=18)))
    gpus = match(daemon, "gfx9-4-generic;gfx1400", verdict="yes")
    assert [gpu["target_id"] for gpu in gpus] == ["gfx9-4-generic", "gfx1400"]


def test_a_job_with_its_own_runtime_needs_none_on_the_node(lab):
    daemon = lab.start("mi210", HSA_RUNTIME_LIB="/nonexistent")
    assert "cannot load" in daemon.cli("match", "gfx90a", status=3).stderr
    assert match(daemon, "--rocm", "6.4", "gfx90a:xnack-", verdict="yes")
    assert daemon.cli("arch", "--features").stdout == "gfx90a:sramecc+:xnack-\n"


@pytest.mark.parametrize(
    "typed",
    [
        "gfx942,gfx90a",
        "GFX942; GFX90A;",
        '\ufeff"gfx942"\r\n\r\n"gfx90a"\r\n',
        "['gfx942', 'gfx90a']",
        "('gfx942', 'gfx90a')",
        "TensileLibrary_lazy_gfx942.dat.zlib library/TensileLibrary_lazy_gfx90a.dat",
    ],
)
def test_lists_as_people_have_them(served, typed):
    daemon = served("mi210")
    assert daemon.cli("match", typed).stdout == daemon.cli("match", "gfx942", "gfx90a").stdout


@pytest.mark.parametrize(
    "args", ["", "gfx90a:xnack", "sm_90", "gfx90a --rocm x", "gfx90a --policy x"]
)
def test_mistake_is_a_usage_error_even_without_a_daemon(args):
    assert cli("match", "--socket", "/nonexistent", *args.split(), status=2).stderr


def test_no_gpu_in_view_is_a_no(served):
    result = served("mi210").cli("match", "gfx90a", env={"ROCR_VISIBLE_DEVICES": ""}, status=1)
    assert "ROCR_VISIBLE_DEVICES='' selects no GPU" in result.stderr


def test_method(served):
    daemon = served("mi210")
    result = daemon.call("match", targets=["gfx90a:xnack+"], xnack=True)
    assert result["verdict"] == "yes" and "visible_index" not in result["gpus"][0]
    assert result["runtime"] == {"source": "node", "policy": "stock", "rocm_release": "5.2"}
    with pytest.raises(RpcError, match="not a target ID"):
        daemon.call("match", targets=["gfx90a:"])


def test_saved_inventory_gives_the_same_answer(served):
    daemon = served("mixed")
    args = "match", "gfx1030", "gfx906", "--json"
    saved = daemon.cli("query", "--json").stdout
    live = daemon.cli(*args, "--ignore-env", status=1).stdout
    assert json.loads(cli(*args, "--from", "-", input=saved, status=1).stdout) == json.loads(live)
