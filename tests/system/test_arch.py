"""The arch command lists just the GPUs that the runtime would give the same caller."""

import errno
import random

import pytest

from harness.process import run
from harness.rocminfo import gpu_agents
from sim.node import Fault, no_permission, outside_cgroup

# Every GPU has a target of its own, so that a wrong choice or order shows. No runtime at
# hand knows the third.
DISTINCT = "gfx900,gfx906:sramecc+,gfx950:sramecc+,gfx908,gfx90a:sramecc+,gfx1030"
# All can choose XNACK. Only the SRAM ECC modes tell them apart.
INSTINCTS = "gfx90a:sramecc+,gfx90a,gfx90a,gfx90a:sramecc+"


def check(daemon, env, faults=None):
    agents = gpu_agents(daemon.node.env(faults, **env))
    expected = [agent["ISA Info"]["ISA 1"]["Name"].partition("--")[2] for agent in agents]
    result = daemon.cli("arch", "--features", env=env, faults=faults, status=None)
    context = f"{env} {[str(fault) for fault in faults or []]}: {result.stderr}"
    assert result.stdout.split() == expected, context
    assert (result.returncode == 0) == bool(expected), context
    assert expected or result.stderr, "an empty answer needs a reason"


def test_prints_what_amdgpu_arch_prints(served, runtime):
    daemon = served(DISTINCT, runtime)
    assert daemon.cli("arch").stdout == run("amdgpu-arch-19", env=daemon.env()).stdout


def test_unique_and_features(served):
    daemon = served("mi210-x8")
    assert daemon.cli("arch").stdout == "gfx90a\n" * 8
    assert daemon.cli("arch", "--unique").stdout == "gfx90a\n"
    assert daemon.cli("arch", "--unique", "--features").stdout == "gfx90a:sramecc+:xnack-\n"


# fmt: off
MASKS = [
    "0", "2", "3", "5,0", "4,2,1", "", " ", "6", "0,6,1", "1,1,0", "0,-1,1", "0,x,1", "0,,1",
    " 1 , 0 ", "1,0,", ",1", "0 1", "0;1", "+1", "01", "010", "0x3", "1x", "1.0", "-0",
    "4294967296", "4294967297", "99999999999999999999", "0,1,2,3,4,5,0", "all", "GPU-", "GPU-XX",
    "{u[4]}", "{u[5]},{u[0]}", "{u[3]:.10},1", "1,{u[1]},0", "{u[2]},0", "{u[0]}0", "{u[1]:.5}",
    "0,GPU-0123456789abcdef,1", "{upper}", "{lower}", "{u[4]} ,0",
]
# fmt: on


@pytest.mark.parametrize("mask", MASKS)
def test_rocr_mask(served, runtime, mask):
    daemon = served(DISTINCT, runtime)
    uuids = [gpu.card.uuid for gpu in daemon.node.gpus]
    mask = mask.format(u=uuids, upper=uuids[3].upper(), lower=uuids[3].lower())
    check(daemon, {"ROCR_VISIBLE_DEVICES": mask})


def test_uuid_shared_by_partitions(served, runtime):
    daemon = served("gfx90a-cpx", runtime)
    check(daemon, {"ROCR_VISIBLE_DEVICES": f"62,{daemon.node.gpus[8].card.uuid},0"})


@pytest.mark.parametrize("machine", [DISTINCT, INSTINCTS])
@pytest.mark.parametrize("value", ["1", "0", "", "2", "on", "01", " 1"])
def test_xnack(served, runtime, machine, value):
    check(served(machine, runtime), {"HSA_XNACK": value})


def test_xnack_depends_on_the_cgroup_and_not_on_the_mask(served, runtime):
    daemon = served(DISTINCT, runtime)
    others = [gpu for gpu in daemon.node.gpus if gpu.card.product.gfx != "gfx90a"]
    check(daemon, {"HSA_XNACK": "1"}, outside_cgroup(*others))
    check(daemon, {"HSA_XNACK": "1", "ROCR_VISIBLE_DEVICES": "4"})


# fmt: off
OVERRIDES = [
    "10.3.0", "9.0.10", "9.0.6", "9.0.0", "10.1.0", "11.0.0", "9.4.2", "9.9.9", "", "10.3",
    "10.3.0.1", "10.3.0 ", " 10.3.0", "gfx1030", "9.0.a", "64.0.0", "010.03.00",
]
# fmt: on


@pytest.mark.parametrize("version", OVERRIDES)
def test_override(served, runtime, version):
    check(served(DISTINCT, runtime), {"HSA_OVERRIDE_GFX_VERSION": version})


