"""The processes method: who is on which GPU, and in which job."""

from concurrent.futures import ThreadPoolExecutor
import errno
import json
import os
import pwd
import shutil
import subprocess
import threading

import pytest

from harness.bare import Bare
from harness.process import wait_until
from harness.processes import listed, start
from harness.rpc import RpcError, request
from sim import files
from sim.node import Fault
from sim.processes import GIB, KFD_PROC, PID_MAX, Processes, Task, ticks_since_boot
from sim.processes import docker, pod, slurm, unit

POD = "74c13223-5a00-11e9-b385-42010a80018d"
CONTAINER = "0123456789abcdef" * 4
SLUID = "sEKNKTV3WPV500"
SLURM_V1 = "7:freezer:/slurm/uid_0/job_9/step_0\n0::/system.slice/slurmd.service"
SELDOM = "--interval", "60"
PF_EXITING = 4


def memory(process):
    return {gpu["index"]: gpu.get("vram_bytes") for gpu in process["gpus"]}


def later():
    """A start time that is clearly after every folder's."""
    return ticks_since_boot() + 3600 * os.sysconf("SC_CLK_TCK")


def test_a_process_in_full(lab):
    daemon, processes = start(lab)
    assert daemon.call("processes")["processes"] == []
    pid = processes.start({3: 2 * GIB}, slurm(42), name="train")
    processes.set_occupancy(pid, 3, 57)
    address = daemon.node.gpus[3].card.address
    result = daemon.call("processes")
    assert result["hidden"] == 0
    assert result["processes"] == [
        {
            "pid": pid,
            "name": "train",
            "uid": os.geteuid(),
            "user": pwd.getpwuid(os.geteuid()).pw_name,
            "job": {"kind": "slurm", "id": "42"},
            "gpus": [
                {"index": 3, "pci_address": address, "vram_bytes": 2 * GIB, "cu_occupancy": 57}
            ],
        }
    ]
    processes.end(pid)
    assert listed(daemon) == {}


def test_a_real_process(lab):
    daemon, processes = start(lab)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        processes.adopt(child.pid, {0: GIB})
        found = listed(daemon)[child.pid]
        assert (found["name"], found["uid"]) == ("cat", os.getuid())
        child.stdin.close()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert listed(daemon)[child.pid].keys() == {"pid", "ended", "gpus"}


def test_only_gpus_with_memory_or_a_queue_count(lab):
    daemon, processes = start(lab)
    pid = processes.start({})
    assert listed(daemon) == {}
    processes.use(pid, 6, GIB, queue=False)
    processes.use(pid, 1, 0)
    assert list(memory(listed(daemon)[pid]).items()) == [(1, 0), (6, GIB)]
    processes.use(pid, 1, 0, queue=False)
    assert memory(listed(daemon)[pid]) == {6: GIB}


def test_a_queue_that_takes_the_number_of_another(lab):
    daemon, processes = start(lab)
    pid = processes.start({1: 0})
    assert memory(listed(daemon)[pid]) == {1: 0}
    processes.use(pid, 2, 0)
    queues = processes.kfd / f"{pid}/queues"
    processes.use(pid, 1, 0, queue=False)
    (queues / "2").rename(queues / "1")
    assert memory(listed(daemon)[pid]) == {2: 0}


def test_further_contexts_are_added_to_their_process(lab):
    daemon, processes = start(lab)
    pid, ids = processes.start({0: GIB}), [gpu.gpu_id for gpu in daemon.node.gpus]
    context = {f"vram_{ids[0]}": GIB, "queues/0/gpuid": ids[2]}
    files.write(processes.kfd / f"{pid}/context_1", context)
    assert memory(listed(daemon)[pid]) == {0: 2 * GIB, 2: 0}


@pytest.mark.parametrize("count", [2**64 - 2**21, "junk"])
def test_a_senseless_count_is_absent_but_the_gpu_is_in_use(lab, count):
    daemon, processes = start(lab, "mi210")
    pid = processes.start({})
    processes.use(pid, 0, count, queue=False)
    assert memory(listed(daemon)[pid]) == {0: None}


