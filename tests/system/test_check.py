"""The command as a whole: several paths, several hosts, and the forms of its output."""

import csv
import io
import json

import pytest

from codeobj import craft
from codeobj.checking import GFX90A, check
from codeobj.craft import FIXTURES, fixture, save
from codeobj.programs import link
from harness.process import cli


@pytest.fixture
def inventory(served):
    return lambda machine: served(machine).cli_json("query")


@pytest.fixture
def library(tmp_path):
    """All of it runs on gfx90a, and half on gfx1030."""
    return link(tmp_path / "partial.so", ["gfx90a", "gfx1030"], ["gfx90a"])


def lines(inventories):
    return "\n".join(map(json.dumps, inventories))


def test_hiding_the_other_gpus_cures_a_mixed_node(served, library):
    def host(machine, *options, status, **env):
        answer = served(machine).cli_json("check", *options, library, status=status, env=env)
        return answer["files"][0]["hosts"][0]

    machine = f"gfx908,gfx1201,{GFX90A},gfx1030,{GFX90A}"
    mixed = host(machine, status=1)
    verdicts = {gpu["index"]: gpu["verdict"] for gpu in mixed["gpus"]}
    assert [verdicts[index] for index in (0, 2, 3, 4)] == ["no", "yes", "no", "yes"]
    assert "ROCR_VISIBLE_DEVICES=2,4." in mixed["note"]
    assert "note" not in host(machine, status=0, ROCR_VISIBLE_DEVICES="2,4")


def test_gpus_that_differ_in_sramecc(served, library, tmp_path):
    node = served(f"{GFX90A},gfx90a:sramecc-")
    said = node.cli("check", "--json", "--rocm", "6.3", library, status=3).stdout
    assert "differ in sramecc" in said
    node.cli("check", "--rocm", "6.3", link(tmp_path / "b.so", [GFX90A, "gfx90a:sramecc-"]))
    node.cli("check", "--rocm", "6.3", library, env={"ROCR_VISIBLE_DEVICES": "1"})


def test_no_gpu_code_is_not_a_yes(served, library):
    node = served(GFX90A)
    check(node, FIXTURES / "host.so", "unknown", "no GPU code")
    check(node, FIXTURES / "debug-only.so", "unknown", "debug information")
    future = [craft.padded(craft.bundle_for("gfx90a", version=v), 4096) for v in (4, 7)]
    path = save(craft.host({".hip_fatbin": b"".join(future)}))
    assert "error" in check(node, path, "unknown", "unsupported format: code object v7").file
    both = node.cli("check", "--skip-empty", FIXTURES / "host.so", library).stdout
    assert "partial.so" in both and "host.so" not in both
    assert "none" in node.cli("check", "--skip-empty", FIXTURES / "host.so", status=3).stderr


@pytest.mark.parametrize(
    "path, words",
    [
        ("missing", "No such file"),
        ("", "No such file"),
        ("/dev/null", "not a regular file"),
        (__file__, "not ELF, an archive or an offload bundle"),
    ],
)
def test_a_path_that_is_no_program(served, path, words):
    assert not check(served(GFX90A), path, "unknown", words).file["hosts"]


def test_unreadable_files_do_not_hide_the_others(served, library):
    malformed = craft.with_kernels({".group_segment_fixed_size": "much"})
    damaged = craft.compressed(craft.bundle_for("gfx90a"), method="zlib")[:-100] + bytes(100)
    paths = [*map(save, [fixture("partial.so")[:-1], malformed, damaged])]
    files = served(GFX90A).cli_json("check", *paths, library, status=3)["files"]
    assert [("corrupt" in f.get("error", ""), len(f["hosts"])) for f in files] == [
        *[(True, 0)] * 3,
        (False, 1),
    ]


