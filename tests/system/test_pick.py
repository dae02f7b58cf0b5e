"""Picking GPUs. tests/unit/test-pick.c holds the choice itself against exhaustive search."""

import json

import pytest

from harness.health import becomes, restart, start_healthy
from harness.process import cli
from harness.processes import start
from harness.rocminfo import gpu_agents
from sim.node import outside_cgroup
from sim.processes import GIB


@pytest.mark.parametrize(
    "machine, args, picked",
    [
        ("mi210-x8", "--count 4", "0,1,2,3"),
        ("mi210-x8", "--count 4 --exclude 1", "4,5,6,7"),
        ("mi210-x8", "--count 2 --exclude 0-2 --exclude 4", "5,6"),
        ("mi210-x8", "--count 2 --where numa_node=1", "4,5"),
        ("gfx90a-cpx", "--count 8 --exclude 3", "8,9,10,11,12,13,14,15"),
        # The second GPU is unknown to the runtime, but its mask counts it.
        ("mixed", "--count 2", "0,2"),
    ],
)
def test_choice(served, machine, args, picked):
    assert served(machine).cli("pick", *args.split()).stdout == picked + "\n"


@pytest.mark.parametrize("machine, hidden", [("mi210-x8", [0, 5]), ("mixed", [0])])
def test_the_job_gets_what_was_picked(served, runtime, machine, hidden):
    daemon = served(machine, runtime)
    faults = outside_cgroup(*(daemon.node.gpus[index] for index in hidden))
    count = "3" if machine == "mi210-x8" else "1"
    result = daemon.cli_json("pick", "--count", count, faults=faults)
    agents = gpu_agents(daemon.env(faults, ROCR_VISIBLE_DEVICES=result["rocr_visible_devices"]))
    inventory = daemon.call("query")["gpus"]
    assert len(agents) == int(count)
    assert [int(agent["BDFID"]) for agent in agents] == [
        inventory[gpu["index"]]["bdfid"] for gpu in result["gpus"]
    ]
    assert all(gpu["render_node"] and gpu["local_cpus"] for gpu in result["gpus"])


def test_stays_within_the_callers_mask(served):
    daemon = served("mi210-x8")
    assert daemon.cli("pick", "--count=2", env={"ROCR_VISIBLE_DEVICES": "0,7,6"}).stdout == "7,6\n"
    result = daemon.cli("pick", "--count=1", env={"HIP_VISIBLE_DEVICES": "5"})
    assert result.stdout == "5\n" and "unset HIP_VISIBLE_DEVICES" in result.stderr


def test_too_many_is_a_no(served):
    result = served("mi210-x8").cli("pick", "--count", "8", "--exclude", "2", status=1)
    assert result.stdout == "" and "only 7 of the 8" in result.stderr


@pytest.mark.parametrize("args", ["", "--count 0", "--count x", "--count 1 --exclude 3-1"])
def test_bad_usage(served, args):
    assert "--" in served("mi210").cli("pick", *args.split(), status=2).stderr


def pick_from(inventory, *args, **options):
    return cli("pick", "--from", "-", *args, input=json.dumps(inventory), **options)


@pytest.mark.parametrize("severity, picked", [("error", "1"), ("warning", "0")])
def test_only_an_error_rules_a_gpu_out(served, severity, picked):
    problem = {"code": "site_rule", "severity": severity, "message": "?", "gpus": [0]}
    inventory = served("mi210-x8").call("query") | {"problems": [problem]}
    assert pick_from(inventory, "--count=1").stdout == picked + "\n"


def test_a_refusal_counts_each_cause(served):
    problem = {"code": "too_hot", "severity": "error", "message": "?", "gpus": [0, 1]}
    inventory = served("mi210-x8").call("query") | {"problems": [problem]}
    result = pick_from(inventory, "--count=4", "--exclude=1,2", "--where=index<5", status=1)
    assert "only 2 of the 8" in result.stderr
    assert "2 with an error (see 'gpuinfo-cli health'), 1 excluded, 3 not fitting" in result.stderr


@pytest.mark.parametrize("count, picked", [(2, "0,2"), (5, "1,3,4,5,6"), (7, "0,1,2,3,4,5,6")])
def test_one_target_outranks_the_links(served, count, picked):
    inventory = served("mi210-x8").call("query")
    for index in 0, 2:
        inventory["gpus"][index] |= {"name": "gfx908", "target_id": "gfx908:sramecc+:xnack-"}
    assert pick_from(inventory, f"--count={count}").stdout == picked + "\n"


def test_terms_on_readings(lab):
    daemon = lab.start("mi210-x8")
    for card in range(8):
        daemon.node.set_sensor(card, "gpu_busy_percent", 0 if card in (2, 5) else 90)
    result = daemon.call("pick", count=2, where=["busy_percent<5"], max_age_ms=0)
    assert result["rocr_visible_devices"] == "2,5"
    saved = pick_from(daemon.call("query"), "--count=1", "--where=busy_percent<5", status=3)
    assert "no live readings" in saved.stderr


@pytest.mark.parametrize("machine, picked", [("mi210-x8", "1"), ("gfx90a-cpx", "8")])
def test_never_a_card_with_ecc_errors(lab, machine, picked):
    daemon = start_healthy(lab, machine)
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 7\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    assert daemon.cli("pick", "--count=1").stdout == picked + "\n"
    assert pick_from(daemon.call("query"), "--count=1").stdout == picked + "\n"
    assert restart(lab, daemon).cli("pick", "--count=1").stdout == picked + "\n"


def test_the_first_answer_knows_of_an_error_from_before_the_start(lab):
    node = lab.boot("mi210-x8")
    node.set_sensor(0, "ras/umc_err_count", "ue: 7\nce: 0")
    assert lab.start(node).cli("pick", "--count=1").stdout == "1\n"


def test_free_goes_by_partition_and_by_this_moment(lab):
    daemon, processes = start(lab, "gfx90a-cpx", "--interval", "600")

    def picked():
        return daemon.call("pick", count=1, free=True, where="index<8")["rocr_visible_devices"]

    assert picked() == "0"
    pid = processes.start({0: GIB, 1: 0})
    assert picked() == "2"
    processes.end(pid)
    assert picked() == "0"
