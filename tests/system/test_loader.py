"""check against the runtime's own loader, on each ROCr."""

from itertools import product
import json
import struct

import pytest

from codeobj import craft
from codeobj.craft import FIXTURES, HIP, SAMPLES, fixture, patch, save
from harness.process import run
from sim.node import built

EVERY_KIND = "gfx803,gfx900,gfx906:sramecc+,gfx906:sramecc-,gfx908:sramecc+,gfx90a:sramecc+"
EVERY_KIND += ",gfx942:sramecc+,gfx1010,gfx1030,gfx1032,gfx1100,gfx1201"
PROCESSORS = """gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx1010 gfx1030 gfx1032 gfx1100 gfx1201
    gfx9-generic gfx10-3-generic gfx11-generic"""
SWITCHABLE = "gfx90a:sramecc+,gfx90a:sramecc-,gfx942:sramecc+"


def feature_matrix():
    """Every value of the feature bits, also on processors that lack the features."""
    for processor, version in product(PROCESSORS.split(), (3, 4, 5, 6)):
        for bits in range(4 if version == 3 else 16):
            flags = craft.elf_flags(processor, version) | bits << 8
            data = patch(craft.retarget(processor, version), 48, "<I", flags)
            yield f"v{version} {processor} {flags:#x}", data


def v2_matrix():
    data = fixture("v2-gfx900.hsaco")
    at = data.index(struct.pack("<HHIII", 4, 7, 9, 0, 0)) + 4
    for isa in [(8, 0, n) for n in range(6)] + [(9, 0, n) for n in range(13)] + [(10, 3, 0)]:
        yield f"v2 {isa}", patch(data, at, "<III", *isa)


def oddities():
    sound = craft.retarget("gfx90a")
    yield "no section table", patch(patch(sound, 40, "<Q", 0), 60, "<HH", 0, 0)
    yield "unknown processor", patch(sound, 48, "B", 0xF3)
    yield "generic version 0", patch(craft.retarget("gfx10-3-generic", 6), 51, "B", 0)
    yield "PAL", patch(sound, 7, "B", 65)
    samples = [*SAMPLES.glob("v[0-9]-*"), *SAMPLES.glob("mesa*")]
    for path in [*FIXTURES.iterdir(), *samples]:
        if path.read_bytes()[18:20] == b"\xe0\0":
            yield path.name, path.read_bytes()


@pytest.fixture(scope="module")
def matrix():
    """The name and path of each code object."""
    return [(name, save(data)) for name, data in [*feature_matrix(), *v2_matrix(), *oddities()]]


def ask_loader(daemon, paths, env):
    lines = run(built("tests/codeobj/will-load"), *paths, env=daemon.env(**env)).stdout.splitlines()
    return [["yes" if status == "0" else "no" for status in line.split()] for line in lines]


def ask_check(daemon, paths, env):
    files = json.loads(daemon.cli("check", "--json", *paths, env=env, status=1).stdout)["files"]
    return [file["hosts"][0]["gpus"] for file in files]


def loads(gpu):
    """What the loader takes can still fail in HIP, at its launch, or on an overridden GPU."""
    return "yes" if "the code loads" in gpu["reason"] else gpu["verdict"]


@pytest.mark.parametrize(
    "machine, env",
    [
        (EVERY_KIND, {}),
        (EVERY_KIND, {"HSA_XNACK": "1"}),
        (EVERY_KIND, {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}),
        (EVERY_KIND, {"HSA_OVERRIDE_GFX_VERSION": "9.0.8", "ROCR_VISIBLE_DEVICES": "8,2,3"}),
        (SWITCHABLE, {}),
        (SWITCHABLE, {"HSA_XNACK": "1"}),
    ],
    ids=["all", "xnack-vetoed", "override", "override-masked", "xnack-off", "xnack-on"],
)
def test_code_objects(served, runtime, matrix, machine, env):
    daemon = served(machine, runtime)
    names, paths = zip(*matrix)
    expected = ask_loader(daemon, paths, env)
    assert len(expected) == len(paths) and sum("yes" in row for row in expected) >= 10
    ours = [[loads(gpu) for gpu in gpus] for gpus in ask_check(daemon, paths, env)]
    assert [case for case in zip(names, ours, expected) if case[1] != case[2]] == []


def test_bundles(served, runtime):
    """Whatever a label says, the loader has the last word on the entry that it selects."""
    daemon = served("gfx90a:sramecc+", runtime)
    targets = ["gfx90a", "gfx90a:xnack+", "gfx90a:sramecc+:xnack-", "gfx90a:sramecc-", "gfx908"]
    payloads = [craft.retarget(*case) for case in product(targets, (3, 4, 5, 6))]
    fallback = (HIP + "gfx90a:xnack-", craft.retarget("gfx90a:xnack-"))
    bundles = [craft.bundle([(HIP + "gfx90a", payload), fallback]) for payload in payloads]
    expected = ask_loader(daemon, [*map(save, payloads)], {})
    assert ["yes"] in expected and ["no"] in expected
    ours = ask_check(daemon, [*map(save, bundles)], {})
    assert [[loads(gpu) for gpu in gpus] for gpus in ours] == expected
