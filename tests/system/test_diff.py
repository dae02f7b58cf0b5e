"""diff: the odd node among many, and nodes against a good one."""

import csv
import json
import random

import pytest

from harness.fleet import clone, lines
from harness.health import becomes, start_healthy
from harness.process import SOURCE, cli


@pytest.fixture
def fleet(served):
    def make(machine, count, prefix="n"):
        inventory = served(machine).call("query")
        return [clone(inventory, f"{prefix}{n}") for n in range(count)]

    return make


def diff(hosts, *args):
    """Each outlier as (field, usual, hostnames, gpus, value)."""
    result = cli("diff", "--json", "--from=-", *args, input=lines(*hosts), status=None)
    found = [
        (each["field"], each["usual"], outlier["hostnames"], outlier.get("gpus"), outlier["value"])
        for each in json.loads(result.stdout)["differences"]
        for outlier in each["outliers"]
    ]
    assert (result.returncode, result.stderr) == (1 if found else 0, "")
    return sorted(found, key=str)


def fields(found):
    return {outlier[0] for outlier in found}


def test_mixed_cluster_has_no_differences(fleet):
    machines = ["mi210-x8", "gfx90a-cpx", "mixed", "apu", "no-gpu"]
    hosts = [host for name in machines for host in fleet(name, 3, name + "-")]
    assert diff(hosts) == []
    text = cli("diff", "--from=-", input=lines(*hosts)).stdout
    assert text.count("(3 hosts)") == text.count("no differences") == len(machines)


@pytest.mark.parametrize(
    "field", ["driver.version", "driver.kernel", "runtime.build", "runtime.rocm_release"]
)
def test_field_of_the_node(fleet, field):
    hosts, (parent, key) = fleet("mi210-x8", 12), field.split(".")
    usual = hosts[0][parent][key]
    hosts[10][parent][key] = hosts[9][parent][key] = "9"
    assert diff(hosts) == [(field, usual, ["n9", "n10"], None, "9")]
    assert diff(hosts, "--ignore", field) == diff(hosts, f"--ignore=vbios, {parent.upper()}") == []


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize(
    "field, value",
    [
        ("vbios", "9"),
        ("vram_bytes", 1),
        ("compute_units", 1),
        ("max_clock_mhz", 1),
        ("xnack", True),
    ],
)
def test_field_of_one_gpu(fleet, count, field, value):
    hosts = fleet("mi210-x8", count)
    usual, hosts[0]["gpus"][3][field] = hosts[0]["gpus"][3][field], value
    assert diff(hosts) == [(field, usual, ["n0"], [3], value)]


def test_firmware_and_place(fleet):
    hosts = fleet("mi210-x8", 3)
    first = hosts[0]["gpus"][0]["firmware"][0]
    for gpu in hosts[1]["gpus"]:
        gpu["firmware"][0]["version"] = "0x1"
    hosts[2]["gpus"][0]["numa_node"] = 1
    place = ("numa_node", 0, ["n2"], [0], 1)
    firmware = (f"firmware.{first['name']}", first["version"], ["n1"], list(range(8)), "0x1")
    assert diff(hosts) == [firmware, place]
    assert diff(hosts, "--ignore=firmware") == [place]


def test_link(fleet):
    hosts = fleet("mi210-x8", 3)
    matrix = hosts[1]["links"]["matrix"]
    for a, b in (0, 1), (1, 0):
        matrix[a] = matrix[a][:b] + matrix[0][7] + matrix[a][b + 1 :]
    [(field, usual, hostnames, gpus, value)] = diff(hosts)
    assert (field, hostnames, gpus) == ("links", ["n1"], [0, 1])
    assert usual[0].startswith("3 xgmi") and value[0].startswith("2 xgmi")


