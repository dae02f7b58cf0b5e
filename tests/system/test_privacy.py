"""Whose processes and jobs a caller is told of."""

import os
import signal

import pytest

from harness.health import QUICK
from harness.limits import ROOT, needs_root
from harness.process import wait_until
from harness.processes import ALICE, BOB, call_as, call_from_pid_namespace, start
from sim import files
from sim.processes import GIB, Task, docker, slurm, ticks_since_boot

pytestmark = needs_root
EVERYONE = {ROOT, ALICE, BOB}
CONTAINERS = "a" * 64, "b" * 64


def populate(daemon, processes):
    for gpu, uid in enumerate(sorted(EVERYONE)):
        processes.start({gpu: GIB}, slurm(uid), uid=uid)
    wait_until(lambda: len(daemon.call("jobs")["jobs"]) == len(EVERYONE))


def check_view(call, uids):
    """Each user's job has the uid for its ID."""
    result, jobs = call("processes"), call("jobs")
    shown = [process for process in result["processes"] if process.keys() != {"pid", "gpus"}]
    assert {process["uid"] for process in shown} == uids
    assert len(result["processes"]) == len(EVERYONE) == len(uids) + result["hidden"]
    assert {job["uid"] for job in jobs["jobs"]} == uids
    assert jobs["restricted"] == (uids != EVERYONE)


def check_user(daemon, uid, uids):
    check_view(lambda method: call_as(daemon, uid, method), uids)
    summary = call_as(daemon, uid, "processes", summary=True)["gpus"]
    assert {int(job["id"]) for gpu in summary for job in gpu["jobs"]} == uids
    assert sum(gpu["processes"] for gpu in summary) == len(EVERYONE)
    assert bool(call_as(daemon, uid, "processes", job=BOB)["processes"]) == (BOB in uids)
    assert bool(call_as(daemon, uid, "jobs", id=BOB)["jobs"]) == (BOB in uids)


@pytest.mark.parametrize(
    "options, seen_by, uids",
    [
        ("rw", "1", EVERYONE),
        ("rw,gid=4,hidepid=invisible", "1", {ALICE}),
        ("rw,hidepid=1", "self", {ALICE}),
        ("rw 0 0\nproc /proc proc rw,hidepid=2", "1", {ALICE}),
        ("rw 0 0\nproc /jail/proc proc rw,hidepid=2", "1", EVERYONE),
    ],
)
def test_the_daemon_hides_what_proc_hides(lab, options, seen_by, uids):
    daemon, processes = start(lab)
    populate(daemon, processes)
    processes.mount_proc(options, seen_by)
    check_user(daemon, ALICE, uids)
    check_user(daemon, ROOT, EVERYONE)


def test_mounts_that_cannot_be_read_count_as_hidden(lab):
    daemon, processes = start(lab)
    populate(daemon, processes)
    (processes.proc / "1/mounts").unlink()
    check_user(daemon, ALICE, {ALICE})


def test_the_config_hides_them_until_it_is_reloaded(lab):
    config = lab.folder() / "gpuinfod.conf"
    config.write_text("[processes]\nprivate = yes\n")
    daemon, processes = start(lab, "mi210-x8", *QUICK, "--config", str(config))
    populate(daemon, processes)
    check_user(daemon, ALICE, {ALICE})
    check_user(daemon, ROOT, EVERYONE)
    config.write_text("")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not call_as(daemon, ALICE, "jobs")["restricted"])
    check_user(daemon, ALICE, EVERYONE)


@pytest.mark.parametrize("uid, uids", [(ALICE, {ALICE}), (ROOT, set())])
def test_a_caller_in_another_pid_namespace(lab, uid, uids):
    daemon, processes = start(lab)
    populate(daemon, processes)
    check_view(lambda method: call_from_pid_namespace(daemon, uid, method), uids)


@pytest.mark.parametrize("uid", [ROOT, ALICE])
def test_a_container_is_not_told_of_another_with_the_same_uid(lab, uid):
    daemon, processes = start(lab)
    for container in CONTAINERS:
        processes.start({0: GIB}, docker(container), uid=uid)
    wait_until(lambda: len(daemon.call("jobs")["jobs"]) == 2)
    caller = Task(cgroup=docker(CONTAINERS[1]), started=0).files(1) | {"status": "\nNSpid:\t9\t1"}
    files.write(processes.proc / str(os.getpid()), caller)
    found = call_as(daemon, uid, "processes")["processes"]
    assert [process.get("job", {}).get("id") for process in found] == [None, CONTAINERS[1]]
    assert [job["id"] for job in call_as(daemon, uid, "jobs")["jobs"]] == [CONTAINERS[1]]


def test_a_connection_gains_nothing_from_the_next_owner_of_its_pid(lab):
    daemon, processes = start(lab)
    populate(daemon, processes)
    with daemon.connect() as client:
        check_view(client.call, EVERYONE)
        processes.set_task(os.getpid(), Task(started=ticks_since_boot() + 2))
        check_view(client.call, set())