def test_override_of_one_node(served):
    daemon = served(DISTINCT, "6.3.3")
    check(daemon, {"HSA_OVERRIDE_GFX_VERSION_3": "9.0.8"})
    check(daemon, {"HSA_OVERRIDE_GFX_VERSION_1": "9.0.8", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"})


def test_cgroup_renumbers(served, runtime):
    daemon = served(DISTINCT, runtime)
    faults = outside_cgroup(daemon.node.gpus[1])
    check(daemon, {}, faults)
    check(daemon, {"ROCR_VISIBLE_DEVICES": "2,0"}, faults)
    check(daemon, {}, outside_cgroup(*daemon.node.gpus))


def test_container_without_a_render_node(served, runtime):
    missing = [Fault("open", errno.ENOENT, "/dev/dri/renderD129")]
    check(served(DISTINCT, runtime), {"ROCR_VISIBLE_DEVICES": "2,0"}, missing)


@pytest.mark.parametrize("device", ["/dev/kfd", "/dev/dri/renderD129"])
def test_no_permission(served, runtime, device):
    daemon = served(DISTINCT, runtime)
    check(daemon, {}, no_permission(device))
    assert device in daemon.cli("arch", faults=no_permission(device), status=None).stderr


@pytest.mark.parametrize(
    "env, expected",
    [
        ({"HIP_VISIBLE_DEVICES": "2,0"}, "gfx908 gfx900"),
        ({"CUDA_VISIBLE_DEVICES": "4"}, "gfx1030"),
        ({"HIP_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "0"}, "gfx906"),
        ({"HIP_VISIBLE_DEVICES": "1,9,0"}, "gfx906"),
        ({"ROCR_VISIBLE_DEVICES": "5,4", "HIP_VISIBLE_DEVICES": "1"}, "gfx90a"),
    ],
)
def test_hip_mask_counts_what_the_runtime_leaves(served, env, expected):
    assert served(DISTINCT).cli("arch", env=env).stdout.split() == expected.split()


def test_hip_mask_goes_by_the_release(served):
    daemon = served(DISTINCT)
    uuid = {"HIP_VISIBLE_DEVICES": daemon.node.gpus[1].card.uuid}
    assert daemon.cli("arch", "--rocm=6.2", env=uuid).stdout == "gfx906\n"
    assert not daemon.cli("arch", "--rocm=6.2", env={"HIP_VISIBLE_DEVICES": ""}, status=1).stdout


def test_a_named_release_hides_the_gpus_that_it_does_not_know(served):
    result = served("gfx942:sramecc+").cli("arch", "--rocm=5.2", status=1)
    assert not result.stdout and "ROCm 5.2 does not know gfx942" in result.stderr
    daemon = served(DISTINCT)
    for release, third in ("6.3", "gfx908"), ("6.4", "gfx908"), ("7.0", "gfx950"):
        assert daemon.cli("arch", "--rocm", release).stdout.split()[2] == third
        masked = daemon.cli("arch", "--rocm", release, env={"HIP_VISIBLE_DEVICES": "2"})
        assert masked.stdout.split() == [third]


def test_ignore_env_and_from_answer_for_the_node(served):
    daemon = served(DISTINCT)
    whole, saved = daemon.cli("arch").stdout, daemon.cli("query", "--json").stdout
    caller = {
        "env": {"ROCR_VISIBLE_DEVICES": "1", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"},
        "faults": outside_cgroup(daemon.node.gpus[0]),
    }
    assert daemon.cli("arch", "--ignore-env", **caller).stdout == whole
    assert daemon.cli("arch", "--from", "-", input=saved, **caller).stdout == whole


def test_json_gives_both_indices(served):
    gpus = served(DISTINCT).cli_json("arch", env={"ROCR_VISIBLE_DEVICES": "4,1"})["gpus"]
    assert [(gpu["index"], gpu["visible_index"]) for gpu in gpus] == [(4, 0), (1, 1)]


def random_token(rng, gpus):
    uuid = rng.choice(gpus).card.uuid
    kinds = [str(rng.randrange(len(gpus))), uuid[: rng.randint(5, 20)], rng.choice(["x", "-1"])]
    return rng.choices(kinds, [8, 4, 1])[0]


@pytest.mark.parametrize("machine", [DISTINCT, INSTINCTS])
@pytest.mark.parametrize("seed", range(20))
def test_random_caller(served, runtime, machine, seed):
    rng, daemon = random.Random(seed), served(machine, runtime)
    gpus = daemon.node.gpus
    settings = {
        "ROCR_VISIBLE_DEVICES": ",".join(random_token(rng, gpus) for _ in range(rng.randint(1, 4))),
        "HSA_XNACK": rng.choice("011"),
        "HSA_OVERRIDE_GFX_VERSION": rng.choice(["9.0.8", "9.0.10", "10.3.0"]),
    }
    env = {name: value for name, value in settings.items() if rng.random() < 0.55}
    check(daemon, env, outside_cgroup(*rng.sample(gpus, rng.randrange(len(gpus)))))
