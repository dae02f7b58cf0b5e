"""check against the real HIP: 5.2 and 6.3 as they run here, and later ones as recorded."""

import json
import os
from pathlib import Path

import pytest

from codeobj import craft, hip_matrix
from codeobj.craft import save
from harness.process import cli

LIBRARIES = {"system": "libamdhip64.so.5", "6.3.3": "libamdhip64.so.6"}
RECORDS = {path.stem: json.loads(path.read_text()) for path in hip_matrix.RECORDS.iterdir()}


def no_file_can_tell(name, data, by_release):
    """HIP reads past the end of a compressed bundle of version 1, and breaks ties by a hash."""
    tie = name.startswith("refused-") and "-packed" in name
    return tie or data.startswith(b"CCOB\1\0") or (by_release and "spirv" in name)


def as_given_to_check(name, data):
    return craft.host({".hip_fatbin": data}) if name.endswith(".fatbin") else data


def verdict_on_loading(file):
    """A kernel that outgrows the GPU fails later, when it is launched."""
    (host,) = file["hosts"]
    if host["gpus"] and "the code loads, but kernel" in host["gpus"][0]["reason"]:
        return "yes"
    return host["verdict"]


def disagreements(inventory, cases, loads, *options):
    paths = [save(as_given_to_check(name, cases[name])) for name in loads]
    saved = save(json.dumps(inventory).encode())
    result = cli("check", "--json", "--from", saved, *options, *paths, status=None)
    files = json.loads(result.stdout)["files"]
    assert len(files) == len(loads) > 0
    return [
        (name, verdict, file["hosts"][0]["gpus"])
        for name, file in zip(loads, files)
        if (verdict := verdict_on_loading(file)) != ("yes" if loads[name] else "no")
        and not (verdict == "unknown" and no_file_can_tell(name, cases[name], bool(options)))
    ]


@pytest.mark.parametrize("gpu", hip_matrix.FAMILIES)
def test_running_hip(lab, runtime, gpu):
    daemon = lab.start(lab.boot(gpu, runtime))
    if runtime != "system":
        prefix = Path(os.environ["GPUINFO_TEST_ROCR"])
        if not (prefix / "lib" / LIBRARIES[runtime]).exists():
            pytest.skip("GPUINFO_TEST_ROCR has no HIP; install conda-forge's hip-runtime-amd there")
    inventory, cases = daemon.cli_json("query"), hip_matrix.cases(gpu)
    paths = hip_matrix.write_cases(gpu, lab.folder())
    answers = hip_matrix.ask_hip(daemon.node, hip_matrix.oracle(LIBRARIES[runtime]), paths)
    loads = dict(zip(cases, answers))
    assert loads["v4.fatbin"] == (gpu.partition(":")[0] in inventory["runtime"]["hip_processors"])
    assert disagreements(inventory, cases, loads) == []
    release = inventory["runtime"]["rocm_release"]
    assert disagreements(inventory, cases, loads, "--rocm", release) == []


@pytest.mark.parametrize("release", RECORDS)
@pytest.mark.parametrize("gpu", hip_matrix.FAMILIES)
def test_recorded_hip(served, release, gpu):
    record, cases = RECORDS[release]["gpus"][gpu], hip_matrix.cases(gpu)
    loading, refused = record["loads"].split(), record["refuses"].split()
    assert set(cases) <= {*loading, *refused}, "run tests/codeobj/record-hip again"
    loads = {name: name in loading for name in cases}
    inventory = served(gpu).cli_json("query")
    assert disagreements(inventory, cases, loads, "--rocm", release) == []
    fields = inventory["gpus"][0] | record["inventory"]
    inventory["gpus"] = [{key: value for key, value in fields.items() if value is not None}]
    inventory["runtime"] = RECORDS[release]["runtime"]
    assert disagreements(inventory, cases, loads) == []
