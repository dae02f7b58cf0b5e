"""The documentation's examples run, and its lists are those of the code."""

import asyncio
import re
import shutil
import sys

import pytest

from codeobj.programs import link, runpath
from harness.docs import example, man_examples, replay
from harness.health import becomes, start_healthy
from harness.process import SOURCE, run
from sim.node import build_dir, built, outside_cgroup
from sim.processes import GIB, Processes, docker, slurm


def shell(daemon, script, **options):
    env = daemon.env()
    env["PATH"] = f"{build_dir()}:{env['PATH']}"
    return run("bash", "-eo", "pipefail", "-c", script, env=env, **options)


def test_readme(lab, tmp_path):
    node = lab.boot("mi210-x8")
    processes = Processes(node)
    processes.start({0: 54 * GIB}, slurm(48211), "python3", uid=20001, pid=70412)
    processes.start({4: 38 * GIB}, docker("3f9c1b7e52d8".ljust(64, "0")), "vllm", 20002, 81977)
    processes.set_occupancy(70412, 0, 101)
    processes.set_occupancy(81977, 4, 52)
    daemon = start_healthy(lab, node)
    node.set_sensor(5, "ras/umc_err_count", "ue: 7\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    library = link(tmp_path / "libsolver.so", ["gfx942"])
    link(tmp_path / "simulate", ["gfx90a", "gfx942"], needs=[library], flags=runpath("$ORIGIN"))
    session = example("../README.md", "gpuinfo-cli query")
    replay(session, lambda command: shell(daemon, command, cwd=tmp_path, status=None))


def test_protocol_examples(served):
    daemon = served("mi210-x8")
    one_liner, python = man_examples("gpuinfo-protocol.7")
    assert shell(daemon, one_liner).stdout == "gfx90a:sramecc+:xnack-\n" * 8

    def pick(faults=None, status=0, **masks):
        env = daemon.env(faults, **masks)
        return run(sys.executable, "-I", "-c", python, env=env, status=status)

    assert pick().stdout == "0,1\n"
    assert pick(ROCR_VISIBLE_DEVICES="3,6,7").stdout == "6,7\n"
    assert pick(HIP_VISIBLE_DEVICES="4,5").stdout == "4,5\n"
    assert pick(outside_cgroup(*daemon.node.gpus[:3])).stdout == "1,2\n"
    assert "only 1" in pick(ROCR_VISIBLE_DEVICES="5", status=1).stderr


def test_cli_examples(served):
    daemon = served("mi210-x8")
    build, pick, *_ = man_examples("gpuinfo-cli.1")
    assert shell(daemon, build).stdout == "-DCMAKE_HIP_ARCHITECTURES=gfx90a\n"
    assert shell(served("mixed"), build).stdout == "-DCMAKE_HIP_ARCHITECTURES=gfx906;gfx1032\n"
    plain_shell = f"set +e +o pipefail\n{build}"
    assert shell(served("no-gpu"), plain_shell, status=1).stdout == ""
    assert len(re.findall(r"Device Type: +GPU", shell(daemon, pick).stdout)) == 4


def test_codeobj_examples(served):
    options = {"cwd": SOURCE / "tests/codeobj/fixtures", "status": None}
    sessions = [block for block in man_examples("gpuinfo-codeobj.1") if block.startswith("$ ")]
    replay("".join(sessions), lambda command: shell(served("gfx1030"), command, **options))


def test_third_party_client(served):
    aiorpcx = pytest.importorskip("aiorpcx")

    peer = aiorpcx.JSONRPCConnection(aiorpcx.JSONRPCv2)

    async def talk(client):
        batch = [aiorpcx.Request("pick", {"count": 2}), aiorpcx.Notification("health", {})]
        first, query = peer.send_request(aiorpcx.Request("query", []))
        second, results = peer.send_batch(aiorpcx.Batch([*batch, aiorpcx.Request("nonsense", [])]))
        client.send(first + b"\n" + second + b"\n")
        peer.receive_message(client.lines.readline())
        peer.receive_message(client.lines.readline())
        return query.result(), *results.result()

    with served("mi210-x8").connect() as client:
        inventory, pick, error = asyncio.run(talk(client))
    assert (len(inventory["gpus"]), pick["rocr_visible_devices"], error.code) == (8, "0,1", -32601)


def test_schema_and_manual_list_the_fields_of_the_code(tmp_path):
    files = [SOURCE / "proto/wire/gpuinfo.schema.json", SOURCE / "man/gpuinfo-fields.7"]
    copies = [shutil.copyfile(file, tmp_path / file.name) for file in files]
    run(sys.executable, SOURCE / "proto/wire/sync-fields.py", built("gpuinfo-cli"), *copies)
    assert [c.read_text() for c in copies] == [f.read_text() for f in files], "make sync-fields"


def test_manual_names_each_problem():
    codes = re.findall(
        r'#define PROBLEM_\w+ "(\w+)"', (SOURCE / "proto/model/problem.h").read_text()
    )
    manual = (SOURCE / "man/gpuinfod.8").read_text()
    assert codes and [code for code in codes if not re.search(rf"\b{code}\b", manual)] == []