def test_one_cause_makes_a_short_list(lab, fleet):
    daemon = start_healthy(lab)
    daemon.node.set_sensor(5, "ras/umc_err_count", "ue: 1\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    good = fleet("mi210-x8", 1)
    assert diff([*good, daemon.call("query") | {"hostname": "odd"}]) == [
        ("problems", [], ["odd"], [5], ["ecc_errors_rose"])
    ]
    daemon.node.remove_card(1)
    becomes(daemon, 1, "error gpu_lost", "error ecc_errors_rose")
    found = diff([*good, daemon.call("query") | {"hostname": "odd"}])
    assert fields(found) == {"physical_gpus", "problems"}
    assert ("physical_gpus", 8, ["odd"], None, 7) in found
    assert diff(fleet("gfx90a-spx", 2) + fleet("gfx90a-cpx", 1, "odd")) == [
        ("compute_partition_mode", "SPX", ["odd0"], list(range(63)), "CPX")
    ]


def test_node_without_its_driver_is_no_kind_of_its_own(lab, fleet):
    node = lab.boot("mi210-x8")
    node.unload_driver()
    odd = lab.start(node).call("query") | {"hostname": "odd"}
    assert ("physical_gpus", 8, ["odd"], None, 0) in diff([odd, *fleet("mi210-x8", 1)])


def test_what_the_last_release_saved_is_no_outlier(served, tmp_path):
    old = json.loads((SOURCE / "tests/saved/schema-1.json").read_text())
    new = served("mixed", "6.3.3").call("query")
    old["driver"]["kernel"] = new["driver"]["kernel"]
    old["runtime"]["path"] = new["runtime"]["path"]
    assert "firmware" in new["gpus"][0] and "firmware" not in old["gpus"][0]
    assert diff([old, clone(new, "a"), clone(new, "b")]) == []
    assert diff([new, clone(old, "a"), clone(old, "b")]) == []
    assert diff([new], "--baseline", save(tmp_path, old)) == []


def save(folder, *hosts):
    (folder / "golden.json").write_text(lines(*hosts))
    return folder / "golden.json"


def test_baseline_outranks_the_majority(served, fleet, tmp_path):
    [golden], hosts = fleet("mi210-x8", 1), fleet("mi210-x8", 3)
    assert (
        "no differences"
        in served("mi210-x8").cli("diff", "--baseline", save(tmp_path, golden)).stdout
    )
    actual, golden["gpus"][2]["vbios"] = golden["gpus"][2]["vbios"], "good"
    path = save(tmp_path, golden)
    assert diff(hosts, "--baseline", path) == [("vbios", "good", ["n0", "n1", "n2"], [2], actual)]
    text = served("mi210-x8").cli("diff", "--baseline", path, status=1).stdout
    assert "vbios, in the baseline good\n" in text and f" GPU 2: {actual}\n" in text
    assert "models" in fields(diff(fleet("gfx90a-spx", 1), "--baseline", path))


def test_csv_and_terminal(fleet):
    hosts = fleet("mi210-x8", 5)
    usual = hosts[0]["gpus"][0]["vbios"]
    for host in hosts[:2]:
        host["gpus"][1]["vbios"] = host["gpus"][2]["vbios"] = "a,b"
    text = cli("diff", "--csv", "--from=-", input=lines(*hosts), status=1).stdout
    rows = [
        (r["hostname"], r["gpus"], r["value"], r["usual"])
        for r in csv.DictReader(text.splitlines())
    ]
    assert rows == [(name, "1,2", "a,b", usual) for name in ("n0", "n1")]
    hosts[4] |= {"hostname": "\x1b[2J", "driver": {"version": "\x1b[2J"}}
    assert "\x1b" not in cli("diff", "--from=-", input=lines(*hosts), status=1).stdout


def test_refusals(fleet, tmp_path):
    hosts = fleet("mi210-x8", 2)
    assert "--baseline" in cli("diff", status=2).stderr
    assert "did you mean 'vbios'" in cli("diff", "--from=-", "--ignore=vbois", status=2).stderr
    for path, cause in (tmp_path / "none", "No such file"), (
        save(tmp_path, *hosts),
        "more than one",
    ):
        result = cli("diff", "--from=-", "--baseline", path, input=lines(*hosts), status=3)
        assert result.stdout == "" and cause in result.stderr
    hosts[1]["problems"] = [{"code": "probe_pending"}]
    assert "n1: a probe is due" in cli("diff", "--from=-", input=lines(*hosts), status=3).stderr


def test_exactly_what_was_changed_is_found_in_any_order(fleet):
    rng = random.Random(1)
    for _ in range(10):
        hosts, changed = fleet("mi210-x8", 9), set()
        for host in rng.sample(hosts, 4):
            for gpu in rng.sample(host["gpus"], rng.randint(1, 8)):
                field, value = rng.choice(["vbios", "part_number", "local_cpus"]), rng.choice("ab")
                gpu[field] = value
                changed.add((field, host["hostname"], gpu["index"], value))
        text = cli("diff", "--from=-", input=lines(*hosts), status=1).stdout
        rng.shuffle(hosts)
        assert cli("diff", "--from=-", input=lines(*hosts), status=1).stdout == text
        found = diff(hosts)
        assert {(o[0], name, n, o[4]) for o in found for name in o[2] for n in o[3]} == changed
