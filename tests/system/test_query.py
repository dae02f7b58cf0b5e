"""where and fields."""

import operator
import random

import pytest

from harness.rpc import RpcError

# Of "mixed": a Radeon VII, an MI350X that the runtime does not know, an RX 6600 XT without
# a UUID, and an RX 9070 XT that it does not know either.
TERMS = {
    "name=gfx906": [0],
    " NAME = GFX906 ": [0],
    "name=gfx906,gfx1201": [0, 3],
    "name!=gfx906,gfx1201": [1, 2],
    "name=gfx9": [],
    "usable=false": [1, 3],
    "product_name=AMD Radeon VII": [0],
    "pci_address=0000:83:00.0": [1],
    "compute_units>64": [1],
    "compute_units<=60": [0, 2],
    "vram_gib>=16": [0, 1, 3],
    "vram_bytes=8G": [2],
    "vram_bytes<8388609K": [2],
    "vram_bytes>0.25T": [1],
    "isas.fast_f16=true": [0, 2],
    "isas.fast_f16!=true": [1, 3],
    "isas.profiles=base": [0, 2],
    "isas.grid_max_size>9223372036854775807": [0, 2],
    "isas.grid_max_size=18446744073709551614": [],
    "partition>=0": [],
    "partition!=0": [0, 1, 2, 3],
    "memory_pools.size_bytes=64K": [0, 2],
}


def indices(daemon, *terms):
    return [gpu["index"] for gpu in daemon.call("query", where=terms)["gpus"]]


@pytest.mark.parametrize("term", TERMS)
def test_term(served, term):
    assert indices(served("mixed"), term) == TERMS[term]


def test_all_terms_must_hold(served):
    assert indices(served("mixed"), "usable=true", "vram_gib>=16") == [0]


@pytest.mark.parametrize(
    "term, mention",
    [
        ("nmae=gfx906", "name"),
        ("isas.fast=true", "fast"),
        ("name.x=1", "name"),
        ("vram_gib>=lots", "lots"),
        ("usable=perhaps", "perhaps"),
        ("name=", "value"),
        ("name", "FIELD OP VALUE"),
        ("name=gfx906,usable=true", "term"),
    ],
)
def test_bad_term_is_an_error_and_not_an_empty_result(served, term, mention):
    with pytest.raises(RpcError) as caught:
        indices(served("mixed"), term)
    assert caught.value.code == -32602 and mention in caught.value.message


def test_random_numeric_terms(served):
    operators = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt}
    operators |= {">=": operator.ge, "!=": operator.ne}
    fields = "index kfd_node gpu_id partition numa_node xgmi_hive vram_bytes bdfid".split()
    rng, daemon = random.Random(1), served("gfx90a-cpx")
    gpus = daemon.call("query")["gpus"]
    with daemon.connect() as client:
        for _ in range(300):
            field, symbol = rng.choice(fields), rng.choice(list(operators))
            value = max(0, int(rng.choice(gpus)[field]) + rng.randint(-1, 1))
            result = client.call("query", where=[f"{field}{symbol}{value}"], fields=["index"])
            assert result["gpus"] == [
                {"index": gpu["index"]} for gpu in gpus if operators[symbol](int(gpu[field]), value)
            ]


def test_where_keeps_the_rest_of_the_inventory(served):
    whole = served("mixed").call("query")
    filtered = served("mixed").call("query", where=["index=2"])
    assert filtered == whole | {"filtered": True, "gpus": [whole["gpus"][2]]}


def test_fields_leave_only_the_head(served):
    result = served("mixed").call("query", fields=["index"])
    assert set(result) == {"schema", "instance", "generation", "hostname", "filtered", "gpus"}
    assert result["filtered"] is True


def test_each_field_can_be_selected(served):
    gpus = served("mixed").call("query")["gpus"]
    for field in {key for gpu in gpus for key in gpu}:
        selected = served("mixed").call("query", fields=[field, field])["gpus"]
        assert selected == [{field: gpu[field]} if field in gpu else {} for gpu in gpus]


def test_members_can_be_selected(served):
    [gpu] = served("mi210").call("query", fields=["isas.generic", "isas.fast_f16"])["gpus"]
    assert gpu == {"isas": [{"generic": False, "fast_f16": True}]}


@pytest.mark.parametrize(
    "machine, mask, where, listed",
    [
        ("mi210-x8", "6,1", [], [1, 6]),
        ("mi210-x8", "6,1", ["numa_node=0"], [1]),
        ("gfx90a-cpx", "9,10,17", [], [8, 16]),
        # The terms have to hold for a partition that the caller sees.
        ("gfx90a-cpx", "9,16", ["partition=0"], [16]),
        ("mi210-x8", "99", [], []),
    ],
)
def test_status_of_the_callers_gpus(served, machine, mask, where, listed):
    caller = {"env": {"ROCR_VISIBLE_DEVICES": mask}}
    result = served(machine).call("status", caller=caller, where=where)
    assert [gpu["index"] for gpu in result["gpus"]] == listed
    assert ("ROCR_VISIBLE_DEVICES" in result.get("reason", "")) == (not listed)


def test_the_verdict_can_be_included(served):
    daemon = served("mi210")
    assert "healthy" not in daemon.call("query", fields=["index"])
    assert daemon.call("query", fields=["index"], include=["healthy"])["healthy"] is True


def test_the_nodes_fields_are_each_gpus(served):
    daemon = served("mixed")
    node = daemon.call("query")
    version = node["driver"]["version"]
    fields = ["index", "Driver.Version", "hostname", "problems.code"]
    assert daemon.call("query", fields=fields)["gpus"][3] == {
        "index": 3,
        "driver": {"version": version},
        "hostname": node["hostname"],
        "problems": [{"code": problem["code"]} for problem in node["problems"]],
    }
    assert daemon.call("status", fields=["driver"])["gpus"] == [{"driver": node["driver"]}] * 4
    for term, holds in {
        f"driver.version={version}": True,
        f"driver.version>{version}": False,
        "runtime.rocm_release>=5.0": True,
        "runtime.code_object_versions=99": False,
        f"problems.code={node['problems'][0]['code']}": True,
        "healthy=false": not node["healthy"],
    }.items():
        for method in "query", "status":
            assert len(daemon.call(method, where=[term])["gpus"]) == 4 * holds, term
        assert len(daemon.call("pick", count=1, where=[term])["gpus"]) == holds, term


def test_the_nodes_fields_in_the_cli(served):
    daemon = served("mi210")
    saved = daemon.cli("query", "--json").stdout
    version = daemon.call("query")["driver"]["version"]
    options = "--fields", "index,driver.version", "--where", "driver.name=amdgpu"
    assert daemon.cli("query", *options).stdout.split() == ["index", "driver.version", "0", version]
    shown = daemon.cli("query", *options, "--csv", "--from", "-", input=saved).stdout
    assert shown == f"index,driver.version\n0,{version}\n"
    daemon.cli(
        "pick", "--count", "1", "--where", "hostname=x", "--from", "-", input=saved, status=1
    )
    for name, cause in ("links", "list of GPUs"), ("driver.versoin", "did you mean 'version'"):
        assert cause in daemon.cli("query", "--fields", name, status=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        "query",
        "query --fields uuid",
        "query --csv",
        "status",
        "topology --csv",
        "arch --csv",
        "fields --csv",
    ],
)
def test_no_header(served, command):
    def rows(*options):
        lines = served("mi210-x8").cli(*command.split(), *options).stdout.splitlines()
        return [line.split() for line in lines]

    assert rows("--no-header") == rows()[1:] != []
