"""Real replies fit the published JSON Schema."""

import json

import jsonschema
import pytest

from harness.health import QUICK
from harness.process import SOURCE, wait_until
from harness.rpc import request
from sim.node import RUNTIME_CRASHES
from sim.processes import GIB, Processes, slurm
from sim.standin import StandIn

CALLS = [
    ("query", {}),
    ("query", {"where": ["index>0"]}),
    ("query", {"fields": ["name", "isas.generic"]}),
    ("topology", {}),
    ("arch", {}),
    ("match", {"targets": ["gfx90a:xnack+", "gfx906"]}),
    ("pick", {"count": 1}),
    ("status", {}),
    ("health", {"expect": 9}),
    ("events", {}),
    ("processes", {}),
    ("processes", {"summary": True}),
    ("jobs", {}),
    ("subscribe", {}),
    ("stats", {}),
]


@pytest.fixture(scope="module")
def validate():
    schema = json.loads((SOURCE / "proto/wire/gpuinfo.schema.json").read_text())
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)

    def validate(name, value):
        validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"}).validate(value)

    return validate


def validate_calls(validate, daemon, may_refuse=()):
    for method, params in CALLS:
        with daemon.connect() as client:
            client.send(request(method, **params))
            reply = client.receive()
        validate("response", reply)
        if "result" in reply or method not in may_refuse:
            validate(method, reply["result"])


@pytest.mark.parametrize("machine", ["mi210-x8", "mi300x-cpx", "mixed", "apu", "no-gpu"])
def test_machine(validate, served, machine, runtime):
    validate_calls(validate, served(machine, runtime))


def test_newer_runtime(validate, lab):
    node = lab.boot("mixed", standin=StandIn(minor_version=18, npu=True))
    validate_calls(validate, lab.start(node))


def test_failed_probe(validate, lab):
    daemon = lab.start("mi210", faults=[RUNTIME_CRASHES])
    validate_calls(validate, daemon, may_refuse=["arch", "match", "pick"])


def test_node_with_jobs_and_damage(validate, lab):
    node = lab.boot("gfx90a-cpx")
    processes = Processes(node)
    processes.start({0: GIB, 9: GIB}, slurm(42))
    processes.start({0: GIB})
    node.set_sensor(0, "ras/aca_umc", "ue: 5\nce: 0\nde: 0")
    daemon = lab.start(node, *QUICK)
    wait_until(lambda: daemon.call("jobs")["jobs"] and daemon.call("events")["events"])
    validate_calls(validate, daemon)
    result = daemon.call("clear")
    assert result["cleared"]
    validate("clear", result)
    wait_until(lambda: "problem_cleared" in str(daemon.call("events")))
    validate("events", daemon.call("events"))


def test_event(validate, lab):
    daemon = lab.start("mi210-x8")
    with daemon.connect() as client:
        client.call("subscribe")
        daemon.node.remove_card(0)
        validate("event", client.receive())


@pytest.mark.parametrize(
    "change", [{"index": "0"}, {"index": -1}, {"grid_max_size": 1}, {"isas": [{"generic": 0}]}]
)
def test_schema_rejects_wrong_types(validate, served, change):
    inventory = served("mi210").call("query")
    inventory["gpus"][0] |= change
    with pytest.raises(jsonschema.ValidationError):
        validate("query", inventory)
