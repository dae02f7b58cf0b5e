"""Questions about many saved hosts at once."""

import csv
import json
import re

import pytest

from harness.process import cli
from sim.node import RUNTIME_FAILS

INSTINCTS = ["n08", "n09", "n10"]


@pytest.fixture
def hosts(served):
    def rename(machine, name):
        return served(machine).call("query") | {"hostname": name, "instance": name}

    return [*(rename("mi210-x8", name) for name in reversed(INSTINCTS)), rename("mixed", "viz")]


def lines(hosts, label=""):
    return "".join(f"{label}{json.dumps(host)}\n" for host in hosts)


def verdicts(*args, status=1, **options):
    result = cli("match", "gfx90a", "--json", *args, status=status, **options)
    return [(host["hostnames"], host["verdict"]) for host in json.loads(result.stdout)["hosts"]]


EXPECTED = [(INSTINCTS, "yes"), (["viz"], "no")]
STREAMS = {
    "lines": lines,
    "srun --label": lambda hosts: lines(hosts, " 12: "),
    "pdsh": lambda hosts: lines(hosts, "node-1.ib: "),
    "jq": lambda hosts: "".join(json.dumps(h, indent=2, sort_keys=True) + "\r\n" for h in hosts),
    "jq -s": lambda hosts: json.dumps(hosts, indent=2),
    "Notepad and cat": lambda hosts: lines(hosts, "\r\n\ufeff"),
}


@pytest.mark.parametrize("form", STREAMS)
def test_stream(hosts, form):
    assert verdicts("--from", "-", input=STREAMS[form](hosts)) == EXPECTED


def test_files_and_folder(hosts, tmp_path):
    for number, host in enumerate(hosts):
        (tmp_path / f"{number}.json").write_text(json.dumps(host))
    files = sorted(tmp_path.iterdir())
    (tmp_path / "0.json~").write_text(json.dumps(hosts[0]))
    assert verdicts("--from", tmp_path) == EXPECTED
    assert verdicts(*(f"--from={file}" for file in files)) == EXPECTED
    assert verdicts("--from", *files) == EXPECTED
    assert cli("arch", "--unique", "--from", *files[:2]).stdout == "n[09-10] (2 hosts):\ngfx90a\n"


def test_bad_file_is_named_and_hides_no_other(hosts, tmp_path):
    (tmp_path / "a").write_text("{")
    (tmp_path / "b").write_text(lines(hosts))
    assert verdicts("--from", tmp_path) == EXPECTED
    assert f"{tmp_path}/a" in cli("query", "--from", tmp_path, status=3).stderr


@pytest.mark.parametrize("bad", ['{"schema":1,"gpus":[{"ind', "Segmentation fault", "{}"])
def test_bad_line_is_named_and_hides_no_other(hosts, bad):
    stream = f"{lines(hosts[:2])}{bad}\n{lines(hosts[2:])}"
    assert verdicts("--from", "-", input=stream) == EXPECTED
    assert "line 3" in cli("query", "--from", "-", input=stream, status=3).stderr


@pytest.mark.parametrize("count", [1, 2, 100])
def test_nul_bytes_after_numbers_are_named_and_hide_no_host(hosts, count):
    """jansson passes over each of these, and leaves it out of the position that it reports."""
    damaged = re.sub(r"(?<=\d)(?=, )", "\0", lines(hosts[:1]), count=count)
    stream = damaged + lines(hosts[1:])
    assert verdicts("--from=-", input=stream) == EXPECTED
    assert "line 1" in cli("query", "--from=-", input=stream, status=3).stderr


def test_host_whose_gpus_are_not_known(hosts, lab):
    broken = lab.start("mi210", faults=[RUNTIME_FAILS]).call("query") | {"hostname": "sick"}
    stream = lines([broken, *hosts])
    assert verdicts("--from", "-", input=stream) == [(["sick"], "unknown"), *EXPECTED]


@pytest.mark.parametrize(
    "question, status",
    [
        ("match gfx90a", 3),
        ("match gfx942", 1),
        ("health", 3),
        ("health --expect 9", 1),
        # The host that could not be read may be the one that has such a GPU.
        ("query --where name=gfx942", 3),
    ],
)
def test_a_known_no_outranks_a_bad_file(hosts, question, status):
    for stream in "{\n" + lines(hosts[:2]), lines(hosts[:2]) + "{\n":
        cli(*question.split(), "--from=-", input=stream, status=status)


def test_hosts_whose_problems_began_at_different_times(hosts):
    sick = [json.loads(json.dumps(hosts[-1] | {"hostname": f"viz{n}"})) for n in range(3)]
    for n, host in enumerate(sick):
        host["problems"][0]["since"] = f"2027-01-0{n + 1}T00:00:00Z"
    text = cli("health", "--from=-", input=lines(sick), status=1).stdout
    assert text.startswith("viz[0-2] (3 hosts):\n")
    groups = json.loads(cli("health", "--json", "--from=-", input=lines(sick), status=1).stdout)
    assert [g["problems"] for g in groups["hosts"]] == [host["problems"] for host in sick]


def test_two_tasks_on_a_host_without_a_daemon_count_once(hosts):
    again = json.loads(json.dumps(hosts[-1] | {"instance": "other"}))
    again["problems"][0]["since"] = "2001-01-01T00:00:00Z"
    assert verdicts("--from=-", input=lines([*hosts, again])) == EXPECTED


def test_an_inventory_cannot_name_other_hosts(hosts):
    stream = lines(host | {"hostnames": 7} for host in hosts)
    groups = json.loads(cli("query", "--json", "--from=-", input=stream).stdout)["hosts"]
    assert [group["hostnames"] for group in groups] == [INSTINCTS, ["viz"]]


def test_query_says_yes_if_any_host_does(hosts):
    def query(*args, **options):
        return cli("query", "--from", "-", *args, input=lines(hosts), **options).stdout

    rows = list(csv.reader(query("--csv", "--where=index=2", "--fields=name").splitlines()))
    assert rows == [["hostname", "name"], *([n, "gfx90a"] for n in INSTINCTS), ["viz", "gfx1032"]]
    assert query("--where=name=gfx906").startswith("n[08-10] (3 hosts):\nno GPU fits the terms\n")
    assert len(json.loads(query("--json", "--where=name=gfx1", status=1))["hosts"]) == 2
