"""--from answers from a saved inventory just as the daemon would."""

import json
import random

import pytest

from harness.process import SOURCE, cli, run
from sim.node import built

QUESTIONS = [
    "query",
    "query --json",
    "query --long",
    "query --csv --where usable=true --fields index,isas.name",
    "arch --features",
    "topology",
]
RESAVED = {
    "indented, with CRLF": lambda j: json.dumps(j, indent=2).replace("\n", "\r\n").encode(),
    "keys sorted": lambda j: json.dumps(j, sort_keys=True).encode(),
    "byte order mark": lambda j: json.dumps(j).encode("utf-8-sig"),
    "blank lines": lambda j: f"\n\n{json.dumps(j)}\n\n".encode(),
    "newer fields": lambda j: json.dumps(j | {"new": 1}).encode(),
}
MALFORMED = {
    "empty": lambda j: "",
    "a table": lambda j: "GPU  NAME\n  0  gfx90a\n",
    "cut short": lambda j: json.dumps(j)[:3000],
    "other JSON": lambda j: '{"name": "package"}',
    "a number": lambda j: "7",
    "newer schema": lambda j: json.dumps(j | {"schema": 2}),
    "gpus is no list": lambda j: json.dumps(j | {"gpus": {}}),
    "a GPU is no object": lambda j: json.dumps(j | {"gpus": [1]}),
    "wrong type": lambda j: json.dumps(j).replace('"vram_gib": 16', '"vram_gib": "16"'),
    "filtered": lambda j: json.dumps(j | {"filtered": True}),
    "nested deeply": lambda j: '{"a":' * 100_000,
}


@pytest.fixture
def inventory(served):
    return served("mixed").call("query")


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("machine", ["mixed", "gfx90a-cpx"])
def test_same_answer(served, machine, question):
    daemon = served(machine)
    saved = daemon.cli("query", "--json").stdout
    live, replayed = daemon.cli(*question.split()), cli(*question.split(), "--from=-", input=saved)
    assert (replayed.stdout, replayed.stderr) == (live.stdout, live.stderr)


def test_from_the_probe(served):
    probed = run(built("gpuinfod"), "--probe", env=served("mixed").env()).stdout
    assert cli("arch", "--from", "-", input=probed).stdout == "gfx906\ngfx1032\n"


@pytest.mark.parametrize("how", RESAVED)
def test_resaved(served, inventory, tmp_path, how):
    (tmp_path / "node.json").write_bytes(RESAVED[how](inventory))
    for question in ["query", "--csv"], ["topology"], ["arch"]:
        expected = served("mixed").cli(*question).stdout
        assert cli(*question, "--from", tmp_path / "node.json").stdout == expected


@pytest.mark.parametrize("how", MALFORMED)
def test_malformed(inventory, tmp_path, how):
    (tmp_path / "node.json").write_text(MALFORMED[how](inventory))
    result = cli("arch", "--from", tmp_path / "node.json", status=3)
    assert result.stdout == "" and "node.json" in result.stderr


@pytest.mark.parametrize("indent", [None, 2])
def test_utf16_is_refused_with_a_cure_that_works(inventory, tmp_path, indent):
    path = tmp_path / "node.json"
    path.write_text(json.dumps(inventory, indent=indent) + "\r\n", encoding="utf-16")
    (error,) = cli("arch", "--from", path, status=3).stderr.splitlines()
    assert "not UTF-8" in error
    converted = run(*error.split("'")[1].split(), path).stdout
    assert cli("arch", "--from=-", input=converted).stdout == "gfx906\ngfx1032\n"


def test_missing_file(tmp_path):
    assert "No such file" in cli("query", "--from", tmp_path / "none", status=3).stderr


def damage(rng, value):
    """Remove or replace one value somewhere inside."""
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], (dict, list)) and value[key] and rng.random() < 0.7:
        damage(rng, value[key])
    elif rng.random() < 0.5:
        del value[key]
    else:
        value[key] = rng.choice([None, -1, 2**62, "", "x" * 300, [], {}, [[]], 0.5, True])


def test_random_damage_never_crashes(inventory):
    rng, statuses = random.Random(1), set()
    for _ in range(150):
        damaged = json.loads(json.dumps(inventory))
        damage(rng, rng.choice([damaged, damaged["gpus"], damaged["links"]]))
        question = rng.choice(QUESTIONS).split()
        statuses.add(cli(*question, "--from=-", input=json.dumps(damaged), status=None).returncode)
    assert statuses - {1} == {0, 3}


@pytest.mark.parametrize("path", sorted(SOURCE.glob("tests/saved/schema-*")), ids=lambda p: p.name)
def test_what_each_release_saved_opens_whole(path):
    assert json.loads(cli("query", "--json", "--from", path).stdout) == json.loads(path.read_text())
    assert cli("arch", "--from", path).stdout == "gfx906\ngfx1032\ngfx1201\n"
