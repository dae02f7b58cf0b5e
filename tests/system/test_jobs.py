"""The jobs method: how each job used its GPUs. tests/unit/test-accounting.c checks the sums."""

import pytest

from harness.health import QUICK, becomes
from harness.process import wait_until
from harness.processes import start
from harness.rpc import RpcError
from sim.processes import GIB, Processes, slurm


def find(daemon, id):
    jobs = daemon.call("jobs", id=id)["jobs"]
    assert len(jobs) <= 1
    return jobs[0] if jobs else None


def seconds(daemon, id):
    job = find(daemon, id)
    return job["gpus"][0]["seconds"] if job else 0


def run_on(daemon, id, more=0.3):
    """Lets the job be charged for some more time, and returns its first GPU's figures."""
    before = seconds(daemon, id)
    wait_until(lambda: seconds(daemon, id) >= before + more)
    return find(daemon, id)["gpus"][0]


def finished(daemon, id):
    return wait_until(lambda: "ended" in (job := find(daemon, id) or {}) and job)


def test_a_job_from_start_to_end(lab):
    daemon, processes = start(lab)
    daemon.node.set_sensor(2, "gpu_busy_percent", 80)
    daemon.call("status", max_age_ms=0)
    assert daemon.call("jobs")["jobs"] == []
    first, second = (processes.start({2: GIB}, slurm(42), uid=0) for _ in range(2))
    busy = run_on(daemon, 42)
    assert (busy["mean_busy_percent"], busy["idle_seconds"]) == (80, 0)
    assert "ended" not in find(daemon, 42)

    processes.end(second)
    daemon.node.set_sensor(2, "gpu_busy_percent", 0)
    wait_until(lambda: find(daemon, 42)["gpus"][0]["idle_seconds"] > 0.3)
    processes.end(first)
    job = finished(daemon, 42)
    (gpu,) = job["gpus"]
    assert (job["kind"], job["id"], job["uid"], job["user"]) == ("slurm", "42", 0, "root")
    assert job["started"] <= job["ended"]
    assert (gpu["index"], gpu["pci_address"]) == (2, daemon.node.gpus[2].card.address)
    assert (gpu["peak_vram_bytes"], gpu["peak_busy_percent"]) == (2 * GIB, 80)
    assert 0 < gpu["mean_busy_percent"] < 80 and gpu["idle_seconds"] < gpu["seconds"]
    assert (gpu["shared"], gpu["problems"]) == (False, [])


def test_energy_without_a_counter_comes_from_power(lab):
    node = lab.boot("gfx1030")
    node.set_sensor(0, "gpu_metrics", None)
    node.set_sensor(0, "gpu_busy_percent", 50)
    node.set_sensor(0, "hwmon/power1_average", 200 * 10**6)
    Processes(node).start({0: GIB}, slurm(1))
    gpu = run_on(lab.start(node, *QUICK), 1)
    assert gpu["energy_joules"] == pytest.approx(200 * gpu["seconds"], abs=0.2)
    assert "throttled_seconds" not in gpu


def test_steps_with_a_pause_between_them_are_one_job(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB}, slurm(7, step=0))
    run_on(daemon, 7)
    processes.end(pid)
    started = finished(daemon, 7)["started"]
    processes.start({1: GIB}, slurm(7, step=1))
    wait_until(lambda: "ended" not in find(daemon, 7))
    job = find(daemon, 7)
    assert job["started"] == started and [gpu["index"] for gpu in job["gpus"]] == [0, 1]


def test_sharing_is_marked_and_memory_is_still_the_jobs_own(lab):
    daemon, processes = start(lab)
    processes.start({0: GIB, 1: GIB, 2: GIB}, slurm(1))
    processes.start({1: 5 * GIB}, slurm(2))
    processes.start({2: 5 * GIB})
    run_on(daemon, 1)
    found = [(gpu["shared"], gpu["peak_vram_bytes"]) for gpu in find(daemon, 1)["gpus"]]
    assert found == [(False, GIB), (True, GIB), (True, GIB)]
    assert len(daemon.call("jobs")["jobs"]) == 2


def test_a_partition_is_shared_unless_the_job_has_the_whole_card(lab):
    daemon, processes = start(lab, "gfx90a-cpx")
    processes.start(dict.fromkeys(range(9), GIB), slurm(1))
    run_on(daemon, 1)
    found = [(gpu["partition"], gpu["shared"]) for gpu in find(daemon, 1)["gpus"]]
    assert found == [(number, False) for number in range(8)] + [(0, True)]