@pytest.mark.parametrize("unknown", ["host.so", "missing"])
def test_a_known_no_outranks_an_unknown(served, library, unknown):
    for paths in (library, unknown), (unknown, library):
        answer = served("gfx1030").cli_json("check", *paths, cwd=FIXTURES, status=1)
        assert answer["verdict"] == "no"
        assert sorted(file["verdict"] for file in answer["files"]) == ["no", "unknown"]


def test_cluster(inventory, library):
    kinds = [inventory("mi210-x8"), inventory("gfx1030"), inventory("gfx908")]
    stream = lines(kinds[n % 3] | {"hostname": f"n{n}"} for n in range(9)) + "\n{broken"
    (library.parent / "gfx1030.hsaco").write_bytes(craft.retarget("gfx1030", 4))
    args = "check", "--from", "-", "partial.so", "gfx1030.hsaco"
    how = {"input": stream, "cwd": library.parent, "status": 1}
    result = cli(*args, "--json", **how)
    assert "cannot use" in result.stderr
    answer = json.loads(result.stdout)
    names = [[f"n{n}" for n in range(first, 9, 3)] for first in range(3)]
    assert [
        [(host["hostnames"], host["verdict"]) for host in file["hosts"]] for file in answer["files"]
    ] == [[*zip(names, ["yes", "no", "no"])], [*zip(names, ["no", "yes", "no"])]]
    (part,) = answer["files"][0]["parts"]
    assert [verdict["verdict"] for verdict in part["verdicts"]] == ["yes", "no", "no"]
    text = cli(*args, **how).stdout
    assert "n[0,3,6] (3 hosts):\nGPUs 0-7" in text and max(map(len, text.splitlines())) <= 80
    rows = [*csv.DictReader(io.StringIO(cli(*args, "--csv", **how).stdout))]
    assert len(rows) == 2 * 3 * (8 + 1 + 1)
    assert {(r["path"], r["hostname"]) for r in rows if r["verdict"] == "yes"} == {
        *(("partial.so", name) for name in names[0]),
        *(("gfx1030.hsaco", name) for name in names[1]),
    }


def test_one_target_list_covers_the_cluster(inventory, library, tmp_path):
    machines = "gfx1030,gfx908", "mi210-x8", "gfx1201"
    stream = lines(inventory(m) | {"hostname": f"n{n}"} for n, m in enumerate(machines))
    args = "check", "--from", "-", "--rocm", "6.3"
    targets = json.loads(cli(*args, "--json", library, input=stream, status=1).stdout)
    assert targets["cluster_targets"] == ["gfx908", "gfx90a", "gfx1030", "gfx1201"]
    flag = cli(*args, library, input=stream, status=1).stdout.split()[-1]
    rebuilt = link(tmp_path / "libnew.so", flag.removeprefix("--offload-arch=").split(","))
    cli(*args, rebuilt, input=stream)


def test_many_hosts_that_all_differ(inventory):
    """Each has its own limit, and gets its own answer."""
    node = inventory(GFX90A)
    hosts = [json.loads(json.dumps(node)) | {"hostname": f"n{n}"} for n in range(200)]
    for n, host in enumerate(hosts):
        host["gpus"][0]["isas"][0]["workgroup_max_dim"] = [1024, 1024, n + 1]
    path = save(craft.loadable({".name": "deep", ".reqd_workgroup_size": [1, 1, 150]}))
    result = cli("check", "--json", "--from", "-", path, input=lines(hosts), status=1)
    groups = json.loads(result.stdout)["files"][0]["hosts"]
    assert [(len(g["hostnames"]), g["verdict"]) for g in groups] == [(1, "no")] * 149 + [
        (51, "yes")
    ]


def test_usage_and_no_daemon(tmp_path):
    assert "at least one file" in cli("check", status=2).stderr
    assert "ROCm release" in cli("check", "--rocm", "x", "file", status=2).stderr
    result = cli("check", "--socket", tmp_path / "none", FIXTURES / "partial.so", status=3)
    assert "--from" in result.stderr and not result.stdout
