"""The guide's configuration in a real HTCondor pool, in namespaces of its own."""

import json
import os
from pathlib import Path

import pytest

from harness import rocminfo
from harness.docs import example
from harness.process import run
from sim.node import built

# Debian 12 has no HTCondor, so this may name the /usr of a system that has.
USR = Path(os.environ.get("GPUINFO_TEST_HTCONDOR_USR", "/usr"))

SETTINGS = """
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = {folder}
LOCK = $(LOCAL_DIR)/log
RUN = $(LOCAL_DIR)/log
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
NO_DNS = true
DEFAULT_DOMAIN_NAME = test
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
RUNBENCHMARKS = false
BASE_CGROUP =
use feature : PartitionableSlot
"""

# The pool has only loopback and no cgroups, and ends with this script. HTCondor runs no job as
# root, so it is made an ordinary user.
PREPARE = """
ip link set lo up
mount -t tmpfs none /sys/fs/cgroup
mount --bind passwd /etc/passwd
mount --bind "$1" /usr
exec unshare --map-user=1000 --map-group=1000 bash -ec "$2"
"""

SCRIPT = """
condor_master -f &
until condor_q >/dev/null && [[ $(condor_status -af Name) ]]; do sleep 0.2; done >&2
condor_status -json
condor_submit jobs >&2
condor_wait jobs.log >&2
"""

JOBS = """
executable = /usr/bin/printenv
arguments = ROCR_VISIBLE_DEVICES
transfer_executable = false
request_memory = 10
log = jobs.log
output = without
queue
output = with
"""


pytestmark = pytest.mark.skipif(
    not (USR / "sbin/condor_master").exists(), reason="HTCondor is not installed"
)


def run_pool(lab, options, jobs):
    """Returns the node's slot, and the folder with the jobs' output."""
    folder = lab.folder()
    for part in "log", "spool", "execute":
        (folder / part).mkdir()
    recipe = example("clusters.md", "MACHINE_RESOURCE")
    recipe = recipe.replace("/usr/bin/gpuinfo-cli", f"{built('gpuinfo-cli')} {options}")
    (folder / "config").write_text(SETTINGS.format(folder=folder) + recipe)
    (folder / "jobs").write_text(JOBS + jobs + "queue\n")
    (folder / "passwd").write_text(f"user:x:1000:1000::{folder}:/bin/sh\n")
    namespaces = "--map-root-user --net --mount --pid --mount-proc --kill-child".split()
    env = {"PATH": "/usr/bin:/usr/sbin", "CONDOR_CONFIG": str(folder / "config")}
    pool = ["unshare", *namespaces, "bash", "-ec", PREPARE, "-", USR, SCRIPT]
    [slot] = json.loads(run(*pool, env=env, cwd=folder, timeout=90).stdout)
    return slot, folder


def seen_by(node, output):
    """What the real runtime shows under the mask that a job printed."""
    env = node.env(ROCR_VISIBLE_DEVICES=output.read_text().rstrip("\n"))
    agents = rocminfo.parse(run("rocminfo", env=env).stdout)[1]
    return [agent["Name"] for agent in agents if agent["Device Type"] == "GPU"]


def test_job_gets_the_target_that_it_asks_for(lab):
    daemon = lab.start("gfx1030,gfx950,gfx90a,gfx906,gfx90a")
    assert not daemon.call("query")["gpus"][1]["usable"]
    jobs = example("clusters.md", "require_gpus")
    slot, folder = run_pool(lab, f"--socket {daemon.socket}", jobs)
    assert slot["TotalGPUs"] == 4
    assert seen_by(daemon.node, folder / "with") == ["gfx90a", "gfx90a"]
    assert seen_by(daemon.node, folder / "without") == []


def test_one_gpu_with_an_odd_name(lab, served, tmp_path):
    daemon = served("mi210")
    inventory = daemon.call("query")
    inventory["gpus"][0]["product_name"] = 'a"; b=1 ]\n\\'
    (tmp_path / "node.json").write_text(json.dumps(inventory))
    jobs = "request_gpus = 1\ngpus_minimum_capability = 9.0\ngpus_minimum_memory = 60GB\n"
    slot, folder = run_pool(lab, f"--from {tmp_path}/node.json", jobs)
    assert (slot["TotalGPUs"], slot["GPUs_DeviceName"]) == (1, "a_; b=1 ]_x0a_")
    assert seen_by(daemon.node, folder / "with") == ["gfx90a"]