def test_problems_meanwhile_stay_on_record(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB, 1: GIB}, slurm(1))
    run_on(daemon, 1)
    daemon.node.set_sensor(1, "ras/umc_err_count", "ue: 1\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    processes.end(pid)
    assert [gpu["problems"] for gpu in finished(daemon, 1)["gpus"]] == [[], ["ecc_errors_rose"]]


@pytest.mark.parametrize("leaves", ["the bus", "the driver"])
def test_a_gpu_that_is_lost_under_a_job(lab, leaves):
    """One that only leaves the driver is declared lost some periods later."""
    daemon, processes = start(lab)
    processes.start({7: GIB}, slurm(1))
    run_on(daemon, 1)
    daemon.node.remove_card(7) if leaves == "the bus" else daemon.node.bind(7, None)
    wait_until(lambda: "gpu_lost" in find(daemon, 1)["gpus"][0]["problems"])
    assert "probe_pending" not in find(daemon, 1)["gpus"][0]["problems"]


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_restart_in_mid_job(lab, how):
    daemon, processes = start(lab)
    goes_on, ends = processes.start({0: 9 * GIB}, slurm(1)), processes.start({1: GIB}, slurm(2))
    before, started = run_on(daemon, 1)["seconds"], find(daemon, 1)["started"]
    getattr(daemon, how)()
    processes.end(ends)
    processes.use(goes_on, 0, GIB)

    daemon = lab.start(daemon.node, *QUICK)
    finished(daemon, 2)
    assert seconds(daemon, 1) >= before
    assert run_on(daemon, 1)["peak_vram_bytes"] == 9 * GIB
    assert find(daemon, 1)["started"] == started and "ended" not in find(daemon, 1)


def test_a_job_is_on_record_though_nobody_asked(lab):
    daemon, processes = start(lab)
    pid = processes.start({0: GIB}, slurm(1))
    wait_until(lambda: daemon.call("processes", summary=True)["gpus"][0]["jobs"])
    daemon.call("events")  # which waits for the writes before it
    daemon.kill()
    processes.end(pid)
    assert finished(lab.start(daemon.node, *QUICK), 1)["gpus"][0]["peak_vram_bytes"] == GIB


def test_since_and_limit(lab):
    daemon, processes = start(lab)
    processes.start({0: GIB}, slurm(1))
    run_on(daemon, 1, 0.01)
    pid = processes.start({1: GIB}, slurm(2))
    run_on(daemon, 2, 0.01)
    processes.end(pid)
    finished(daemon, 2)

    def ids(**params):
        result = daemon.call("jobs", **params)
        return [job["id"] for job in result["jobs"]], result.get("truncated", False)

    assert ids() == ids(since="1h") == (["1", "2"], False)
    assert ids(since="2200-01-01") == (["1"], False)
    assert ids(limit=1) == (["2"], True)


def test_the_jobs_of_one_gpu(lab):
    daemon, processes = start(lab, "gfx90a-cpx")
    for id, gpus in enumerate([[9, 20], [10], [20]], 1):
        processes.start(dict.fromkeys(gpus, GIB), slurm(id))
        run_on(daemon, id, 0.01)

    def uses(*args, **options):
        result = daemon.cli_json("jobs", "--gpu", *args, **options)
        return {job["id"]: [gpu["index"] for gpu in job["gpus"]] for job in result["jobs"]}

    address = daemon.node.gpus[9].card.address
    assert uses("9") == uses("9", "--limit", "1") == {"1": [9]}
    assert uses(address.upper()) == {"1": [9], "2": [10]}
    assert uses("8") == uses("9", "3", status=1) == {}
    assert "no GPU 63" in daemon.cli("jobs", "--gpu", "63", status=2).stderr
    daemon.node.remove_card(1)
    wait_until(lambda: len(daemon.call("query")["gpus"]) < 63)
    assert uses(address).keys() == {"1", "2"}


def test_without_a_history_jobs_are_unknown_and_processes_are_not(lab):
    blocked = lab.folder() / "file"
    blocked.touch()
    daemon, processes = start(lab, "mi210", *QUICK, "--state-dir", str(blocked / "state"))
    pid = processes.start({0: GIB}, slurm(1))
    assert daemon.call("processes")["processes"][0]["pid"] == pid
    with pytest.raises(RpcError, match="cannot keep the history"):
        daemon.call("jobs")
    blocked.unlink()
    blocked.mkdir()
    becomes(daemon, 0)
    assert run_on(daemon, 1)["peak_vram_bytes"] == GIB
