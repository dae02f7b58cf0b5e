"""The CDI spec. tests/integration/test_containers.py gives it to podman."""

import json

from harness.process import cli
from harness.rocminfo import gpu_agents
from sim.node import outside_cgroup


def devices(spec):
    """The render nodes of each device, by its name."""
    named = {
        device["name"]: [node["path"] for node in device["containerEdits"]["deviceNodes"]]
        for device in json.loads(spec)["devices"]
    }
    assert len(named) == len(json.loads(spec)["devices"])
    return named


def export_changed(daemon, *changes, **options):
    """Export the daemon's inventory, with members of its first GPUs changed."""
    inventory = daemon.call("query")
    for gpu, change in zip(inventory["gpus"], changes):
        gpu |= change
    return cli("export", "cdi", "--from", "-", input=json.dumps(inventory), **options)


def test_names_are_the_runtimes(served, runtime):
    daemon = served("mi210-x8", runtime)
    text = daemon.cli("export", "cdi", env={"ROCR_VISIBLE_DEVICES": "1"}).stdout
    spec, named = json.loads(text), devices(text)
    assert (spec["cdiVersion"], spec["kind"]) == ("0.5.0", "amd.com/gpu")
    assert spec["containerEdits"]["deviceNodes"] == [{"path": "/dev/kfd", "permissions": "rw"}]
    assert len(named) == 17 and len(named["all"]) == 8
    for index, agent in enumerate(gpu_agents(daemon.env())):
        assert named[str(index)] == named[agent["Uuid"]] == [named["all"][index]]
    others = [gpu for gpu in daemon.node.gpus if gpu.render_node not in named["2"]]
    (given,) = gpu_agents(daemon.env(outside_cgroup(*others)))
    assert named[given["Uuid"]] == named["2"]


def test_partitions(served):
    daemon = served("gfx90a-cpx")
    named, gpus = devices(daemon.cli("export", "cdi").stdout), daemon.node.gpus
    assert [named[str(index)] for index in range(63)] == [[gpu.render_node] for gpu in gpus]
    assert named[gpus[8].card.uuid] == [gpu.render_node for gpu in gpus[8:16]]
    own_uuids = export_changed(daemon, {"uuid": "GPU-0a"}, {"uuid": "GPU-0b"}).stdout
    assert devices(own_uuids)["GPU-0b"] == [gpus[1].render_node]


def test_gpus_that_only_the_containers_rocm_knows(lab, served):
    named = devices(served("mixed").cli("export", "cdi").stdout)
    assert named["all"] == [gpu.render_node for gpu in served("mixed").node.gpus]
    driver_only = lab.start("mi300x-spx", HSA_RUNTIME_LIB="/no/such/library.so")
    assert len(devices(driver_only.cli("export", "cdi").stdout)) == 17


def test_uuids_that_are_no_names(served):
    uuids = "GPU-0a", "GPU-0a", "all", "GPU-1/=2", "GPU-"
    result = export_changed(served("mi210-x8"), *({"uuid": uuid} for uuid in uuids))
    named = devices(result.stdout)
    assert len(named) == 8 + 1 + 3 and len(named["all"]) == 8


def test_missing_render_node_keeps_the_others_indices(lab):
    node = lab.boot("mi210-x8")
    (node.root / "dev/dri/renderD130").unlink()
    result = lab.start(node).cli("export", "cdi")
    named = devices(result.stdout)
    assert "2" not in named and named["3"] == ["/dev/dri/renderD131"] and len(named["all"]) == 7
    assert "GPU 2 is left out" in result.stderr


def test_no_gpu(served):
    result = served("no-gpu").cli("export", "cdi", status=1)
    assert result.stdout == "" and "no GPU" in result.stderr