@pytest.mark.parametrize("count", [0, 2**64 - 4096], ids=["discrete", "apu"])
def test_starting_the_runtime_is_no_use_of_a_gpu(lab, count):
    """The probe does no more than that, and its folder is still there for a while after it."""
    daemon, processes = start(lab)
    probe, job = processes.start({}), processes.start({}, slurm(1))
    for gpu in range(8):
        processes.use(probe, gpu, count, queue=False)
        processes.use(job, gpu, count, queue=gpu == 7)
    processes.set_task(probe, None)
    for commands in daemon, Bare(daemon.node):
        found = commands.cli_json("ps")["processes"]
        assert {process["pid"]: memory(process) for process in found} == {job: {7: 0}}
        assert commands.cli("pick", "--free", "--count", "7").stdout == "0,1,2,3,4,5,6\n"


def test_a_radeon_has_no_occupancy(lab):
    daemon, processes = start(lab, "gfx1030")
    pid = processes.start({0: GIB})
    assert "cu_occupancy" not in listed(daemon)[pid]["gpus"][0]


def test_partitions_and_the_gpu_filter(lab):
    daemon, processes = start(lab, "gfx90a-cpx")
    first, second = processes.start({9: GIB, 20: 2 * GIB}), processes.start({10: 3 * GIB})
    assert {pid: memory(p) for pid, p in listed(daemon, gpu=9).items()} == {first: {9: GIB}}
    card = listed(daemon, gpu=daemon.node.gpus[9].card.address.upper())
    assert {pid: memory(p) for pid, p in card.items()} == {first: {9: GIB}, second: {10: 3 * GIB}}
    assert listed(daemon, gpu=8) == {}


def test_indices_follow_the_inventory(lab):
    daemon, processes = start(lab)
    pid = processes.start({5: GIB})
    assert memory(listed(daemon)[pid]) == {5: GIB}
    daemon.node.remove_card(0)
    wait_until(lambda: len(daemon.call("query")["gpus"]) == 7)
    assert memory(listed(daemon, max_age_ms=10**6)[pid]) == {4: GIB}


def test_kinds_of_job_and_the_job_filter(lab):
    daemon, processes = start(lab)
    forged = f"/user.slice/user-7.slice/user@7.service{slurm(42)}"
    for cgroup, kind, id, wanted in [
        (slurm(42), "slurm", "42", 42),
        (SLURM_V1, "slurm", "9", " 9\r\n"),
        ("4:memory:/pbs_jobs.service/jobid/5.head", "pbs", "5.head", "5.head.example.org"),
        (pod(POD), "kubernetes", POD, POD),
        (docker(CONTAINER), "docker", CONTAINER, CONTAINER[:12]),
        (unit("ollama.service"), "systemd", "ollama.service", "ollama.service"),
        (forged, "systemd", "user@7.service", "user@7.service"),
    ]:
        pid = processes.start({0: GIB}, cgroup)
        found = {pid: p["job"] for pid, p in listed(daemon, job=wanted).items()}
        assert found == {pid: {"kind": kind, "id": id}}
    assert len(listed(daemon, job="42")) == 1 and listed(daemon, job="4") == {}
    jobless = processes.start({0: GIB})
    assert "job" not in listed(daemon)[jobless]


def test_a_sluid_gets_its_number_from_slurmstepd_and_keeps_it(lab):
    daemon, processes = start(lab)
    cgroup = processes.start_slurmstepd(SLUID, 4711, "batch")
    pid = processes.start({0: GIB}, cgroup)
    job = {"kind": "slurm", "id": "4711", "sluid": SLUID}
    assert listed(daemon, job="4711")[pid]["job"] == listed(daemon, job=SLUID)[pid]["job"] == job
    shutil.rmtree(daemon.node.root / "sys/fs/cgroup")
    orphan = processes.start({0: GIB}, cgroup)
    assert listed(daemon)[pid]["job"] == job
    assert listed(daemon)[orphan]["job"] == job | {"id": SLUID}


def test_names_stay_text_and_nothing_secret_is_served(lab):
    daemon, processes = start(lab)
    names = [b") Z 1 (\n", b"\nUid:\t0\n", b'\xff"\x1b[2J']
    pids = [processes.start({0: GIB}, name=name, uid=61001) for name in names]
    found = listed(daemon)
    assert [found[pid]["name"] for pid in pids] == [name.decode(errors="replace") for name in names]
    assert {(p["uid"], p.get("user")) for p in found.values()} == {(61001, None)}
    assert "SECRET" not in json.dumps(found)


