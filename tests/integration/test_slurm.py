"""The real Slurm on exported configuration, and the real runtime inside its jobs."""

import json
import re

import pytest
from slurm_cluster import NODE, Cluster

from harness import docs, rocminfo
from harness.process import wait_until
from sim import machines
from sim.hardware import Machine
from sim.node import outside_cgroup

GPUS = "GresTypes=gpu\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
HEALTH = "HealthCheckProgram=/usr/local/bin/gpuinfo-slurm-health\nHealthCheckInterval=1\n"
A_B_A = "gfx90a,gfx1030,gfx90a"


def node_line(cluster, gres):
    cpus = cluster.sh("slurmd -C").stdout.splitlines()[0]
    return f"{cpus} {gres}"


def bring_up(lab, node, options="", settings=""):
    cluster = Cluster(lab, lab.start(node, "--settle", "0.2"))
    cluster.sh(f"gpuinfo-cli export slurm-gres {options} --output /etc/slurm/gres.conf")
    gres = cluster.sh(f"gpuinfo-cli export slurm-node {options}").stdout
    cluster.start(GPUS + settings + node_line(cluster, gres))
    assert cluster.complaints() == []
    return cluster


def slurms_files(cluster):
    """The device behind each of Slurm's numbers, as slurmd itself has them."""
    return re.findall(r"File=(\S+)", cluster.sh("slurmd -G").stderr)


def render_nodes(node, agents):
    """A partition shares its card's UUID, but not its BDFID."""
    by_location = {str(gpu.location_id): gpu.render_node for gpu in node.gpus}
    return [by_location[agent["BDFID"]] for agent in agents if agent["Device Type"] == "GPU"]


def run_job(cluster, request):
    """The devices that Slurm gave, and those that the runtime then showed."""
    job = "sh -c 'echo $SLURM_STEP_GPUS ${CUDA_VISIBLE_DEVICES+set}; rocminfo'"
    numbers, _, report = cluster.sh(f"srun {request} {job}").stdout.partition("\n")
    files = slurms_files(cluster)
    given = [files[int(number)] for number in numbers.split(",")]
    return given, render_nodes(cluster.daemon.node, rocminfo.parse(report)[1])


def occupy(cluster, gres):
    job = cluster.sh(f"salloc --no-shell --gres={gres}")
    assert "Granted" in job.stderr


def test_partitioned_mi300x_from_the_guide(lab):
    node = lab.boot("mi300x-cpx", "6.3.3")
    cluster = Cluster(lab, lab.start(node, "--settle", "0.2"))
    docs.replay(docs.example("slurm.md", "--cores socket --output"), cluster.sh)
    health = docs.example("slurm.md", "HealthCheckProgram")
    health = health.replace("/usr/bin", "/usr/local/bin").replace("=300", "=1")
    cluster.start(docs.example("slurm.md", "GresTypes") + health)
    assert cluster.complaints() == []
    assert cluster.field("Gres") == "gpu:gfx942:63(S:0-1)"
    docs.replay(docs.example("slurm.md", "$ srun"), cluster.sh)

    occupy(cluster, "gpu:gfx942:11")
    given, seen = run_job(cluster, "--gres=gpu:gfx942:9")
    assert len(given) == 9 and seen == given

    for card in range(8):
        node.repartition(card, "SPX")
    wait_until(lambda: "stale_gres: Slurm has 63 GPUs, the node 8" in cluster.field("Reason"))


def test_job_by_type_and_feature_then_drain_and_resume(lab):
    node = lab.boot("mi210-x8")
    cluster = bring_up(lab, node, "--cores socket", HEALTH)
    occupy(cluster, "gpu:1")
    given, seen = run_job(cluster, "--gres=gpu:gfx90a:3 --constraint='vram_64g&xgmi'")
    assert len(given) == 3 and seen == given
    refused = cluster.sh("srun --gres=gpu:1 --constraint=gfx942 true", status=1)
    assert "Invalid feature" in refused.stderr

    card = node.remove_card(3)
    wait_until(lambda: "DRAIN" in cluster.field("State"))
    assert cluster.field("Reason").startswith(f"gpuinfo: gpu_lost: the GPU at {card.address}")
    node.restore_card(card)
    wait_until(lambda: "DRAIN" not in cluster.field("State"))

    cluster.sh(f"scontrol update NodeName={NODE} State=DRAIN Reason='new fans'")
    cluster.sh(f"env -i SLURMD_NODENAME={NODE} /usr/local/bin/gpuinfo-slurm-health")
    assert "DRAIN" in cluster.field("State") and cluster.field("Reason").startswith("new fans")


