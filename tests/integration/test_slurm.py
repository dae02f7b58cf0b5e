"""The real Slurm on exported configuration, and the real runtime inside its jobs."""

import json
import re
import socket

import pytest
from slurm_cluster import NODE, Cluster

from harness import docs, rocminfo
from harness.process import wait_until
from sim import machines
from sim.hardware import Machine
from sim.node import outside_cgroup
from sim.processes import GIB, Processes

GPUS = "GresTypes=gpu\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
HEALTH = "HealthCheckProgram=/usr/local/bin/gpuinfo-slurm-health\nHealthCheckInterval=1\n"
QUICK = ["--settle", "0.2", "--interval", "0.2"]
A_B_A = "gfx90a,gfx1030,gfx90a"


def node_line(cluster, gres):
    cpus = cluster.sh("slurmd -C").stdout.splitlines()[0]
    return f"{cpus} {gres}"


def bring_up(lab, node, options="", settings=""):
    cluster = Cluster(lab, lab.start(node, *QUICK))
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


def check_health(cluster, status=0):
    cluster.sh(f"env -i SLURMD_NODENAME={NODE} /usr/local/bin/gpuinfo-slurm-health", status=status)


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
    wait_until(lambda: cluster.daemon.call("health")["usable_physical_gpus"] == 8)
    cluster.sh("gpuinfo-cli clear gpu_lost")
    wait_until(lambda: "DRAIN" not in cluster.field("State"))

    cluster.sh(f"scontrol update NodeName={NODE} State=DRAIN Reason='new fans'")
    check_health(cluster)
    assert "DRAIN" in cluster.field("State") and cluster.field("Reason").startswith("new fans")


def test_damage_keeps_the_node_drained_through_a_restart_until_it_is_cleared(lab):
    node = lab.boot("mi210-x8")
    cluster = bring_up(lab, node, settings=HEALTH)
    node.set_sensor(2, "ras/umc_err_count", "ue: 7\nce: 0")
    wait_until(lambda: "DRAIN" in cluster.field("State"))
    assert cluster.field("Reason").startswith("gpuinfo: ecc_errors_")

    cluster.daemon.kill()
    check_health(cluster, status=3)
    assert "DRAIN" in cluster.field("State")
    cluster.daemon = lab.start(node, *QUICK)
    check_health(cluster)
    assert "DRAIN" in cluster.field("State")
    cluster.sh("srun --immediate --gres=gpu:1 true", status=1)

    shown = cluster.sh(docs.example("slurm.md", "gpuinfo-cli clear")).stdout
    assert "problem_began error ecc_errors_" in shown and "cleared error: ecc_errors_" in shown
    wait_until(lambda: "DRAIN" not in cluster.field("State"))
    assert cluster.sh("srun --gres=gpu:1 gpuinfo-cli arch").stdout == "gfx90a\n"


def test_the_right_count_of_the_wrong_type_drains(lab):
    cluster = Cluster(lab, lab.start("mi210-x8"))
    gres = cluster.sh("gpuinfo-cli export slurm-gres").stdout
    (cluster.etc / "gres.conf").write_text(gres.replace("gfx90a", "gfx942"))
    cluster.start(GPUS + HEALTH + node_line(cluster, "Gres=gpu:gfx942:8"))
    wait_until(lambda: "stale_gres: Slurm has 8 of type gfx942" in cluster.field("Reason"))


def test_a_host_without_rocm(lab):
    """Only the daemon lacks a runtime here, so the job's own is the one that it brings."""
    cluster = Cluster(lab, lab.start("mi210-x8", HSA_RUNTIME_LIB="/nonexistent"))
    cluster.sh("gpuinfo-cli export slurm-gres --output /etc/slurm/gres.conf")
    gres = cluster.sh("gpuinfo-cli export slurm-node").stdout
    cluster.start(GPUS + node_line(cluster, gres))
    check_health(cluster)
    given, seen = run_job(cluster, "--gres=gpu:gfx90a:3")
    assert len(given) == 3 and seen == given


def with_processes(lab, settings=""):
    """A cluster whose jobs can run hold-gpus, which gives them simulated memory and a cgroup."""
    processes = Processes(lab.boot("mi210-x8"))
    processes.put_callers_on_host()
    lab.callback(processes.serve_slurm_tasks().shutdown, socket.SHUT_RDWR)
    return bring_up(lab, processes.node, settings=settings)


def cli_json(cluster, command):
    return json.loads(cluster.sh(f"gpuinfo-cli {command} --json").stdout)


def test_ps_and_jobs_know_a_job_that_srun_started(lab):
    cluster = with_processes(lab)
    occupy(cluster, "gpu:4")
    script = """
        gpuinfo-cli ps --job $SLURM_JOB_ID --json
        gpuinfo-cli status --mine --json
        until gpuinfo-cli jobs $SLURM_JOB_ID >/dev/null; do sleep 0.1; done
        echo $SLURM_JOB_ID $SLURM_STEP_GPUS
    """
    shown = cluster.sh(f"srun --gres=gpu:2 hold-gpus 4 sh -ec '{script}'").stdout.splitlines()
    job, numbers = shown[2].split()
    given = [int(number) for number in numbers.split(",")]
    [process] = json.loads(shown[0])["processes"]
    assert process["job"] == {"kind": "slurm", "id": job}
    assert [(g["index"], g["vram_bytes"]) for g in process["gpus"]] == [(n, 4 * GIB) for n in given]
    assert [gpu["index"] for gpu in json.loads(shown[1])["gpus"]] == given and min(given) >= 4

    wait_until(lambda: "ended" in cli_json(cluster, f"jobs {job}")["jobs"][0])
    [record] = cli_json(cluster, f"jobs {job}")["jobs"]
    assert {g["index"]: g["peak_vram_bytes"] for g in record["gpus"]} == dict.fromkeys(
        given, 4 * GIB
    )
    assert cluster.sh(f"gpuinfo-cli ps --job {job}", status=1).stdout == ""


def test_the_guides_epilog_finds_what_a_job_left_behind(lab):
    epilog = lab.folder() / "epilog"
    epilog.write_text(docs.example("slurm.md", "left a process"))
    epilog.chmod(0o755)
    cluster = with_processes(lab, f"Epilog={epilog}\n")
    cluster.sh("srun --gres=gpu:1 hold-gpus 1 true")
    wait_until(lambda: not cluster.sh("squeue -h").stdout)
    assert cluster.field("State").startswith("IDLE ")

    # A process that leaves its group escapes proctrack/pgid. The pipe closes once it has left.
    stray = "setsid -f hold-gpus 1 sh -c 'exec sleep 1000 <&- >&- 2>&-' | cat"
    cluster.sh(f'srun --gres=gpu:1 sh -c "{stray}"')
    wait_until(lambda: cluster.field("Reason").startswith("job 2 left a process on a GPU"))
    assert "DRAIN" in cluster.field("State")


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