def test_a_reused_pid_with_a_folder_of_its_own(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB}, slurm(1), uid=1)
    assert listed(daemon)[pid]["uid"] == 1
    processes.end(pid)
    processes.start({1: GIB}, slurm(2), uid=2, pid=pid)
    found = listed(daemon)[pid]
    assert (found["uid"], found["job"]["id"], memory(found)) == (2, "2", {1: GIB})


@pytest.mark.parametrize("seen_before", [True, False])
def test_a_folder_that_outlives_its_pid_is_not_given_to_the_next_owner(lab, seen_before):
    daemon, processes = start(lab, "mi210", *SELDOM)
    pid, newcomer = PID_MAX + 1, Task(uid=2, cgroup=slurm(2), started=later(), threads=9)
    processes.set_task(pid, Task(uid=1, cgroup=slurm(1)) if seen_before else newcomer)
    processes.open_kfd(pid, {0: GIB})
    if seen_before:
        assert listed(daemon)[pid]["uid"] == 1
        os.utime(processes.kfd / str(pid), (2**32, 2**32))
        processes.set_task(pid, newcomer)
    result = daemon.call("processes")
    if seen_before:
        assert result["processes"][0].keys() == {"pid", "ended", "gpus"} and result["hidden"] == 0
    else:
        assert result["processes"][0].keys() == {"pid", "gpus"} and result["hidden"] == 1


def test_a_pid_that_has_gone_to_a_thread(lab):
    daemon, processes = start(lab)
    with ThreadPoolExecutor() as pool:
        thread = pool.submit(threading.get_native_id).result()
        processes.adopt(thread, {0: GIB})
        assert listed(daemon)[thread].keys() == {"pid", "ended", "gpus"}


@pytest.mark.parametrize("step", [3600, -3600])
def test_a_step_of_the_clock_ends_no_process(lab, step):
    node = lab.boot("mi210")
    processes = Processes(node)
    with open(node.root / "dev/kfd") as kfd:
        own = lab.enter_context(subprocess.Popen(["sleep", "600"], stdin=kfd))
    lab.callback(own.kill)
    processes.adopt(own.pid, {0: GIB}, slurm(1))
    other = processes.start({0: GIB}, slurm(2))  # whose descriptors cannot be seen
    node.set_clock_ahead(step)
    for commands in lab.start(node), Bare(node):
        found = {process["pid"]: process for process in commands.cli_json("ps")["processes"]}
        assert found[own.pid]["job"]["id"] == "1" and "ended" not in found[other]


@pytest.mark.parametrize("file", ["status", "cgroup", "stat"])
def test_a_pid_that_changes_hands_in_mid_read(lab, file):
    daemon, processes = start(lab, "mi210", *SELDOM)
    assert listed(daemon) == {}
    pid = processes.start({0: GIB}, slurm(1), uid=1)
    content = (path := processes.proc / f"{pid}/{file}").read_bytes()
    path.unlink()
    os.mkfifo(path)
    with daemon.connect() as client:
        client.send(request("processes"))
        with open(path, "wb") as pipe:
            processes.end(pid)
            processes.start({0: 2 * GIB}, slurm(2), uid=2, pid=pid)
            pipe.write(content)
        found = client.receive()["result"]["processes"]
    # The sampler may have been the one to read the pipe, and then the answer is a later one.
    now = listed(daemon)[pid]
    assert found in ([], [now]) and (now["uid"], memory(now)) == (2, {0: 2 * GIB})


def test_an_exiting_process_stays_in_its_job(lab):
    daemon, processes = start(lab)
    pid, task = PID_MAX + 1, Task(cgroup=SLURM_V1)
    processes.set_task(pid, task)
    processes.open_kfd(pid, {0: GIB})
    assert listed(daemon)[pid]["job"]["id"] == "9"
    task.flags, task.cgroup = PF_EXITING, "7:freezer:/\n0::/system.slice/slurmd.service"
    for task.state, task.threads in ("D", 1), ("Z", 2):
        processes.set_task(pid, task)
        assert listed(daemon)[pid]["job"]["id"] == "9"


def test_a_daemon_in_a_container_names_no_owner(lab):
    daemon, processes = start(lab)
    processes.set_daemon_namespace("pid:[4026532201]")
    processes.start({0: GIB}, slurm(1))
    result = daemon.call("processes")
    assert result["processes"][0].keys() == {"pid", "gpus"} and result["hidden"] == 1