def test_cores_are_those_beside_the_gpu(lab):
    """The kernel lists the second socket as 8-15,24-31, and Slurm its threads as 16-31."""
    cluster = bring_up(lab, lab.boot("mi210-x8"), "--cores socket")
    job = "--gres=gpu:4 --gres-flags=enforce-binding"
    for _ in range(2):
        cluster.sh(f"salloc --no-shell {job}")
    found = re.findall(r"CPU_IDs=(\d+).*IDX:([\d-]+)", cluster.sh("scontrol -d show job").stdout)
    assert {(int(cpu) // 16, gpus) for cpu, gpus in found} == {(0, "0-3"), (1, "4-7")}


def test_links_keep_a_job_inside_one_hive(lab):
    cards = machines.cards(machines.MI210, "01 02 03 04")
    for position, card in enumerate(cards):
        card.hive = 1 + position % 2
    cluster = bring_up(lab, lab.boot(Machine(cards)))
    given, seen = run_job(cluster, "--gres=gpu:2")
    assert seen == given == ["/dev/dri/renderD128", "/dev/dri/renderD130"]


def test_each_type_of_a_mixed_node_with_an_unusable_gpu_last(lab):
    node = lab.boot("gfx90a,gfx90a,gfx1030,gfx906,gfx1201")
    cluster = bring_up(lab, node)
    for gres, positions in {"gfx90a:2": [0, 1], "gfx1030:1": [2], "gfx906:1": [3]}.items():
        given, seen = run_job(cluster, f"--gres=gpu:{gres}")
        assert seen == given == [node.gpus[position].render_node for position in positions]


def test_partitions_beside_whole_gpus(lab):
    node = lab.boot(Machine(machines.cards(machines.MI300X_AS_GFX90A, "05 26 46")))
    node.repartition(0, "CPX")
    cluster = bring_up(lab, node)
    for gres, minors in {"gfx90a:2": [136, 144], "gfx90a_cpx:1": [128]}.items():
        given, seen = run_job(cluster, f"--gres=gpu:{gres}")
        assert seen == given == [f"/dev/dri/renderD{minor}" for minor in minors]


def test_an_unsupported_gpu_in_between_keeps_its_number(lab):
    cluster = bring_up(lab, lab.boot("mixed"), "--include-unsupported")
    given, seen = run_job(cluster, "--gres=gpu:gfx1032:1")
    assert seen == given == [cluster.daemon.node.gpus[2].render_node]


def test_interleaved_types_are_right_only_with_constrained_devices(lab):
    """No test may use cgroups, so the simulator denies the devices that Slurm would deny."""
    node = lab.boot(A_B_A)
    cluster = bring_up(lab, node, "--constrain-devices")
    for gres, positions in {"gfx1030:1": [1], "gfx90a:2": [0, 2]}.items():
        given, seen = run_job(cluster, f"--gres=gpu:{gres}")
        assert given == [node.gpus[position].render_node for position in positions]
        assert seen != given, "so the export is right to refuse this by default"

        denied = outside_cgroup(*(gpu for gpu in node.gpus if gpu.render_node not in given))
        mask = ",".join(map(str, range(len(given))))
        agents = rocminfo.gpu_agents(node.env(denied, ROCR_VISIBLE_DEVICES=mask))
        assert render_nodes(node, agents) == given


def test_dynamic_node(lab):
    cluster = Cluster(lab, lab.start("mi210-x8"))
    cluster.start_controller(GPUS + "MaxNodeCount=4\n")
    cluster.sh(docs.example("slurm.md", "slurmd -Z"))
    wait_until(lambda: cluster.field("State").startswith("IDLE"))
    job = "srun --gres=gpu:gfx90a:2 --constraint=amd_instinct_mi210 gpuinfo-cli arch"
    assert cluster.sh(job).stdout == "gfx90a\n" * 2


@pytest.mark.parametrize("others", [[], ["gpu7a", "gpu8a", "gpu9", "gpu10"]])
def test_many_nodes_from_the_guide(lab, served, others):
    cluster = Cluster(lab, lab.start("mi210-x8"))
    (cluster.folder / "inventories").mkdir()
    names = ["gpu01", "gpu02", "gpu03", "gpu04", *others]
    for name in names:
        inventory = served("mi210" if name == "gpu04" else "mi210-x8").call("query")
        inventory["hostname"] = f"{name}.example.org"
        (cluster.folder / "inventories" / name).write_text(json.dumps(inventory))
    (cluster.folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(names)}\n")
    session = docs.example("slurm.md", "--from inventories")
    docs.replay(session.partition("$ cut")[0] if others else session, cluster.sh)
    cluster.sh("cp gres.conf nodes.conf /etc/slurm")
    cluster.start(
        GPUS + "NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2\nInclude nodes.conf\n"
    )
    assert sorted(cluster.sh("sinfo -hN -o %N").stdout.split()) == sorted(names)
    assert cluster.complaints() == []
    given, seen = run_job(cluster, f"--nodelist={NODE} --gres=gpu:gfx90a:8")
    assert len(given) == 8 and seen == given


def test_the_log_check_sees_a_bad_gres_conf(lab):
    cluster = Cluster(lab, lab.start("mi210"))
    gres = cluster.sh("gpuinfo-cli export slurm-gres").stdout
    (cluster.etc / "gres.conf").write_text(gres.replace("Links=-1", "Links=0"))
    cluster.start(GPUS + node_line(cluster, "Gres=gpu:gfx90a:1"))
    assert cluster.complaints()
