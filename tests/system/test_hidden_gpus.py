"""Commands with no daemon, in a job whose device cgroup hides some of the node's GPUs."""

import csv
import json

import pytest

from harness.bare import Bare
from harness.fleet import clone, lines
from harness.process import cli
from sim.node import outside_cgroup

GIVEN = ["2", "5", "6"]


@pytest.fixture
def bare(lab):
    return Bare(lab.boot("mi210-x8"))


def ask(bare, command, given=GIVEN, **options):
    others = [gpu for index, gpu in enumerate(bare.node.gpus) if str(index) not in given]
    return bare.cli(*command.split(), faults=outside_cgroup(*others), **options)


def test_query_shows_only_the_given_gpus(bare):
    rows = csv.DictReader(ask(bare, "query --csv").stdout.splitlines())
    assert [row["index"] for row in rows] == GIVEN
    for form in "", "--csv":
        assert ask(bare, f"query --no-header --fields index {form}").stdout.split() == GIVEN
    titles = [line for line in ask(bare, "query --long").stdout.splitlines() if line[:4] == "GPU "]
    assert titles == [f"GPU {index}:" for index in GIVEN]
    assert ask(bare, "query --long --fields name").stdout.count(":") == 2 * len(GIVEN)


def test_hosts_are_grouped_by_the_fields_that_were_named(bare):
    whole = json.loads(bare.cli("query", "--json").stdout)
    hosts = [clone(whole, "n1"), clone(whole, "n2")]
    hosts[1]["gpus"][0]["pci_address"] = "0001:00:00.0"
    text = cli("query", "--fields=name", "--from=-", input=lines(*hosts)).stdout
    assert text.startswith("n[1-2] (2 hosts):")


def test_topology_shows_only_the_given_gpus(bare):
    result = ask(bare, "topology")
    assert [line.split()[:6] for line in result.stdout.splitlines()[:4]] == [
        ["GPU", "2", "5", "6", "NUMA", "HIVE"],
        ["2", "-", "p", "p", "0", "2"],
        ["5", "p", "-", "X", "1", "5"],
        ["6", "p", "X", "-", "1", "5"],
    ]
    assert "GPUs 0-1,3-4,7" in result.stderr
    everything = list(csv.reader(bare.cli("topology", "--csv").stdout.splitlines()))
    among_given = [row for row in everything if {*row[:2]} <= {*GIVEN, "from", "to"}]
    assert list(csv.reader(ask(bare, "topology --csv").stdout.splitlines())) == among_given
    result = ask(bare, "topology", given=[])
    assert not result.stdout and "GPUs 0-7" in result.stderr and "no GPU" not in result.stderr


def test_topology_of_many_hosts_as_csv(bare):
    saved = json.loads(ask(bare, "query --json", given=["5", "6"]).stdout)
    text = cli("topology", "--csv", "--from=-", input=lines(clone(saved, "a"), clone(saved, "b")))
    assert text.stdout.split() == [
        "hostname,from,to,type,weight,bandwidth_mb_s",
        *(f"{host},{pair},xgmi,15,50000" for host in "ab" for pair in ("5,6", "6,5")),
    ]


@pytest.mark.parametrize("form", ["slurm-gres", "slurm-node"])
def test_slurm_is_not_told_of_a_part_of_the_node(bare, form):
    result = ask(bare, f"export {form}", given=["0", "1"], status=3)
    assert not result.stdout and "hides 6 of the node's 8 GPUs" in result.stderr


def test_nodes_whose_gpus_were_hidden_are_not_called_alike(bare, tmp_path):
    saved = json.loads(ask(bare, "query --json", given=[]).stdout)
    result = cli("diff", "--from=-", input=lines(clone(saved, "a"), clone(saved, "b")), status=3)
    assert not result.stdout and result.stderr.count("hides 8 of") == 2
    (tmp_path / "golden").write_text(lines(saved))
    assert "hides 8 of" in bare.cli("diff", "--baseline", tmp_path / "golden", status=3).stderr