def test_the_summary_follows_without_a_scan_of_its_own(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB}, slurm(1))
    processes.start({0: 2 * GIB, 1: GIB}, slurm(1))
    processes.start({1: GIB})

    def summary():
        gpus = daemon.call("processes", summary=True)["gpus"]
        assert [gpu["index"] for gpu in gpus] == list(range(8))
        return [
            (g["processes"], [(j["id"], j["vram_bytes"] // GIB) for j in g["jobs"]]) for g in gpus
        ]

    wait_until(lambda: summary()[:3] == [(2, [("1", 3)]), (2, [("1", 1)]), (0, [])])
    processes.use(pid, 0, 5 * GIB)
    processes.use(pid, 2, GIB)
    wait_until(lambda: summary()[:3] == [(2, [("1", 7)]), (2, [("1", 1)]), (1, [("1", 1)])])


def test_the_sampler_notices_a_move_to_another_job_and_memory_without_a_queue(lab):
    daemon, processes = start(lab)
    pid, task = PID_MAX + 1, Task(cgroup=slurm(1))
    processes.set_task(pid, task)
    processes.open_kfd(pid, {0: GIB})

    def jobs():
        gpus = daemon.call("processes", summary=True)["gpus"]
        return {gpu["index"]: job["id"] for gpu in gpus for job in gpu["jobs"]}

    wait_until(lambda: jobs() == {0: "1"})
    task.cgroup = slurm(2)
    processes.set_task(pid, task)
    processes.use(pid, 4, GIB, queue=False)
    wait_until(lambda: jobs() == {0: "2", 4: "2"})


def test_the_sampler_reads_nothing_that_costs_the_gpu(lab):
    daemon, processes = start(lab)
    daemon.node.inject(Fault("read", "crash", f"/{KFD_PROC}/*/cu_occupancy"))
    daemon.node.inject(Fault("read", "crash", f"/{KFD_PROC}/*/sdma_*"))
    processes.start({0: GIB}, slurm(1))
    wait_until(lambda: [j for j in daemon.call("jobs")["jobs"] if j["gpus"][0]["seconds"] > 0.5])


@pytest.mark.parametrize("action, cause", [("block", "hangs"), (errno.EIO, "Input/output error")])
def test_processes_that_cannot_be_read_are_unknown(lab, action, cause):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB})
    daemon.node.inject(fault := Fault("read", action, f"/{KFD_PROC}/{pid}/vram_*"))
    for method, params in ("processes", {}), ("pick", {"free": True, "count": 1}):
        with pytest.raises(RpcError, match=cause if method == "processes" else None) as error:
            daemon.call(method, **params)
        assert error.value.code == -32001
    assert daemon.call("health")["healthy"]
    daemon.node.withdraw(fault)

    def recovered():
        with daemon.connect() as client:
            client.send(request("processes"))
            return "result" in client.receive()

    wait_until(recovered)
    assert list(listed(daemon)) == [pid]


def test_a_driver_without_the_list_is_unknown_but_no_driver_is_empty(lab):
    daemon, processes = start(lab)
    shutil.rmtree(processes.kfd)
    with pytest.raises(RpcError, match="kfd/proc: No such file"):
        daemon.call("processes")
    assert listed(lab.start("no-gpu")) == {}


def test_clients_that_leave_and_a_stop_do_not_wait_for_a_scan(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB})
    daemon.node.inject(Fault("read", "block", f"/{KFD_PROC}/{pid}/vram_*"))
    with daemon.connect() as gone, daemon.connect() as waiting:
        gone.send(request("processes"))
        waiting.send(request("jobs"))
        gone.close()
        daemon.call("stats")
        daemon.stop()


@pytest.mark.parametrize(
    "method, params, cause",
    [
        ("processes", {"gpu": 8}, "no GPU 8"),
        ("processes", {"gpu": "0000:ff:00.0"}, "no GPU at 0000:ff:00.0"),
        ("processes", {"gpu": "x"}, "PCI address"),
        ("processes", {"job": " "}, "'job' is empty"),
        ("processes", {"job": "x" * 256}, "too long"),
        ("processes", {"summary": 1}, "summary"),
        ("processes", {"max_age_ms": -1}, "max_age_ms"),
        ("jobs", {"id": []}, "'id'"),
        ("jobs", {"since": "soon"}, "soon"),
    ],
)
def test_bad_params(served, method, params, cause):
    with pytest.raises(RpcError, match=cause) as error:
        served("mi210-x8").call(method, **params)
    assert error.value.code == -32602
